"""discover with no hints and default options, on every system that has a genuine pair.

    python benchmarks/zoo.py                 the table, and the ratio to `paper_recipe.py`
    python benchmarks/zoo.py --disguised 1   renamed, rescaled and mixed, with this seed
    python benchmarks/zoo.py --fresh         the systems that the search was not tuned on
    python benchmarks/zoo.py --explicit      the systems that hold x or t
    python benchmarks/zoo.py --seeds         ten seeds on seven systems
    python benchmarks/zoo.py --without       the systems that must not come back genuine

Each search runs in a process of its own, with a warm cache and the libraries already imported.
"""

import argparse
import multiprocessing
import random
import resource
import statistics
import sys
import threading
import time
import tomllib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
from disguise import disguised

import symlax

HERE = Path(__file__).parent
LIMIT, MEMORY_MB, SPEEDUP = 60, 1000, 100
STAGES = ("ansatz", "search", "rounding", "proof")
SEVEN = [
    "harmonic-oscillator",
    "kdv",
    "heisenberg",
    "sine-gordon",
    "principal-chiral-su2",
    "nls",
    "euler-top",
]


def labelled(wanted, folders=("field", "mechanics")):
    """The files' equations alone: no name, pair or label."""
    tables = {
        path.stem: tomllib.loads(path.read_text())
        for path in sorted(HERE.parent.glob("tests/systems/*/*.toml"))
        if path.parent.name in folders
    }
    return {
        name: {key: value for key, value in table.items() if key not in ("name", "pair", "expect")}
        for name, table in tables.items()
        if wanted(table["expect"])
    }


def search(table, seed, disguise, limit):
    """Memory is this process's peak, plus the most that its workers held at once."""
    system, workers = symlax.as_system(table), [0]
    if disguise:
        system = disguised(system, random.Random(disguise))

    def watch():
        while True:
            time.sleep(0.5)
            try:
                workers.append(
                    sum(child.memory_info().rss for child in psutil.Process().children())
                )
            except psutil.NoSuchProcess:
                continue

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    result = symlax.discover(system, seed=seed, time_limit=limit)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3 + max(workers) / 1e6
    return (
        result.pair and result.pair.first.rows,
        result.verdict,
        seconds,
        dict(result.seconds),
        megabytes,
    )


def run(jobs):
    """One table row for each (name, arguments). Returns verdicts, seconds and megabytes."""
    print(f"| System | Size | Verdict | Total | {' | '.join(map(str.title, STAGES))} | MB |")
    print("|---" * 9 + "|")
    rows = []
    for name, arguments in jobs:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
            size, verdict, seconds, stages, megabytes = process.submit(search, *arguments).result()
        times = " | ".join(
            f"{value:.2f}" for value in (seconds, *(stages.get(s, 0) for s in STAGES))
        )
        print(f"| {name} | {size or '–'} | {verdict} | {times} | {megabytes:.0f} |", flush=True)
        rows.append((verdict, seconds if verdict == "genuine" else LIMIT, megabytes))
    return zip(*rows, strict=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--disguised", type=int, metavar="SEED")
    for flag in ("--fresh", "--explicit", "--seeds", "--without"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--time-limit", type=float, default=LIMIT)
    options = parser.parse_args()
    symlax.discover("kdv", jobs=1)
    __import__("joblib")

    systems = labelled(lambda label: label.get("verdict") == "genuine")
    seeds, needed = [0], 44 if options.disguised else 46
    if options.fresh:
        systems, needed = tomllib.loads((HERE / "fresh_systems.toml").read_text()), 0
    if options.explicit:
        systems = labelled(lambda label: label.get("verdict") == "genuine", ["explicit"])
        systems |= tomllib.loads((HERE / "explicit_systems.toml").read_text())
        needed = len(systems)
    if options.seeds:
        systems, seeds, needed = {name: systems[name] for name in SEVEN}, range(10), 70
    if options.without:
        systems = labelled(
            lambda label: label.get("verdict") == "none" or label.get("integrable") is False,
            ["explicit"] if options.explicit else ["field", "mechanics"],
        )
        systems = dict({str(table): (name, table) for name, table in systems.items()}.values())
    verdicts, seconds, megabytes = run(
        (
            name,
            (table, seed, options.disguised and f"{name} {options.disguised}", options.time_limit),
        )
        for name, table in systems.items()
        for seed in seeds
    )
    found, median = verdicts.count("genuine"), statistics.median(seconds)
    print(
        f"\n{found} of {len(verdicts)} genuine; "
        f"median {median:.2f} s, worst {max(seconds):.1f} s; at most {max(megabytes):.0f} MB"
    )
    passed = (found == 0 if options.without else found >= needed) and max(megabytes) < (
        500 if options.seeds else MEMORY_MB
    )
    others = options.disguised, options.fresh, options.explicit, options.seeds, options.without
    if not any(others):
        from paper_recipe import paper_seconds

        recipe = paper_seconds()
        print(f"The paper's recipe takes {recipe:.0f} s, {recipe / median:.0f} times the median.")
        passed &= recipe / median >= SPEEDUP
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
