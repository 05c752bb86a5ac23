"""Every verb, through Python and the command line, cold and warm, on a small and a large input.

    python benchmarks/verbs.py [--release] [WORD ...]

Words choose the cases whose verb or input holds one of them. The run fails if a command does, or
takes more than GROWTH times as long on its large input. With --release, each case that the first
release accepts runs on both versions, and the run fails if one now takes SLOWER times the CPU time.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple

from release import installed
from verb_inputs import (
    bogoyavlensky,
    calogero,
    forced_nls,
    gelfand_dickey,
    matrix,
    oscillator_ring,
    sphere,
    springs,
    toda,
    toml,
    vector_nls,
)

import symlax

GROWTH = 30
SLOWER, NOISE = 1.25, 0.03  # a loss counts if it passes both this ratio and these seconds
IN_PYTHON = """
import json, sys, time
verb, arguments, options = json.loads(sys.argv[1])
for _ in range(2):
    start, work = time.perf_counter(), time.process_time()
    import symlax
    repr(getattr(symlax, verb)(*arguments, **options))
    print(time.perf_counter() - start, time.process_time() - work)
    from sympy.core.cache import clear_cache
    clear_cache()
"""


class Case(NamedTuple):
    """`call` takes a size, writes any files, and gives the arguments and then the options."""

    verb: str
    input: str
    sizes: tuple[int, int]
    call: Callable[[int], tuple[Any, ...]]
    released: bool = True


def file(table: dict, name: str = "system.toml") -> str:
    Path(name).write_text(toml(table))
    return name


def with_pair(table: dict, *names: str) -> dict:
    """Only these matrices are kept."""
    rest = {key: value for key, value in table.items() if key != "pair"}
    return rest | {"pair": {name: table["pair"][name] for name in names}} if names else rest


def with_misprint(count: int) -> dict:
    table = vector_nls(count)
    table["pair"]["A_t"][1][0] = table["pair"]["A_t"][1][0].replace("-", "+")
    return table


def with_gauge(count: int) -> dict:
    entries = {(k, k): "1" for k in range(count + 1)} | {(0, 1): "q1"}
    return vector_nls(count) | {"gauge": {"g": matrix(count + 1, entries)}}


def gauged(count: int) -> str:
    symlax.gauge(file(with_gauge(count), "gauge.toml")).save("gauged.json")
    return "gauged.json"


def completed(table: dict) -> str:
    symlax.complete(file(table)).save("completed.json")
    return "completed.json"


def discovered(equation: str) -> str:
    symlax.discover(equation).save("discovered.json")
    return "discovered.json"


def chiral(size: int) -> str:
    return file({"algebra": f"su({size})"})


def trajectories(rows: int) -> str:
    symlax.training_data(file(springs(2)), (0.1, 1), 10, time=rows / 100).save_csv("data.csv")
    return "data.csv"


def model() -> str:
    symlax.learn(trajectories(2000), **NAMES).save("model.safetensors")
    return "model.safetensors"


NAMES = {"coordinates": "q0,q1", "momenta": "p0,p1"}
FAMILY = "u_t + u_xxxxx + 15*u*u_xxx + 30*u_x*u_xx + c*u**2*u_x = 0"
KDV = "u_t + 3*u*u_x/2 + u_xxx/5 = 0"
COUPLED = "H = (px**2 + py**2 + x**2 + 3*y**2)/2 + eps*x**2*y**2"
WAVE = {"solution": {"q1": "3*exp(I*x - 3*t)/4", "r1": "exp(3*t - I*x)"}, "period": "2*pi"}
RUN = {"energy": 1, "time": 1000}  # left open, the time would follow the exponents
TODA, NLS = "Toda chain, {} and {} particles", "NLS, {} and {} components"
CASES = [
    Case("verify", TODA, (3, 10), lambda n: (file(toda(n)), {})),
    Case("verify", NLS, (1, 6), lambda n: (file(vector_nls(n)), {})),
    Case("complete", NLS, (1, 6), lambda n: (file(with_pair(vector_nls(n), "A_x")), {})),
    Case("repair", NLS, (1, 6), lambda n: (file(with_misprint(n)), {})),
    Case("gauge", NLS, (1, 6), lambda n: (file(with_gauge(n)), {})),
    Case("compare", NLS, (1, 6), lambda n: (file(vector_nls(n)), gauged(n), {})),
    Case("equation", NLS, (1, 6), lambda n: (file(vector_nls(n)), {})),
    Case("flows", NLS, (1, 3), lambda n: (file(vector_nls(n)), {"order": 2})),
    Case("operators", "Order {} and {}", (3, 10), lambda n: (file(gelfand_dickey(n)), {})),
    Case("integrals", TODA, (3, 10), lambda n: (file(toda(n)), {})),
    Case("integrals", NLS, (1, 6), lambda n: (file(vector_nls(n)), {})),
    Case(
        "integrals",
        "No pair, degree 4, {} and {} springs",
        (2, 5),
        lambda n: (file(springs(n)), {"degree": 4}),
    ),
    Case("r_matrix", TODA, (3, 8), lambda n: (file(toda(n)), {})),
    Case("r_matrix", NLS, (1, 6), lambda n: (file(vector_nls(n)), {})),
    Case("report", NLS, (1, 6), lambda n: (file(vector_nls(n)), {})),
    Case("proof_script", NLS, (1, 6), lambda n: (file(vector_nls(n)), {})),
    Case("discover", NLS, (1, 3), lambda n: (file(with_pair(vector_nls(n))), {})),
    Case(
        "scan",
        "Fifth-order KdV, {} and {} starts",
        (300, 3000),
        lambda n: (FAMILY, {"size": 2, "degree": 1, "starts": n}),
    ),
    Case(
        "residual_map",
        "Fifth-order KdV, {} and {} points",
        (3, 30),
        lambda n: (FAMILY, {"grid": {"c": f"50:80:{n}"}, "starts": 100}),
    ),
    Case("check", "{} and {} masses", (2, 20), lambda n: (file(springs(n)), {"starts": 64})),
    Case("chaos", "{} and {} masses", (2, 20), lambda n: (file(springs(n)), RUN)),
    Case("orbit", "{} and {} masses", (2, 20), lambda n: (file(springs(n)), {"energy": 1})),
    Case("section", "{} and {} masses", (2, 20), lambda n: (file(springs(n)), RUN)),
    Case("spectrum", TODA, (3, 10), lambda n: (file(toda(n)), {})),
    Case(
        "monodromy",
        "NLS, {} and {} times",
        (20, 200),
        lambda n: (file(vector_nls(1)), WAVE | {"times": f"0:1:{n}"}),
    ),
    Case(
        "training_data",
        "{} and {} orbits",
        (2, 20),
        lambda n: (file(springs(2)), {"energy": "0.1:1", "orbits": n}),
    ),
    Case("learn", "{:,} and {:,} rows", (2000, 20_000), lambda n: (trajectories(n), NAMES)),
    Case(
        "fit_pair", "KdV, {} and {} steps", (50, 500), lambda n: (KDV, {"steps": n, "restarts": 2})
    ),
    Case(
        "ramp",
        "Two oscillators, {} and {} steps a value",
        (5, 50),
        lambda n: (COUPLED, {"parameter": "eps", "values": "0.1", "every": n}),
    ),
]
HIERARCHY = {
    2: "y_tt = 5*y**3/2 + 3*t*y + 2/7",
    4: "y_tttt = 10*y**2*y_tt + 10*y*y_t**2 - 6*y**5 + 3*t*y + 2/7",
}
POSITIONS = {"coordinates": "q0,q1"}
STIFF = "1000*{c}*(1 - {x}**2)*{v}"
SWITCHING = "{c}*sign({x}) - {v}/9 + cos(t)"
LATTICE, PAINLEVE = "Bogoyavlensky lattice, reach {} and {}", "Painlevé II, order {} and {}"
FORCED, SPHERE = (
    "NLS with x in it, {} and {} components",
    "Sphere by its metric, dimension {} and {}",
)
CHIRAL, CALOGERO = "Chiral model, su({}) and su({})", "Calogero's sum, N = {} and {}"
# The first release takes none of these inputs.
NEW_CASES = [
    Case("obstructions", "{} and {} masses", (2, 6), lambda n: (file(springs(n)), {})),
    Case("obstructions", NLS, (1, 6), lambda n: (file(with_pair(vector_nls(n))), {})),
    Case("obstructions", LATTICE, (1, 5), lambda n: (file(with_pair(bogoyavlensky(n))), {})),
    Case("verify", LATTICE, (1, 5), lambda n: (completed(bogoyavlensky(n)), {})),
    Case("complete", LATTICE, (1, 5), lambda n: (file(bogoyavlensky(n)), {})),
    Case("integrals", LATTICE, (1, 5), lambda n: (file(with_pair(bogoyavlensky(n))), {})),
    Case("discover", LATTICE, (1, 2), lambda n: (file(with_pair(bogoyavlensky(n))), {})),
    Case(
        "close",
        "Volterra lattice, {} and {} sites",
        (3, 10),
        lambda n: (completed(bogoyavlensky(1)), {"sites": n}),
    ),
    Case("verify", PAINLEVE, (2, 4), lambda n: (discovered(HIERARCHY[n]), {})),
    Case("discover", PAINLEVE, (2, 4), lambda n: (HIERARCHY[n], {})),
    Case("verify", FORCED, (1, 6), lambda n: (file(forced_nls(n)), {})),
    Case("discover", FORCED, (1, 2), lambda n: (file(with_pair(forced_nls(n))), {})),
    Case("discover", SPHERE, (2, 3), lambda n: (file(sphere(n)), {})),
    Case("discover", CHIRAL, (2, 3), lambda n: (chiral(n), {})),
    Case("discover", CALOGERO, (3, 10), lambda n: (calogero(n), {})),
    Case(
        "predict", "{:,} and {:,} rows", (20_000, 200_000), lambda n: (model(), trajectories(n), {})
    ),
    Case(
        "learn",
        "Positions alone, {:,} and {:,} rows",
        (2000, 20_000),
        lambda n: (trajectories(n), POSITIONS),
    ),
    Case(
        "chaos",
        "Stiff, {} and {} oscillators",
        (2, 6),
        lambda n: (oscillator_ring(n, STIFF), {"orbits": 8}),
    ),
    Case(
        "chaos",
        "Switching, {} and {} oscillators",
        (2, 6),
        lambda n: (oscillator_ring(n, SWITCHING), {"orbits": 8}),
    ),
]
CASES += [case._replace(released=False) for case in NEW_CASES]
SAVING = {"training_data": "made.csv", "learn": "learned.safetensors"}


def command(verb: str, arguments: list[str], options: dict) -> list[str]:
    words = [verb.replace("_", "-"), *arguments]
    for name, value in options.items():
        flag = "--set" if name == "grid" else f"--{name}"
        values = map("=".join, value.items()) if isinstance(value, dict) else [value]
        words += [f"{flag}={value}" for value in values]
    return ["-m", "symlax", *words, *(["--out", SAVING[verb]] if verb in SAVING else [])]


class Time(NamedTuple):
    wall: float
    cpu: float


def run(words: list[str], cache: str, release: bool) -> tuple[Time, str]:
    home = installed(release=release).name
    environment = os.environ | {"SYMLAX_CACHE": os.path.abspath(cache), "PYTHONPATH": home}
    start, before = time.perf_counter(), os.times()
    done = subprocess.run([sys.executable, *words], env=environment, stdout=PIPE, text=True)
    if "fit-pair" not in words or done.returncode != 1:  # so few steps need not converge
        done.check_returncode()
    work = sum(os.times()[2:4]) - sum(before[2:4])
    return Time(time.perf_counter() - start, work), done.stdout


def measure(case: Case, size: int, *, release: bool = False, cold: bool = True) -> list[Any]:
    """Python cold and warm, then the command cold, and warm if it has filled its cache.

    Without `cold` the command runs once, with the cache that Python left.
    """
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        *arguments, options = case.call(size)
        call = json.dumps([case.verb, arguments, options])
        _, printed = run(["-c", IN_PYTHON, call], "python", release)
        times = [Time(*map(float, line.split())) for line in printed.splitlines()]
        words = command(case.verb, arguments, options)
        if not cold:
            return [*times, run(words, "python", release)[0]]
        first, _ = run(words, "command", release)
        filled = any(Path("command").rglob("*"))
        return [*times, first, run(words, "command", release)[0] if filled else None]


def print_row(case: Case, cells: list[str]) -> None:
    name, sizes = f"`{case.verb}`", case.input.format(*case.sizes)
    print("|", " | ".join([name, sizes, *cells]), "|", flush=True)


def in_seconds(cases: list[Case]) -> bool:
    print("| Verb | Input | Python, cold | Python, warm | Command, cold | Command, warm |")
    print("|---|---|--:|--:|--:|--:|")
    growths = []
    for case in cases:
        rows = [measure(case, size) for size in case.sizes]
        cells = [
            "–" if small is None else f"{small.wall:.2f} / {large.wall:.2f}"
            for small, large in zip(*rows, strict=True)
        ]
        print_row(case, cells)
        growths.append(rows[1][2].wall / rows[0][2].wall)
    return max(growths) <= GROWTH


def against_the_release(cases: list[Case]) -> bool:
    print("| Verb | Input | Python, cold | Python, warm | Command, warm |")
    print("|---|---|--:|--:|--:|")
    losses = 0
    for case in (case for case in cases if case.released):
        rows = []
        for size in case.sizes:
            old, new = (measure(case, size, release=flag, cold=False) for flag in (True, False))
            rows.append([])
            for then, now in zip(old, new, strict=True):
                lost = now.cpu > max(SLOWER * then.cpu, then.cpu + NOISE)
                rows[-1].append(("**{:.2f}**" if lost else "{:.2f}").format(now.cpu / then.cpu))
                losses += lost
        print_row(case, [" / ".join(cell) for cell in zip(*rows, strict=True)])
    return not losses


def main(words: list[str]) -> bool:
    table = against_the_release if "--release" in words else in_seconds
    words = [word for word in words if word != "--release"] or [""]
    return table([case for case in CASES if any(w in case.verb + case.input for w in words)])


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
