import pickle

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symlax.codegen import generate
from symlax.errors import InputError

x, y = sp.symbols("x y")
FUNCTIONS = [
    sp.sin, sp.cos, sp.tan, sp.cot, sp.sec, sp.csc, sp.sinh, sp.cosh, sp.tanh, sp.coth, sp.sech,
    sp.csch, sp.asin, sp.acos, sp.atan, sp.asinh, sp.atanh, sp.exp, sp.log, sp.sqrt, sp.Abs,
    sp.sign, sp.conjugate, sp.re, sp.im,
]  # fmt: skip
EXPRESSIONS = [
    *(function(x * y) for function in FUNCTIONS),
    sp.acosh(1 + x),
    x**y,
    x ** sp.Rational(-2, 3),
    (x + y) ** sp.Rational(-3, 2),
    -((x - y) ** 3) / (3 * x * (1 + y) ** 2),
    -x / y + 2**x - sp.pi * sp.sqrt(2),
    sp.Integer(7),
    sum(k * x**k * y for k in range(1, 30)),
]
REAL = np.array([[0.3, 0.8], [0.9, 0.45]])
COMPLEX = np.array([[0.3 + 0.2j, 0.8 - 0.5j], [-0.9 + 0.1j, 0.45j], [-0.5, 1.25]])


def by_sympy(expressions, points):
    def value(expression, point):
        exact = [sp.Rational(z.real) + sp.I * sp.Rational(z.imag) for z in map(complex, point)]
        return complex(expression.xreplace(dict(zip((x, y), exact, strict=True))).evalf(20))

    return np.array([[value(e, point) for e in expressions] for point in points])


@pytest.mark.parametrize("points", [REAL, COMPLEX], ids=["real", "complex"])
def test_numba_and_torch_agree_with_sympy(points):
    torch = pytest.importorskip("torch")
    generated, expected = generate(EXPRESSIONS, [x, y]), by_sympy(EXPRESSIONS, points)
    for values in (generated(points), generated.torch(torch.tensor(points)).numpy()):
        assert values.dtype == points.dtype
        np.testing.assert_allclose(values, expected, rtol=1e-13, atol=1e-15)


def _combine(parts):
    two = st.tuples(parts, parts)
    return st.one_of(
        two.map(lambda p: p[0] + p[1]),
        two.map(lambda p: p[0] - p[1]),
        two.map(lambda p: p[0] * p[1]),
        two.map(lambda p: p[0] / (3 + p[1] ** 2)),
        st.tuples(parts, st.sampled_from([-2, -1, 2, 3])).map(lambda p: (p[0] ** 2 + 1) ** p[1]),
        parts.map(sp.sin),
    )


@settings(max_examples=40)
@given(st.recursive(st.sampled_from([x, y, -x, sp.Rational(-2, 3), sp.I / 2]), _combine))
def test_printed_code_keeps_the_order_of_operations(expression):
    pytest.importorskip("torch")
    values = generate([expression], [x, y]).torch(REAL).numpy()
    np.testing.assert_allclose(values, by_sympy([expression], REAL), rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("points", [REAL, COMPLEX[:2]], ids=["real", "complex"])
def test_torch_gradients_pass_gradcheck(points):
    torch = pytest.importorskip("torch")
    matrix = sp.Matrix([[1, sp.sin(x) * y], [sp.exp(sp.I * x) / y, sp.sqrt(1 + x**2)]])
    tensor = torch.tensor(points, requires_grad=True)
    assert torch.autograd.gradcheck(generate(matrix, [x, y]).torch, tensor)
    assert torch.autograd.gradgradcheck(generate(matrix, [x, y]).torch, tensor)


def test_matrices_keep_their_shape_over_any_batch_and_constants_broadcast():
    generated = pickle.loads(pickle.dumps(generate(sp.Matrix([[1, x], [x * y, 0]]), [x, y])))
    points = np.arange(24).reshape(3, 4, 2)[:, ::2]
    values = generated(points)
    assert values.shape == (3, 2, 2, 2)
    assert values[2, 1].tolist() == [[1, 20], [420, 0]]
    assert generated([2, 3]).shape == (2, 2)
    assert generated(np.zeros((0, 2))).shape == (0, 2, 2)


def test_fields_and_their_derivatives_can_be_inputs():
    u = sp.Function("u")(x, y)
    assert generate(u * u.diff(x) + u.diff(x, 2), [u, u.diff(x), u.diff(x, 2)])([2, 3, 4]) == 10


def test_thousands_of_terms_do_not_overflow_the_stack():
    pytest.importorskip("torch")
    terms = [x**i * y**j for i in range(64) for j in range(64)]
    value = generate(sp.Add(*terms), [x, y]).torch(np.array([0.5, 0.5]))
    assert float(value) == pytest.approx(4)


def test_a_name_is_never_run():
    name = sp.Symbol("a\nraise SystemExit  # {0} '''")
    assert generate(2 * name, [name])([4]) == 8


@pytest.mark.parametrize(
    ("expression", "inputs", "message"),
    [
        (x + y, [x], "hold y"),
        (x, [x, x], "twice"),
        (sp.gamma(x), [x], "gamma"),
        ("x + 1", [x], "sympy expressions"),
        (sp.Integer(10) ** 400 * x, [x], "too large"),
    ],
)
def test_bad_input_is_named(expression, inputs, message):
    with pytest.raises(InputError, match=message):
        generate(expression, inputs)


def test_points_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="last axis"):
        generate(x * y, [x, y])([1, 2, 3])
