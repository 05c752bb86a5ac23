"""Every verb, through Python and the command line, cold and warm, on a small and a large input.

    python benchmarks/verbs.py [VERB ...]

The run fails if a command does, or takes more than GROWTH times as long on its large input.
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

from verb_inputs import gelfand_dickey, matrix, springs, toda, toml, vector_nls

import symlax

GROWTH = 30
IN_PYTHON = """
import json, sys, time
verb, arguments, options = json.loads(sys.argv[1])
for _ in range(2):
    start = time.perf_counter()
    import symlax
    repr(getattr(symlax, verb)(*arguments, **options))
    print(time.perf_counter() - start)
    from sympy.core.cache import clear_cache
    clear_cache()
"""


class Case(NamedTuple):
    """`call` takes a size, writes any files, and gives the arguments and then the options."""

    verb: str
    input: str
    sizes: tuple[int, int]
    call: Callable[[int], tuple[Any, ...]]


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
    Case("chaos", "{} and {} masses", (2, 20), lambda n: (file(springs(n)), {"energy": 1})),
    Case("orbit", "{} and {} masses", (2, 20), lambda n: (file(springs(n)), {"energy": 1})),
    Case("section", "{} and {} masses", (2, 20), lambda n: (file(springs(n)), {"energy": 1})),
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
        "predict", "{:,} and {:,} rows", (20_000, 200_000), lambda n: (model(), trajectories(n), {})
    ),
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
SAVING = {"training_data": "made.csv", "learn": "learned.safetensors"}


def command(verb: str, arguments: list[str], options: dict) -> list[str]:
    words = [verb.replace("_", "-"), *arguments]
    for name, value in options.items():
        flag = "--set" if name == "grid" else f"--{name}"
        values = map("=".join, value.items()) if isinstance(value, dict) else [value]
        words += [f"{flag}={value}" for value in values]
    return ["-m", "symlax", *words, *(["--out", SAVING[verb]] if verb in SAVING else [])]


def run(words: list[str], cache: str) -> tuple[float, str]:
    environment = os.environ | {"SYMLAX_CACHE": os.path.abspath(cache)}
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *words], env=environment, stdout=PIPE, text=True)
    if "fit-pair" not in words or done.returncode != 1:  # so few steps need not converge
        done.check_returncode()
    return time.perf_counter() - start, done.stdout


def measure(case: Case, size: int) -> list[float | None]:
    """Python cold and warm, then the command cold, and warm if it has filled its cache."""
    *arguments, options = case.call(size)
    _, printed = run(["-c", IN_PYTHON, json.dumps([case.verb, arguments, options])], "python")
    words = command(case.verb, arguments, options)
    cold, _ = run(words, "command")
    warm = run(words, "command")[0] if any(Path("command").rglob("*")) else None
    return [*map(float, printed.split()), cold, warm]


def main(verbs: list[str]) -> bool:
    print("| Verb | Input | Python, cold | Python, warm | Command, cold | Command, warm |")
    print("|---|---|--:|--:|--:|--:|")
    growths = []
    for case in CASES:
        if verbs and case.verb not in verbs:
            continue
        rows = []
        for size in case.sizes:
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                rows.append(measure(case, size))
        cells = [
            "–" if small is None else f"{small:.2f} / {large:.2f}"
            for small, large in zip(*rows, strict=True)
        ]
        name, sizes = f"`{case.verb}`", case.input.format(*case.sizes)
        print("|", " | ".join([name, sizes, *cells]), "|", flush=True)
        growths.append(rows[1][2] / rows[0][2])
    return max(growths) <= GROWTH


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:]))
