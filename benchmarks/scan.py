"""scan with default options on families whose integrable members are known.

    python benchmarks/scan.py [NUMBER ...]

The run fails if a case is missed, a false one is reported, or a family takes five minutes.
"""

import sys
import time

from families import FAMILIES

import symlax

LIMIT = 300


def main(chosen):
    print("| Family | Cases found | Starts | Time | As expected |\n" + "|---" * 5 + "|")
    passed = True
    for number, (name, (system, required, allowed)) in enumerate(FAMILIES.items(), 1):
        if chosen and str(number) not in chosen:
            continue
        start = time.perf_counter()
        result = symlax.scan(system)
        seconds = time.perf_counter() - start
        found = {tuple(case.conditions.values()) for case in result.cases}
        is_right = required <= found <= required | allowed and seconds < LIMIT
        cases = [
            (", ".join(f"{s} = {value}" for s, value in case.conditions.items()) or "generic")
            + "".join(f" ({mark})" for mark in case.marks)
            for case in result.cases
        ]
        print(
            f"| {name} | {'; '.join(cases) or 'none'} | {result.starts:,} | {seconds:.0f} s | "
            f"{'yes' if is_right else 'NO'} |",
            flush=True,
        )
        passed &= is_right
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
