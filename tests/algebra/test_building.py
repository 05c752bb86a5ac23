import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from symlax.algebra.building import added, multiplied, raised

x, y = sp.symbols("x y")
PARTS = [
    *sp.sympify([0, 1, -1, "2/3", "I", "sqrt(2)", "sqrt(6)", "1 + I", "pi"]),
    *(x, y, x**2, 1 / x, sp.sqrt(x), -x * y, sp.I * y, x + 1, x - y, 1 / (x + 1), 2 * x * (x + y)),
    *(sp.sin(x), sp.cos(x) ** 2, sp.exp(x), sp.exp(-x), sp.exp(sp.I * y), sp.log(x)),
]
products = st.lists(st.sampled_from(PARTS), max_size=4)


@settings(max_examples=150)
@given(st.lists(products, max_size=4))
def test_products_and_sums_are_those_of_sympy(terms):
    expected = [sp.Mul(*factors) for factors in terms]
    assert list(map(multiplied, terms)) == expected
    assert added(expected) == sp.Add(*expected)


def test_powers_are_those_of_sympy():
    for base in PARTS[1:]:
        for exponent in range(-2, 3):
            assert raised(base, exponent) == base**exponent
