"""symlax.chaos beside heyoka, on one core, at equal error.

    python benchmarks/chaos.py [WORKLOAD ...]

Both follow the same starts with two tangent vectors. symlax is timed through its public call, with
the pilot run, the energy checked at every step, and the histories. heyoka is timed on bare
propagation: its tangents start at 1e-100, so they never limit its steps or need renormalising. It
gets the loosest tolerance that keeps its final energy error within symlax's tolerance, and the
fastest of its batch sizes and of two ways to write the tangent equations.
Compilation is left out for both.
"""

import sys
import time
from functools import partial
from typing import NamedTuple

import heyoka
import numpy as np
from threadpoolctl import threadpool_limits

import symlax
from symlax.dynamics import as_flow, local, sample
from symlax.dynamics.field import FlowFunctions

# heyoka's time for an orbit does not depend on their number, so it follows only the first few.
PEER_ORBITS = 128


def newtonian(potential, degrees):
    q, p = ([f"{letter}{i + 1}" for i in range(degrees)] for letter in "qp")
    kinetic = " + ".join(f"{momentum}**2/2" for momentum in p)
    return symlax.hamiltonian_system(f"{kinetic} + {potential}", q, p)


PENDULA = newtonian("5/2 - cos(q1) - cos(q2) - cos(q1 - q2)/2", 2)
MORSE = newtonian("(1 - exp(-q1))**2/2 + (1 - exp(-q2))**2/2 + (q1 - q2)**2/20", 2)
BONDS = ["q1", *(f"q{i + 1} - q{i}" for i in range(1, 16)), "q16"]
FPU = newtonian(" + ".join(f"({d})**2/2 + ({d})**4/4" for d in BONDS), 16)


class Workload(NamedTuple):
    system: object
    energy: float | None
    orbits: int
    time: float
    tolerance: float
    target: float


WORKLOADS = {
    "henon-heiles": Workload("henon-heiles", 1 / 6, 4096, 1000, 1e-8, 5),
    "henon-heiles-tight": Workload("henon-heiles", 1 / 6, 2048, 1000, 1e-12, 2),
    "pendula": Workload(PENDULA, 3, 1024, 1000, 1e-8, 2),
    "morse": Workload(MORSE, 0.4, 1024, 1000, 1e-8, 2),
    "double-pendulum": Workload("double-pendulum", -1, 512, 200, 1e-8, 2),
    "lorenz": Workload("lorenz", None, 1024, 100, 1e-8, 2),
    "fpu": Workload(FPU, 10, 256, 500, 1e-8, 2),
    "one-orbit": Workload("henon-heiles", 1 / 8, 1, 1e6, 1e-8, 2),
}


def fastest(*calls):
    """The best CPU time of each. They take turns, so that a busy spell slows them alike."""
    times = np.zeros((9, len(calls)))
    for turn, i in np.ndindex(times.shape):
        start = time.process_time()
        calls[i]()
        times[turn, i] = time.process_time() - start
    return times.min(axis=0)


