"""discover with default options, beside the first release.

    python benchmarks/speed.py [SEED ...]

Each version runs each set in one process, after a warm-up, with sympy's cache emptied before each
system. A miss counts as the time limit.
"""

import json
import statistics
import sys
import tomllib

import release
from zoo import HERE, LIMIT, labelled

TOTAL, SLOWEST, UNSEEN, RESEARCH = 4, 5, 2.5, 5
UNSEEN_LIMIT = 10
RESEARCH_FOLDERS = (
    "tests/systems/research/*",
    "tests/systems/explicit",
    "tests/lattices/systems",
    "benchmarks/research_mechanics",
)
TIMING = """
import json, sys, time
import symlax
from sympy.core.cache import clear_cache
for warm_up in ("u_t = u_xxx + 7*u*u_x", "H = p**2 + q**4", "u_t = u_xxxxx + u**3*u_x"):
    symlax.discover(warm_up, starts=1000)
seconds = {}
for name, table in json.loads(sys.argv[1]).items():
    for seed in json.loads(sys.argv[2]):
        clear_cache()
        start = time.perf_counter()
        verdict = symlax.discover(table, seed=seed, time_limit=float(sys.argv[3])).verdict
        took = time.perf_counter() - start if verdict == "genuine" else None
        seconds.setdefault(name, []).append(took)
print(json.dumps(seconds))
"""


def timed(systems, seeds, *, old, limit=LIMIT):
    """Each system's mean over the seeds, and the names of those that were ever missed."""
    runs = release.run(TIMING, json.dumps(systems), json.dumps(seeds), limit, release=old)
    means = {name: statistics.mean(s or limit for s in seconds) for name, seconds in runs.items()}
    return means, {name for name, seconds in runs.items() if None in seconds}


def research():
    paths = (p for folder in RESEARCH_FOLDERS for p in HERE.parent.glob(f"{folder}/*.toml"))
    tables = {path.stem: tomllib.loads(path.read_text()) for path in sorted(paths)}
    return {
        name: {key: value for key, value in table.items() if key not in ("name", "pair", "expect")}
        for name, table in tables.items()
        if table["expect"].get("verdict") == "genuine"
    }


def compared(title, systems, seeds, limit):
    """The times of both versions, on the systems for which both always find a pair."""
    runs = (timed(systems, seeds, old=old, limit=limit) for old in (True, False))
    (old, old_misses), (new, misses) = runs
    print(f"\n| {title} | First release | Now | Ratio |\n|---|--:|--:|--:|")
    for name in systems:
        print(f"| {name} | {old[name]:.3f} | {new[name]:.3f} | {old[name] / new[name]:.1f} |")
    print(f"Missed by the first release: {sorted(old_misses)}. Missed now: {sorted(misses)}.")
    both = [name for name in systems if name not in old_misses | misses]
    old, new = ([seconds[name] for name in both] for seconds in (old, new))
    for label, measure in (("Total", sum), ("Slowest", max), ("Median", statistics.median)):
        print(f"{label}: {measure(old):.2f} s, now {measure(new):.2f} s", end="")
        print(f", {measure(old) / measure(new):.1f} times as fast", flush=True)
    return old, new, misses <= old_misses


def main(seeds):
    textbook = labelled(lambda label: label.get("verdict") == "genuine")
    old, new, passed = compared("Textbook", textbook, seeds, LIMIT)
    passed &= sum(old) >= TOTAL * sum(new) and max(old) >= SLOWEST * max(new)
    unseen = tomllib.loads((HERE / "unseen_systems.toml").read_text())
    before, after, is_whole = compared("Unseen", unseen, seeds, UNSEEN_LIMIT)
    passed &= is_whole and sum(before) >= UNSEEN * sum(after)
    seconds, misses = timed(research(), seeds[:1], old=False)
    median = statistics.median(seconds.values())
    print(f"\nResearch: {len(seconds)} systems, missed {sorted(misses)}. Median {median:.2f} s,")
    print(f"{median / statistics.median(old):.2f} times the first release's textbook median.")
    for name in sorted(seconds, key=seconds.get, reverse=True)[:10]:
        print(f"  {name}: {seconds[name]:.1f} s")
    return passed and median <= RESEARCH * statistics.median(old)


if __name__ == "__main__":
    sys.exit(not main([int(seed) for seed in sys.argv[1:]] or [0]))
