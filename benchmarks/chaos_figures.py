"""Hénon–Heiles: the reference table, the memory target, and Han et al.'s Figures 2 and 6.

python benchmarks/chaos_figures.py [FOLDER]
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np

import symlax
from symlax import plots

ALPHAS = [0.6, 0.7, 0.8, 0.9, 1.0]
# An independent computation's shares with SALI < 1e-8, from 10,000 orbits, by each time.
REFERENCE = {1000: [0, 0.002, 0.124, 0.615, 0.966], 10_000: [0, 0.009, 0.234, 0.661, 0.972]}
LARGEST_OF_200 = [0.0009, 0.012, 0.041, 0.080, 0.144]
ORBITS, MOST_MEGABYTES = 20_000, 500


def chaos(alphas, orbits, duration, jobs=None):
    options = {"parameters": {"alpha": alphas}, "orbits": orbits, "time": duration, "jobs": jobs}
    return symlax.chaos("henon-heiles", energy=1 / 6, **options)


def row(title, cells):
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def memory_is_met():
    start = time.perf_counter()
    chaos(1, 200_000, 1000).to_json()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"200,000 orbits and their JSON: {time.perf_counter() - start:.1f} s, {megabytes:.0f} MB")
    return megabytes <= MOST_MEGABYTES


def reference_is_met():
    row("α", map(str, ALPHAS))
    is_met = True
    for duration, expected in REFERENCE.items():
        result = chaos(ALPHAS, ORBITS, duration)
        shares = result.values("chaotic_fraction")
        error = np.sqrt(shares * (1 - shares) * (1 / ORBITS + 1 / 10_000))
        # The reference is rounded to three places.
        is_met &= bool((np.abs(shares - expected) <= 3 * error + 5e-4).all())
        row(f"Chaotic by t = {duration:,}", (f"{share:.3f}" for share in shares))
        row("Reference", map(str, expected))
    largest = [run.lyapunov.reshape(-1, 200).max(axis=1) for run in result.runs]
    row("Largest exponent of 200", (f"{each.mean():.4f} ± {each.std():.4f}" for each in largest))
    row("Reference", map(str, LARGEST_OF_200))
    return is_met


def figures(folder):
    options = {"energy": 1 / 6, "time": 2000, "parameters": {"alpha": [0, 0.7, 0.9, 1]}}
    plots.save(symlax.section("henon-heiles", **options).plot(), folder / "chaos-sections.png")
    for duration, jobs in [(10_000, 1), (10_000, 2), (1000, 1), (1000, 2)]:
        start = time.perf_counter()
        sweep = chaos("0:1:100", 200, duration, jobs)
        seconds = time.perf_counter() - start
        print(f"100 values of α × 200 orbits to t = {duration:,}, jobs={jobs}: {seconds:.2f} s")
    plots.save(sweep.plot(), folder / "chaos-transition.png")


if __name__ == "__main__":
    met = [memory_is_met(), reference_is_met()]
    figures(Path(sys.argv[1] if sys.argv[1:] else "."))
    sys.exit(0 if all(met) else 1)
