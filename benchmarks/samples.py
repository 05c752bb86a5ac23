"""Ten batched restarts of `fit_pair`, beside ten in a row of a plain torch loop.

Run `python benchmarks/samples.py [STEPS]`. Both sides train the oscillator recipe of
"Integrability ex machina", in paper_recipe.py, on one thread, and times are CPU seconds. symlax's
time also holds the symbolic set-up, the scoring, and the rounding and proof of what converged.
"""

import sys
import time

import torch
from paper_recipe import train

import symlax
from symlax.sampling.experiments import oscillator

RESTARTS, TARGET = 10, 3


def seconds(job):
    start = time.process_time()
    job()
    return time.process_time() - start


def batched(steps):
    _, _, system, keywords = oscillator()
    return symlax.fit_pair(system, **keywords | {"r": None}, steps=steps, restarts=RESTARTS)


def compare_defaults():
    """How many restarts converge with the paper's loss and coefficients, and without."""
    _, _, system, paper = oscillator()
    plain = {name: paper[name] for name in ("ansatz", "samples")}
    for title, keywords in (("paper", paper | {"r": None}), ("defaults", plain)):
        print(f"{title}: {symlax.fit_pair(system, **keywords, restarts=20).tally}")


def main(steps=1000):
    torch.set_num_threads(1)
    train(10), batched(steps)
    ours = seconds(lambda: batched(steps))
    theirs = seconds(lambda: [train(steps, seed) for seed in range(RESTARTS)])
    print(f"{RESTARTS} restarts of {steps:,} steps: symlax {ours:.2f} s, plain loop {theirs:.2f} s")
    print(f"ratio {theirs / ours:.1f}, target {TARGET}")
    compare_defaults()
    return theirs / ours >= TARGET


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
