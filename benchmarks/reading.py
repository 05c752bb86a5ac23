"""Reading systems and changing their variables, beside the same jobs in plain sympy.

Run `python benchmarks/reading.py`. Times are CPU seconds, each the best of five.
"""

import resource
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import release
import sympy as sp
from sympy.core.cache import clear_cache
from sympy.parsing.sympy_parser import convert_xor, implicit_multiplication, parse_expr
from sympy.parsing.sympy_parser import standard_transformations as standard

from symlax.language import arithmetic
from symlax.reading import parse_expression, read_file, system_from_dict
from symlax.systems import change_variables

SYSTEMS = Path(__file__).parents[1] / "tests" / "systems"
AS_TYPED = (*standard, convert_xor, implicit_multiplication)


def best(job, clock=time.process_time):
    times = []
    for _ in range(5):
        clear_cache()
        for remembered in (arithmetic.number, arithmetic.power):
            remembered.cache_clear()
        start = clock()
        job()
        times.append(clock() - start)
    return min(times)


def compare(title, ours, theirs, **options):
    a, b = best(ours, **options), best(theirs, **options)
    print(f"{title:48} symlax {a:6.3f}   sympy {b:6.3f}   ratio {b / a:5.1f}")


def matrix_entries():
    entries = []
    for path in sorted(SYSTEMS.glob("*/*.toml")):
        system, pair = read_file(path).system, tomllib.loads(path.read_text()).get("pair", {})
        rows = [row for key in ("L", "M", "A_x", "A_t") for row in pair.get(key, [])]
        names = {symbol.name: symbol for symbol in system.declared}
        entries += [(text, system, names) for row in rows for text in row if "curve" not in pair]
    compare(
        f"Parse {len(entries)} entries of the sample pairs",
        lambda: [parse_expression(text, system) for text, system, _ in entries],
        lambda: [parse_expr(text, dict(names), AS_TYPED) for text, _, names in entries],
    )


def chain(size):
    q, p = ([f"{letter}{k}" for k in range(size)] for letter in "qp")
    text = " + ".join(f"{p[k]}^2/2 + exp({q[k - 1]} - {q[k]})" for k in range(size))

    def in_sympy():
        hamiltonian = parse_expr(text, transformations=AS_TYPED)
        return [hamiltonian.diff(name) for name in sp.symbols([*q, *p])]

    compare(
        f"Equations of a Toda chain of {size} from its H",
        lambda: system_from_dict({"coordinates": q, "momenta": p, "hamiltonian": text}),
        in_sympy,
    )


def change(name):
    file = read_file(SYSTEMS / f"{name}.toml")
    system, pair, size = file.system, file.pair, len(file.system.variables)
    matrix = sp.ones(size) + sp.diag(*range(1, size + 1)) / 2
    new = sp.symbols(f"w:{size}")

    def in_sympy():
        swaps = dict(zip(system.variables, matrix * sp.Matrix(new), strict=True))
        flow = matrix.inv() * sp.Matrix([equation.rhs for equation in system.equations])
        return [item.xreplace(swaps).expand() for item in (flow, pair.first, pair.second)]

    compare(
        f"Change variables in {file.system.name}"[:47],
        lambda: change_variables(system, matrix, new).forward(pair),
        in_sympy,
    )


TYPED = """
import json, sys, time, symlax
texts, times = sys.argv[1:], []
symlax.as_system(texts[0])
held = [f for n, m in sys.modules.items() if n.startswith("symlax") for f in vars(m).values()]
kept = [f for f in held if hasattr(f, "cache_clear") and hasattr(f, "cache_parameters")]
caches = {f for f in kept if f.cache_parameters()["maxsize"]}
for text in texts * 60:
    for cache in caches:
        cache.cache_clear()
    start = time.process_time()
    symlax.as_system(text)
    times.append(time.process_time() - start)
print(json.dumps(sum(min(times[k :: len(texts)]) for k in range(len(texts)))))
"""


def typed_systems():
    texts = [
        "u_t + 6 u u_x + u_xxx = 0",
        "i q_t + q_xx + 2|q|^2 q = 0",
        "L = u_t^2/2 - u_x^2/2 + cos(u)",
        "H = (px^2 + py^2)/2 + x^2 y + 2 y^3",
        "x' = σ (y - x); y' = x (ρ - z) - y; z' = x y - β z; σ = 10; ρ = 28; β = 8/3",
    ]
    runs = [[release.run(TYPED, *texts, release=old) for old in (False, True)] for _ in range(3)]
    now, then = (1000 * min(times) for times in zip(*runs, strict=True))
    print(f"Five typed systems: {now:.2f} ms, against {then:.2f} ms in 0.1.0, {now / then:.2f}")


def start_up(*arguments):
    def python(*words):
        return lambda: subprocess.run([sys.executable, *words], capture_output=True, check=True)

    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    title = f"symlax {arguments[0]}, beside `import sympy`"
    compare(title, python("-m", "symlax", *arguments), python("-c", "import sympy"), clock=children)


if __name__ == "__main__":
    matrix_entries()
    typed_systems()
    chain(10)
    chain(100)
    change("mechanics/garnier")
    change("mechanics/neumann")
    start_up("--help")
    start_up("verify", str(SYSTEMS / "field" / "kdv.toml"))
