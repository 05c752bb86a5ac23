"""Two workers against one, on a fixed number of starts for systems that have no pair.

    python benchmarks/workers.py [NUMBER ...]

The serial share is the processor time of the caller's own thread in the run with two workers, over
the time that one worker takes. It holds all planning, all tables and all that the caller proves.
"""

import sys
import time

import symlax

RATIO, SERIAL = 1.85, 0.03
CASES = {
    "one ansatz": (
        "kdv-burgers",
        {
            "ansatz": symlax.Ansatz(
                algebra="sp(4)", basis=["1", "u"], partner_basis=["1", "u", "u_x", "u_xx", "u**2"]
            ),
            "starts": 600_000,
        },
    ),
    "size 4, degree 2": ("kuramoto-sivashinsky", {"size": 4, "degree": 2, "starts": 100_000}),
    "the default search": ("kdv-burgers", {"starts": 500_000}),
    "the same, for longer": ("kdv-burgers", {"starts": 900_000}),
}


def main(chosen):
    symlax.discover("boussinesq")
    print("| Search | Starts | One worker | Two workers | Ratio | Serial |\n" + "|---" * 6 + "|")
    passed = True
    for number, (label, (system, options)) in enumerate(CASES.items(), 1):
        if chosen and str(number) not in chosen:
            continue
        seconds, tried = [], []
        for jobs in (1, 2):
            start, own = time.perf_counter(), time.thread_time()
            result = symlax.discover(system, jobs=jobs, time_limit=None, **options)
            seconds.append(time.perf_counter() - start)
            tried.append(result.tried)
        assert tried[0] == tried[1]
        ratio, serial = seconds[0] / seconds[1], (time.thread_time() - own) / seconds[0]
        passed &= ratio >= RATIO and serial <= SERIAL
        print(
            f"| {label} | {result.starts:,} | {seconds[0]:.1f} s | {seconds[1]:.1f} s | "
            f"{ratio:.2f} | {serial:.1%} |",
            flush=True,
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