class Peer:
    """heyoka's integrator for a flow and its two tangent vectors."""

    def __init__(self, flow, tolerance, batch, by_jacobian=False):
        functions, size = {}, flow.dimension
        exec(flow.source, functions)
        functions.pop("IS_SPARSE", None)
        functions |= {"IS_SPARSE": True} if by_jacobian else {}
        unknowns = heyoka.make_vars(*(f"y{i}" for i in range(3 * size)))
        x, *vectors = (list(unknowns[i : i + size]) for i in range(0, 3 * size, size))
        field = FlowFunctions(heyoka, functions, list(flow.parameters.values()))
        rates, images = field.push("rates", x, vectors)
        system = list(zip(unknowns, map(heyoka.expression, sum(images, rates)), strict=True))
        # Written out in full, a large system takes minutes to compile.
        options = {"tol": tolerance, "fast_math": True, "compact_mode": size > 32}
        self.size, self.batch = size, batch
        self.tangents = 1e-100 * np.random.default_rng(0).standard_normal((2 * size, 1))
        if batch == 1:
            self.taylor = heyoka.taylor_adaptive(system, np.zeros(3 * size), **options)
        else:
            state = np.zeros((3 * size, batch))
            self.taylor = heyoka.taylor_adaptive_batch(system, state, **options)

    def ends(self, starts, duration):
        ends, taylor = np.empty_like(starts), self.taylor
        state = taylor.state.reshape(-1, self.batch)
        for i in range(0, starts.shape[1], self.batch):
            state[: self.size], state[self.size :] = starts[:, i : i + self.batch], self.tangents
            if self.batch > 1:
                taylor.set_time(0.0)
                taylor.propagate_until(duration)
            else:
                # A long chaotic orbit would overflow its tangents.
                taylor.time = 0.0
                for end in np.linspace(0, duration, int(duration / 1000) + 2)[1:]:
                    taylor.propagate_until(end)
                    state[self.size :] *= 1e-100 / np.abs(state[self.size :]).max()
            ends[:, i : i + self.batch] = state[: self.size]
        return ends


def accuracy_test(work, flow, starts):
    """Whether a peer is as accurate as symlax must be."""
    if flow.has_energy:

        def holds(peer):
            drift = local.energy(flow, peer.ends(starts, work.time)) / work.energy - 1
            return np.abs(drift).max() <= work.tolerance

        return holds
    # With no energy: the median error of the state at t = 5, from points on the attractor.
    exact = Peer(flow, 1e-16, 4)
    settled = exact.ends(starts, 30.0)
    truth = exact.ends(settled, 5.0)
    ours = symlax.orbit(flow, settled.T, time=5, interval=5, tolerance=work.tolerance).states[:, -1]
    error = np.median(np.abs(ours.T - truth).max(axis=0))
    return lambda peer: np.median(np.abs(peer.ends(settled, 5.0) - truth).max(axis=0)) <= error


def compare(name, work):
    flow = as_flow(work.system).at({})
    starts = sample(flow, work.energy, work.orbits, seed=1)
    options = {"initial": starts, "time": work.time, "tolerance": work.tolerance, "jobs": 1}
    [run] = symlax.chaos(work.system, **options).runs
    assert run.counted == work.orbits

    few = np.ascontiguousarray(starts[:PEER_ORBITS].T)
    batches = [1] if work.orbits == 1 else [8] if flow.dimension > 8 else [8, 16, 4]
    is_accurate, tolerance = accuracy_test(work, flow, few), 1000 * work.tolerance
    while not is_accurate(Peer(flow, tolerance, batches[0])) and tolerance > 1e-17:
        # Each order of heyoka's serves tolerances within a factor e², so this tries every order.
        tolerance /= np.e**2
    peers = [Peer(flow, tolerance, batch) for batch in batches]
    peers.append(Peer(flow, tolerance, batches[0], by_jacobian=True))
    calls = [partial(peer.ends, few, work.time) for peer in peers]
    times = fastest(partial(symlax.chaos, work.system, **options), *calls)
    ours, times = times[0] / work.orbits, times[1:] / few.shape[1]
    best = peers[np.argmin(times)]
    ratio, error = min(times) / ours, f"{run.energy_error:.0e}" if flow.has_energy else "–"
    print(
        f"| {name} | {work.time:g} | {error} | {ours * 1e6:,.1f} | {min(times) * 1e6:,.1f} | "
        f"{tolerance:.0e}, {best.batch} | {ratio:.1f}× | {work.target}× |",
        flush=True,
    )
    return ratio >= work.target


if __name__ == "__main__":
    print("| Workload | t | Energy error | symlax, µs | heyoka, µs ", end="")
    print("| Its tolerance, batch | Ratio | Target |")
    print("|---" * 8 + "|")
    with threadpool_limits(1):
        met = [compare(name, WORKLOADS[name]) for name in sys.argv[1:] or WORKLOADS]
    sys.exit(0 if all(met) else 1)
