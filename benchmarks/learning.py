"""The default network against its targets, with no setting changed.

Run `python benchmarks/learning.py [accuracy] [training] [orbits] [memory]`. Times
are CPU seconds. The exit status is 1 if a target is missed.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from learning_figures import (
    ESCAPE,
    HENON_HEILES,
    MORSE,
    MORSE_ENERGY,
    TRAINED,
    Experiments,
    chaos_beside_truth,
    error_map,
    errors,
)

import symlax
from symlax.learning.trajectories import Names, read_trajectories
from symlax.learning.windows import pointwise

ALPHAS = np.linspace(0, 1, 21)
INSIDE = slice(4, 17)
NAMES = ("q1,q2", "p1,p2", "alpha")


def report(title, values, target, at_least=False):
    worst = min(values) if at_least else max(values)
    is_met = worst >= target if at_least else worst <= target
    figures = f"worst {worst:8.3g}  median {np.median(values):8.3g}  target {target:g}"
    print(f"{title:52} {figures}  {'met' if is_met else 'MISSED'}")
    return is_met


def accuracy(seeds):
    found = {}
    for seed in seeds:
        study = Experiments(seed)
        noisy = study.learn(HENON_HEILES, {"alpha": TRAINED}, 7, noise=0.01)
        clean_errors, noisy_errors = errors(study.henon_heiles, ALPHAS), errors(noisy, ALPHAS)
        both = chaos_beside_truth(study.henon_heiles, [0.7, 0.8, 0.9, 1.0], 400, 1000, seed)
        true, learned = (result.values("chaotic_fraction") for result in both)
        formulas = [model.hamiltonian for model in (study.henon_heiles, noisy)]
        rows = {
            ("Hénon–Heiles, α in [0.2, 0.8]", 2e-4): clean_errors[INSIDE].max(),
            ("Hénon–Heiles, α in [0, 1]", 4e-3): clean_errors.max(),
            ("1% noise, α in [0.2, 0.8]", 2e-3): noisy_errors[INSIDE].max(),
            ("1% noise, α in [0, 1]", 1e-2): noisy_errors.max(),
            ("Two parameters, inside", 1e-3): error_map(
                study.asymmetric, np.linspace(0.2, 0.8, 7)
            ).max(),
            ("Morse, a = 1.5", 2e-2): study.morse.potential_error(
                MORSE, MORSE_ENERGY, {"a": 1.5}
            ).error,
            ("Share of chaotic orbits, difference", 0.05): np.abs(true - learned).max(),
            ("Formulas that are not the six true terms", 0): sum(
                formula != HENON_HEILES.hamiltonian.expand() for formula in formulas
            ),
        }
        for row, value in rows.items():
            found.setdefault(row, []).append(value)
    return [report(title, values, target) for (title, target), values in found.items()]


def plain_torch(table, seed, every=100):
    """The seconds of training until the paper's recipe first errs by 2% inside and 8% overall.

    Its derivatives and the checks of its error are free.
    """
    import torch
    from torch import nn

    torch.set_num_threads(1)
    torch.manual_seed(seed)
    samples = pointwise(read_trajectories(table, Names.of(*NAMES)), np.random.default_rng(seed))
    inputs, targets = torch.tensor(np.hstack(samples[:2])).float(), torch.tensor(samples[2]).float()
    network = nn.Sequential(
        nn.Linear(5, 200), nn.Tanh(), nn.Linear(200, 200), nn.Tanh(), nn.Linear(200, 1)
    )
    optimiser = torch.optim.Adam(network.parameters())
    x, y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, 41)] * 2))

    def error(alpha):
        true = (x**2 + y**2) / 2 + alpha * (x**2 * y - y**3 / 3)
        well = (true < ESCAPE) & (alpha * y > -0.5) & (alpha * (y + 3**0.5 * np.abs(x)) < 1)
        points = np.column_stack([x, y, 0 * x, 0 * x, alpha + 0 * x])[well]
        learned = network(torch.tensor(points).float()).detach().numpy().ravel()
        return np.abs(learned - learned.min() - true[well]).mean() / true[well].mean()

    spent, steps = 0.0, 0
    for _ in range(500):
        for batch in torch.randperm(len(inputs)).split(256):
            start = time.process_time()
            points = inputs[batch].requires_grad_()
            [slopes] = torch.autograd.grad(network(points).sum(), points, create_graph=True)
            loss = (slopes[:, :4] - targets[batch]).unflatten(1, (2, 2)).norm(dim=2).sum(1).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            spent, steps = spent + time.process_time() - start, steps + 1
            if steps % every == 0 and all(
                error(a) < (0.02 if 0.19 < a < 0.81 else 0.08) for a in ALPHAS[::2]
            ):
                return spent
    return spent


def training(seeds):
    """Ours is the whole of `learn`, from the table to the formula, and is not stopped early."""
    ratios = []
    for seed in seeds[:2]:
        table = Experiments(seed).data(HENON_HEILES, {"alpha": TRAINED}, 7).table()
        symlax.learn({name: column[:500] for name, column in table.items()}, *NAMES)
        start = time.process_time()
        symlax.learn(table, *NAMES)
        ours, theirs = time.process_time() - start, plain_torch(table, seed)
        print(f"  seed {seed}: symlax {ours:.2f} s, plain torch {theirs:.2f} s")
        ratios.append(theirs / ours)
    return [report("Time to the paper's accuracy, times faster", ratios, 10, at_least=True)]


def heyoka_integrator(model, alpha, tolerance, batch):
    """The state and two tangent vectors, with the derivatives written out by hand for heyoka."""
    import heyoka as hy

    fixed = model.model.members[0].fixed(np.array([alpha]), np.zeros(4))
    [(matrix, bias)] = fixed.hidden
    state, *tangents = ([hy.expression(f"{name}{k}") for k in range(4)] for name in "zuv")

    def dot(row, vector):
        return hy.sum([float(w) * x for w, x in zip(row, vector, strict=True) if w])

    values = [hy.tanh(dot(row, state) + float(b)) for row, b in zip(matrix, bias, strict=True)]
    slopes = [1.0 - value * value for value in values]
    bends = [value * slope for value, slope in zip(values, slopes, strict=True)]
    gradient = [
        dot(fixed.output * matrix[:, k], slopes)
        + dot(fixed.hessian[k], state)
        + float(fixed.slope[k])
        for k in range(4)
    ]

    def hessian(k, l):
        return dot(-2 * fixed.output * (matrix[:, k] * matrix[:, l]), bends) + float(
            fixed.hessian[k, l]
        )

    gradients = [gradient]
    for vector in tangents:
        gradients.append(
            [
                hy.sum([hessian(k, l) * vector[l] for l in range(4) if fixed.hessian[k, l]])
                for k in range(4)
            ]
        )
    rates = [rate for g in gradients for rate in (g[2], g[3], -g[0], -g[1])]
    system = list(zip([*state, *tangents[0], *tangents[1]], rates, strict=True))
    return hy.taylor_adaptive_batch(system, np.zeros((12, batch)), tol=tolerance, fast_math=True)


def orbits(seeds, count=256, duration=1000.0, alpha=0.9):
    """heyoka gets the loosest tolerance at which its energy error is below 1e-8, as ours is."""
    model, at = Experiments(seeds[0]).henon_heiles, {"alpha": alpha}
    starts = symlax.dynamics.sample(model, ESCAPE, count, parameters=at)

    def ours():
        return symlax.chaos(model, initial=starts, time=duration, parameters=at, jobs=1)

    def theirs(integrator):
        ends = []
        for batch in starts.reshape(-1, integrator.batch_size, 4):
            # Tiny tangents keep heyoka's step control to the state.
            integrator.state[:4], integrator.state[4:] = (
                batch.T,
                1e-100 * np.eye(4)[:2].reshape(8, 1),
            )
            integrator.set_time(0.0)
            integrator.propagate_until(duration)
            ends.append(integrator.state[:4].T.copy())
        return np.abs(model.predict(np.vstack(ends), at).H / ESCAPE - 1).max()

    def per_orbit(job):
        times = []
        for _ in range(3):
            start = time.process_time()
            job()
            times.append(time.process_time() - start)
        return min(times) / count

    for tolerance in 10.0 ** -np.arange(7.5, 14, 0.5):
        if (drift := theirs(heyoka_integrator(model, alpha, tolerance, 8))) < 1e-8:
            break
    integrators = [heyoka_integrator(model, alpha, tolerance, batch) for batch in (8, 16)]
    print(f"  energy error: symlax {ours().runs[0].energy_error:.1e}, heyoka {drift:.1e}")
    a, b = per_orbit(ours), min(per_orbit(partial(theirs, one)) for one in integrators)
    print(f"  milliseconds an orbit: symlax {1e3 * a:.2f}, heyoka {1e3 * b:.2f}")
    return [report("Orbits of the network, times faster than heyoka", [b / a], 2, at_least=True)]


def memory(seeds):
    """The command line, on a noisy CSV file of 3,080,308 rows."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        Experiments(seeds[0]).data(HENON_HEILES, {"alpha": TRAINED}, 77, noise=0.01).save_csv(path)
        options = ["--coordinates", NAMES[0], "--momenta", NAMES[1], "--parameters", NAMES[2]]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "symlax", "learn", path, *options],
            check=True,
            capture_output=True,
        )
        print(f"  {path.stat().st_size / 1e6:.0f} MB in {time.perf_counter() - start:.1f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9
    return [report("Three million rows, GB", [peak], 2)]


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, training, orbits, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103, 104, 105])
    arguments = parser.parse_args()
    results = [is_met for name in arguments.parts for is_met in parts[name](arguments.seeds)]
    sys.exit(not all(results))
