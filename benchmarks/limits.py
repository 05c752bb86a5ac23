"""How late each verb stops on inputs that are too hard for it, and how much memory it takes.

    python benchmarks/limits.py [--by limit|thread|ctrl-c] [--seconds S] [WORD ...]

Words choose the rows that hold them. The run fails if a verb crashes, stops over 2 s late, or takes
2 GB. It needs Linux.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from itertools import combinations
from pathlib import Path
from typing import Any

from verb_inputs import chain, gelfand_dickey, matrix, springs, toda, vector_nls
from verbs import WAVE, file, with_pair

MOST_SECONDS, MOST_BYTES = 2, 2e9
SAUSAGE = Path(__file__).resolve().parents[1] / "tests/systems/research/sigma/sausage.toml"
IN_PYTHON = """
import json, resource, sys, time
from concurrent.futures import ThreadPoolExecutor
resource.setrlimit(resource.RLIMIT_AS, (8 * 10**9,) * 2)
verb, arguments, options, by = json.loads(sys.argv[1])
import symlax
if verb in ("fit_pair", "ramp", "reproduce"):
    import torch._dynamo
verb = getattr(symlax, verb)
call = lambda: verb(*arguments, **options)
print(flush=True)
start = time.monotonic()
try:
    result = ThreadPoolExecutor().submit(call).result() if by == "thread" else call()
    named = (getattr(result, key, None) for key in ("verdict", "answer", "outcome"))
    ending = next(filter(None, named), "a result")
except symlax.SymlaxError as error:
    result, ending = error, "a message"
except KeyboardInterrupt:
    result, ending = None, "KeyboardInterrupt"
