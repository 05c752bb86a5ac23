"""Two workers against one, on a fixed number of starts for systems that have no pair.

python benchmarks/workers.py [NUMBER ...]
"""

import sys
import time

import symlax

TARGET = 1.7
CASES = {
    "one ansatz": (
        "kdv-burgers",
        {
            "ansatz": symlax.Ansatz(
                algebra="sp(4)", basis=["1", "u"], partner_basis=["1", "u", "u_x", "u_xx", "u**2"]
            ),
            "starts": 200_000,
        },
    ),
    "size 4, degree 2": ("kuramoto-sivashinsky", {"size": 4, "degree": 2, "starts": 30_000}),
    "the default search": ("kdv-burgers", {"starts": 700_000}),
}


def main(chosen):
    symlax.discover("kdv")
    print("| Search | Starts | One worker | Two workers | Ratio |\n" + "|---" * 5 + "|")
    ratios = []
    for number, (label, (system, options)) in enumerate(CASES.items(), 1):
        if chosen and str(number) not in chosen:
            continue
        seconds, tried = [], []
        for jobs in (1, 2):
            start = time.perf_counter()
            result = symlax.discover(system, jobs=jobs, time_limit=None, **options)
            seconds.append(time.perf_counter() - start)
            tried.append(result.tried)
        assert tried[0] == tried[1]
        ratios.append(seconds[0] / seconds[1])
        print(
            f"| {label} | {result.starts:,} | {seconds[0]:.1f} s | {seconds[1]:.1f} s | "
            f"{ratios[-1]:.2f} |",
            flush=True,
        )
    return 0 if min(ratios) >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
