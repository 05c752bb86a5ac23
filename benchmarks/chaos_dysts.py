"""The ODE systems of the dysts package: largest exponents, and speed beside heyoka.

    python benchmarks/chaos_dysts.py [--jobs N] [SYSTEM ...]
    python benchmarks/chaos_dysts.py --speed

Each right-hand side is run on symbols, and given to symlax as text. Eight orbits start within 1e-6
of the package's initial condition, and symlax chooses the time. The reference follows the same
starts for as long as symlax followed any: see chaos_reference.py. Two means over the orbits that
stay agree if they lie within three standard errors of their difference, plus 3/t, which is what a
bounded stretching leaves in an exponent. With fewer than two such orbits, they do not agree.
"""

import argparse
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice

import dysts.flows
import numpy as np
import sympy as sp
from chaos import Peer, fastest
from chaos_reference import ORBITS, exponents
from dysts.systems import get_attractor_list
from threadpoolctl import threadpool_limits

import symlax
from symlax.dynamics import as_flow

AGREEING, SPEED_TARGET = 125, 2


class SymbolicNumpy:
    """Stands for numpy inside dysts, so that its functions take symbols."""

    pi = sp.pi

    def __getattr__(self, name):
        own = {"abs": "Abs", "arctan2": "atan2", "arctan": "atan"}.get(name, name)
        if isinstance(getattr(np, name), np.ufunc) and hasattr(sp, own):
            return np.frompyfunc(getattr(sp, own), getattr(np, name).nin, 1)
        return getattr(np, name)

    def heaviside(self, x, _):
        return sp.Heaviside(x)

    def min(self, rows, axis):
        return np.array([sp.Min(*row) for row in np.moveaxis(rows, axis, -1)])


def equations(name):
    """The model, its variables, the time and the rates."""
    dysts.flows.np, dysts.flows.max = np, max
    model = getattr(dysts.flows, name)()
    for key in dir(type(model)):
        if plain := getattr(getattr(type(model), key), "py_func", None):
            setattr(model, key, plain)
    dysts.flows.np, dysts.flows.max = SymbolicNumpy(), sp.Max
    x, t = sp.symbols(f"x1:{np.size(model.ic) + 1}", real=True), sp.Symbol("t", real=True)
    return model, x, t, [sp.sympify(rate) for rate in model.rhs(np.array(x), t)]


def as_text(x, rates):
    printed = (sp.sstr(rate, full_prec=False) for rate in rates)
    return "; ".join(f"{v}' = {rate}" for v, rate in zip(x, printed, strict=True))


def starts_of(model, count):
    noise = np.random.default_rng(0).standard_normal((count, np.size(model.ic)))
    return np.ravel(model.ic) * (1 + 1e-6 * noise)


def compare(name):
    """Whether symlax accepts the system, whether it agrees with the reference, and the row."""
    model, x, t, rates = equations(name)
    starts, began = starts_of(model, ORBITS), time.process_time()
    try:
        [run] = symlax.chaos(as_text(x, rates), initial=starts, jobs=1, progress=False).runs
    except symlax.InputError as error:
        return False, False, f"| {name} | refused: {str(error).splitlines()[0]} |"
    seconds, duration = time.process_time() - began, run.histories.times.max()
    theirs = exponents(x, t, rates, starts, duration)
    both = [found[np.isfinite(found)] for found in (run.lyapunov, theirs)]
    means, error = [np.nan, np.nan], np.nan
    if min(map(len, both)) > 1:
        means = [found.mean() for found in both]
        error = np.hypot(*(found.std(ddof=1) / len(found) ** 0.5 for found in both))
    agrees = abs(means[0] - means[1]) <= 3 * error + 3 / duration
    counts = ", ".join(f"{n} {status}" for status, n in run.counts.items() if n)
    row = (
        f"| {name} | {counts} | {ORBITS - len(both[1])} | {duration:g} | {means[0]:.4g} | "
        f"{means[1]:.4g} | {error:.2g} | {'yes' if agrees else 'NO'} | {seconds:.1f} | "
        f"{time.process_time() - began - seconds:.1f} |"
    )
    return True, agrees, row


def speed(name):
    """As for Lorenz in chaos.py: heyoka must match the median error after two periods."""
    model, x, _, rates = equations(name)
    flow, duration = as_flow(as_text(x, rates)).at({}), 100 * model.period
    exact = Peer(flow, 1e-16, 8)
    starts = exact.ends(starts_of(model, 64).T, duration)
    short = 2 * model.period
    truth = exact.ends(starts, short)
    ours = symlax.orbit(flow, starts.T, time=short, interval=short).states[:, -1]
    error, tolerance = np.median(np.abs(ours.T - truth).max(axis=0)), 1e-6
    while True:
        peer = Peer(flow, tolerance, 8)
        if (
            np.median(np.abs(peer.ends(starts, short) - truth).max(axis=0)) <= error
            or tolerance < 1e-15
        ):
            break
        tolerance /= np.e**2
    many = np.tile(starts.T, (8, 1))
    run = partial(symlax.chaos, flow, initial=many, time=duration, jobs=1, progress=False)
    mine, theirs = fastest(run, partial(peer.ends, starts, duration)) / [len(many), 64]
    print(f"| {name} | {mine * 1e6:,.0f} | {theirs * 1e6:,.0f} | {theirs / mine:.1f} |", flush=True)
    return theirs / mine


def is_timed(name):
    """Polynomial flows whose orbits stay.

    With long formulas, heyoka takes minutes to compile each tolerance. An orbit that escapes and
    spins ever faster, it follows without end.
    """
    model, x, t, rates = equations(name)
    if not all(rate.is_polynomial(*x) and not rate.has(t) for rate in rates):
        return False
    options = {"initial": starts_of(model, 64), "time": 2000 * model.period, "progress": False}
    return symlax.chaos(as_text(x, rates), jobs=1, **options).runs[0].counted == 64


def speed_is_met(every):
    print("| System | symlax, µs | heyoka, µs | Ratio |")
    with threadpool_limits(1):
        ratios = [speed(name) for name in islice(filter(is_timed, every[::3]), 20)]
    median = np.median(ratios)
    print(f"Of {len(ratios)} ratios, from {min(ratios):.1f} to {max(ratios):.1f}, ", end="")
    print(f"the median is {median:.2f}. The target is {SPEED_TARGET}.")
    return len(ratios) == 20 and median >= SPEED_TARGET


def agreement_is_met(names, most_misses, jobs):
    print("| System | Orbits | Reference escapes | t | symlax | Reference | Error ", end="")
    print("| Agree | symlax, s | Reference, s |")
    accepted = agreeing = 0
    with ProcessPoolExecutor(jobs) as pool:
        for is_accepted, agrees, row in pool.map(compare, names):
            accepted, agreeing = accepted + is_accepted, agreeing + agrees
            print(row, flush=True)
    print(f"Of {len(names)} systems, {accepted} are accepted and {agreeing} agree.")
    return accepted == len(names) and len(names) - agreeing <= most_misses


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("systems", nargs="*")
    parser.add_argument("--speed", action="store_true")
    parser.add_argument("--jobs", type=int, help="processes; one for each core by default")
    given, every = parser.parse_args(), get_attractor_list("continuous_no_delay")
    if given.speed:
        sys.exit(not speed_is_met(every))
    sys.exit(not agreement_is_met(given.systems or every, len(every) - AGREEING, given.jobs))