seconds = time.monotonic() - start
repr(result)
shown = time.monotonic() - start - seconds
usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(json.dumps([seconds, shown, 1024 * max(usage.ru_maxrss for usage in usages), ending]))
"""


def calogero(size: int, sign: str = "") -> dict:
    """With the sign "-", M is wrong."""
    gaps = {(i, j): f"(q{i} - q{j})" for i in range(size) for j in range(size) if i != j}
    lax = {key: f"I/{gap}" for key, gap in gaps.items()} | {(k, k): f"p{k}" for k in range(size)}
    partner = {key: f"{sign}I/{gap}**2" for key, gap in gaps.items()}
    for k in range(size):
        partner[k, k] = f"-({' + '.join(partner[k, j] for j in range(size) if j != k)})"
    partner = {key: f"-({entry})" for key, entry in partner.items()}
    potential = [f"1/{gaps[key]}**2" for key in combinations(range(size), 2)]
    return chain(size, potential) | {"pair": {"L": matrix(size, lax), "M": matrix(size, partner)}}


def holding(entry: str, size: int = 6) -> dict:
    """Free particles, and a pair that is wrong and has this entry."""
    pair = {"L": [["p0", entry], [entry, "lam"]], "M": [["0", entry], ["1", "p1"]]}
    return chain(size, []) | {"pair": pair}


def dense(size: int) -> dict:
    """A gauge for the NLS with a field in each entry."""
    rows = [
        [
            f"{(i + 1) ** j % 11} + q{(i * j + i) % (size - 1) + 1}*r{j % (size - 1) + 1}_x"
            for j in range(size)
        ]
        for i in range(size)
    ]
    return vector_nls(size - 1) | {"gauge": {"g": rows}}


def saved(table: dict) -> str:
    """A result that claims a verdict for this pair."""
    data = {"format": "symlax.lax/1", "system": with_pair(table), "pair": table["pair"]}
    Path("saved.json").write_text(json.dumps(data | {"verdict": "genuine"}))
    return "saved.json"


def linked(size: int) -> str:
    """A chain of pendulums, whose mass matrix must be inverted."""
    kinetic = (f"a{i}' a{j}' cos(a{i} - a{j})" for i, j in combinations(range(size), 2))
    own = (f"{size + k} a{k}'^2 + cos(a{k})" for k in range(size))
    return f"L = {' + '.join([*kinetic, *own])}"


def coupled(count: int) -> str:
    """KdV equations, each driven by the next two."""
    names = [(f"u{k}", f"u{(k + 1) % count}", f"u{(k + 2) % count}") for k in range(count)]
    return "; ".join(f"{u}_t = {u}_xxx + {v} {u}_x + {u} {w} {v}_x" for u, v, w in names)


SUM = " + ".join(f"q{k}" for k in range(6))
POWER = holding(f"({SUM} + 1)**24")
POLES = holding(" + ".join(f"1/({SUM} + {k}*p{k % 6})**3" for k in range(1, 9)))
ROOTS = holding("1/(" + " + ".join(f"sqrt(q{k}**2 + p{k} + {k})" for k in range(6)) + ")")
SURDS = holding(
    f"1/({' + '.join(f'sqrt({k})*q{k % 3}' for k in (2, 3, 5, 7, 11, 13, 17, 19, 23))})"
)
DIGITS = holding("(10000*q0 + 7919*q1 + 3*q2 + 1)**150")
HIGH_ROOT = holding(f"1/(q0 + p1*({SUM})**(1/31) + ({SUM})**(3/31))")
LOGARITHM = holding(f"q0*log({(2**521 - 1) * (2**607 - 1)})")
GRAVITY = chain(12, [f"1/sqrt(1 + (q{i} - q{j})**2)" for i, j in combinations(range(12), 2)])
OCTIC = chain(6, [f"({SUM})**8", "q0**3*q1**5", "q2**7*q3"])
OCTICS = chain(2, [f"c{k}*q0**{k}*q1**{8 - k}" for k in range(9)])
OCTICS["symbols"] = [f"c{k}" for k in range(9)]
SEVENTH = "u_t = u_xxxxxxx + (a u + b u_xx)^3 u_x + c u^2 u_xxxxx + d u_x u_xxxx^2 + f u_xxx^3"
UNKNOWN = "u_t = u_xxxxxxx + (f(u) + g(u_x) + h(u_xx) + u_xxx)^6 u_xxxxxx"
LATTICE = "u_t[n] = u[n] (u[n+1] - u[n-1] + u[n+2]^2 - u[n-3]^2)/(1 + u[n+3] + u[n-2])"
VOLTERRA = Path(__file__).resolve().parents[1] / "tests/lattices/systems/volterra.toml"
#: A verb, its input, and what gives its arguments and then its options.
CASES: list[tuple[str, str, Callable[[], tuple[Any, ...]]]] = [
    ("verify", "Toda chain, 60 particles", lambda: (file(toda(60)), {})),
    ("verify", "Calogero, 24 particles", lambda: (file(calogero(24)), {})),
    ("verify", "NLS, 40 components", lambda: (file(vector_nls(40)), {})),
    ("verify", "A 24th power of 7 terms", lambda: (file(POWER), {})),
    ("verify", "8 poles in 12 variables", lambda: (file(POLES), {})),
    ("verify", "6 square roots in a denominator", lambda: (file(ROOTS), {})),
    ("verify", "9 surds in a denominator", lambda: (file(SURDS), {})),
    ("verify", "A power with 600-digit numbers", lambda: (file(DIGITS), {})),
    ("verify", "31st roots in a denominator", lambda: (file(HIGH_ROOT), {})),
    ("verify", "The logarithm of a 340-digit number", lambda: (file(LOGARITHM), {})),
    ("load", "Calogero, 24 particles", lambda: (saved(calogero(24)), {})),
    ("integrals", "Calogero, 8 particles", lambda: (file(with_pair(calogero(8))), {})),
    ("integrals", "Calogero, 7 particles, with L", lambda: (file(calogero(7)), {})),
    ("integrals", "Toda chain, 16 particles", lambda: (file(toda(16)), {})),
    ("integrals", "Degree 8, 5 springs", lambda: (file(springs(5)), {"degree": 8})),
    ("integrals", "NLS, 6 components, 30 laws", lambda: (file(vector_nls(6)), {"count": 30})),
    ("integrals", "7 linked pendulums", lambda: (linked(7), {})),
    ("integrals", "A lattice with a long reach", lambda: (LATTICE, {"degree": 4})),
    ("r_matrix", "Calogero, 8 particles", lambda: (file(calogero(8)), {})),
    ("r_matrix", "A 24th power of 7 terms", lambda: (file(POWER), {})),
    ("report", "Calogero, 5 particles", lambda: (file(calogero(5)), {})),
    ("report", "Toda chain, 12 particles", lambda: (file(toda(12)), {})),
    ("proof_script", "Toda chain, 16 particles", lambda: (file(toda(16)), {})),
    ("repair", "Calogero, 6 particles, a wrong sign", lambda: (file(calogero(6, "-")), {})),
    ("repair", "8 poles in 12 variables", lambda: (file(POLES), {})),
    ("complete", "Calogero, 8 particles", lambda: (file(with_pair(calogero(8), "L")), {})),
    ("complete", "NLS, 20 components", lambda: (file(with_pair(vector_nls(20), "A_x")), {})),
    ("flows", "NLS, 3 components, order 12", lambda: (file(vector_nls(3)), {"order": 12})),
    ("operators", "Order 20", lambda: (file(gelfand_dickey(20)), {})),
    ("equation", "Calogero, 10 particles", lambda: (file(calogero(10)), {})),
    ("gauge", "A dense 9×9 gauge", lambda: (file(dense(9)), {})),
    (
        "compare",
        "Calogero, 8 particles",
        lambda: (file(calogero(8)), file(calogero(8, "-"), "b.toml"), {}),
    ),
    ("close", "Volterra, 60 sites", lambda: (str(VOLTERRA), {"sites": 60})),
    ("obstructions", "12 softened masses", lambda: (file(GRAVITY), {})),
    ("obstructions", "An octic in 6 coordinates", lambda: (file(OCTIC), {})),
    ("obstructions", "5 linked pendulums", lambda: (linked(5), {})),
    ("obstructions", "60 springs", lambda: (file(springs(60)), {})),
    ("obstructions", "12 coupled KdV", lambda: (coupled(12), {})),
    ("discover", "The sausage model", lambda: (str(SAUSAGE), {})),
    ("discover", "30 coupled KdV", lambda: (coupled(30), {})),
    ("discover", "12 softened masses", lambda: (file(GRAVITY), {})),
    ("discover", "7 linked pendulums", lambda: (linked(7), {})),
    ("discover", "A lattice with a long reach", lambda: (LATTICE, {"size": 4})),
    ("scan", "Order 7, 5 constants", lambda: (SEVENTH, {})),
    ("scan", "An octic with 9 constants", lambda: (file(OCTICS), {})),
    ("scan", "3 unknown functions", lambda: (UNKNOWN, {})),
    ("check", "12 softened masses", lambda: (file(GRAVITY), {})),
    ("check", "30 coupled KdV", lambda: (coupled(30), {})),
    ("check", "Toda chain, 16 particles", lambda: (file(toda(16)), {})),
    (
        "residual_map",
        "Order 7, 400 points",
        lambda: (f"{SEVENTH}; b = 1; c = 1; d = 1; f = 1", {"grid": {"a": "1:2:400"}}),
    ),
    (
        "residual_map",
        "7 linked pendulums",
        lambda: (f"{linked(7)} + c a1", {"grid": {"c": "1:2:4"}}),
    ),
    ("fit_pair", "7 linked pendulums", lambda: (linked(7), {})),
    ("fit_pair", "30 coupled KdV", lambda: (coupled(30), {})),
    (
        "ramp",
        "7 linked pendulums",
        lambda: (f"{linked(7)} + c a1", {"parameter": "c", "values": 0.1}),
    ),
    ("reproduce", "All experiments", lambda: ({},)),
    ("spectrum", "Toda chain, a time of 10⁹", lambda: (file(toda(4)), {"time": 1e9})),
    (
        "monodromy",
        "NLS, 4,000 values of λ",
        lambda: (file(vector_nls(1)), WAVE | {"lam": "0:9:4000"}),
    ),
    (
        "training_data",
        "5,000 orbits",
        lambda: (file(springs(2)), {"energy": "0.1:1", "orbits": 5000}),
    ),
]


def measured(verb: str, call: tuple[Any, ...], given: argparse.Namespace) -> list[Any]:
    """The seconds taken, those spent printing, the peak memory, and how it ended."""
    *arguments, options = call
    options |= {"time_limit": 1000 if given.by == "ctrl-c" else given.seconds}
    task = json.dumps([verb, arguments, options, given.by])
    command = [sys.executable, "-c", IN_PYTHON, task]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as child:
        os.read(child.stdout.fileno(), 1)
        start = time.monotonic()
        try:
            if given.by == "ctrl-c":
                try:
                    child.wait(given.seconds)
                except subprocess.TimeoutExpired:
                    child.send_signal(signal.SIGINT)
            return json.loads(child.communicate(timeout=3 * given.seconds + 30)[0])
        except (subprocess.TimeoutExpired, ValueError):
            child.kill()
            return [time.monotonic() - start, 0, 0, "FAILED"]


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--by", choices=["limit", "thread", "ctrl-c"], default="limit")
    parser.add_argument("--seconds", type=float, default=3)
    given, failed = parser.parse_args(), False
    print("| Verb | Input | Late by, s | Printing, s | Peak, MB | Ends with |")
    print("|---|---|--:|--:|--:|---|")
    for verb, name, call in CASES:
        if given.words and not any(word in f"{verb} {name}" for word in given.words):
            continue
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            seconds, shown, peak, ending = measured(verb, call(), given)
        late = seconds - given.seconds
        failed |= late > MOST_SECONDS or peak > MOST_BYTES or ending == "FAILED"
        cell = f"{late:.1f}" if late >= 0 else f"done in {seconds:.1f}"
        print(
            f"| `{verb}` | {name} | {cell} | {shown:.1f} | {peak / 1e6:,.0f} | {ending} |",
            flush=True,
        )
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
