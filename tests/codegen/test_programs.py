import numpy as np
import pytest
import sympy as sp

from symlax.codegen.printer import print_formulas
from symlax.codegen.program import Program

DEVICES = [None, "cpu"]
NAMES = ["sin", "cos", "tan", "exp", "log", "sinh", "cosh", "tanh"]


def run(source, state, rows, width=4, device=None, weights=()):
    if device:
        pytest.importorskip("torch")
    program, count = Program(source, ("symlax.codegen.tangents",), width, device), len(state[0])
    given, out = program.allocate(len(state), count), program.allocate(rows, count)
    given[:, :count] = state
    program.run(given, out, np.zeros(1), np.array(weights, float))
    return out[:, :count]


@pytest.mark.parametrize("width", [2, 16])
def test_vector_functions_match_the_c_library(width):
    source = "def program(m, x, out, _):\n"
    source += "".join(f"    out[{i}] = m.{name}(x[0])\n" for i, name in enumerate(NAMES))
    sizes = np.geomspace(1e-12, 700, 2000)
    x = np.concatenate([sizes, -sizes, [0, 1e5, -1e5, np.nan]])
    with np.errstate(all="ignore"):
        for name, values in zip(NAMES, run(source, [x], len(NAMES), width), strict=True):
            relative, absolute = {"sin": (0, 5e-16), "cos": (0, 5e-16), "tan": (1e-11, 1e-15)}.get(
                name, (1e-15, 0)
            )
            np.testing.assert_allclose(values, getattr(np, name)(x), relative, absolute, True, name)


@pytest.mark.parametrize("device", DEVICES)
def test_tangents_match_symbolic_derivatives(device):
    x, y = sp.symbols("x y", real=True)
    functions = [getattr(sp, name) for name in [*NAMES, "asin", "acos", "atan", "asinh", "atanh"]]
    expressions = [function(x * y) for function in functions]
    expressions += [sp.acosh(1 + x), sp.Abs(x - y), x**y, 2**y, sp.cbrt(x), sp.atan2(y, x)]
    expressions += [(x + y) ** sp.Rational(-3, 2), x**3 / y - 1 / x, sp.Integer(2)]
    source = print_formulas(expressions, [x, y]).source + (
        "from symlax.codegen.tangents import push_forward\n"
        "def program(m, x, out, _):\n"
        "    _, [image] = push_forward(formulas, m, [x[0], x[1]], [[1.0, x[2]]])\n"
        "    for i, slope in enumerate(image): out[i] = slope\n"
    )
    found = run(source, [[0.3], [0.8], [-2.0]], len(expressions), device=device)[:, 0]
    expected = [float((e.diff(x) - 2 * e.diff(y)).subs({x: 0.3, y: 0.8})) for e in expressions]
    np.testing.assert_allclose(found, expected, rtol=1e-13)


@pytest.mark.parametrize("device", DEVICES)
def test_tangents_pass_through_layers_and_loops(device):
    source = """
from symlax.codegen.tangents import push_forward
def network(m, x):
    def member(i, total):
        sums = m.matmul(i * 44, 11, m.stack(x))
        [hidden] = m.each(lambda z, b: [m.tanh(z + b)], sums, m.weights(i * 44 + 22, 11))
        return [total[0] + m.unstack(m.matmul(i * 44 + 33, 1, hidden))[0]]
    return m.repeat(2, member, [0.0])
def program(m, x, out, _):
    axes = [[1.0, 0.0], [0.0, 1.0]]
    [out[0]], [[out[1]], [out[2]]] = push_forward(network, m, [x[0], x[1]], axes)
"""
    generator = np.random.default_rng(0)
    weights, x = generator.standard_normal((2, 44)), generator.standard_normal((2, 5))
    expected = 0
    for member in weights:
        inner, bias, outer = member[:22].reshape(11, 2), member[22:33, None], member[33:]
        hidden = np.tanh(inner @ x + bias)
        expected += np.vstack([outer @ hidden, (inner.T * outer) @ (1 - hidden**2)])
    found = run(source, x, 3, device=device, weights=weights.ravel())
    np.testing.assert_allclose(found, expected, atol=1e-13)


@pytest.mark.parametrize("device", DEVICES)
def test_a_loop_runs_until_its_slowest_member_is_done(device):
    source = """
def program(m, x, out, _):
    def halve(c):
        return [m.where(c[0] > 1.0, c[0] * 0.5, c[0]), c[1] + m.where(c[0] > 1.0, 1.0, 0.0)]
    out[0] = m.repeat_while(lambda c: c[0] > 1.0, halve, [x[0], 0.0])[1]
"""
    assert run(source, [[1, 2, 1024, 3, 8]], 1, device=device).tolist() == [[0, 1, 10, 2, 3]]
