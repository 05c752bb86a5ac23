"""Derivatives of fractions whose denominators are too long to square."""

import pytest
import sympy as sp

from symlax.algebra import Derivation, Ring

x, y, z = sp.symbols("x y z")
POLES = (x - y) ** 2 * (y - z) ** 3 * (x + 2 * z + 1) ** 2


@pytest.mark.parametrize(
    "function",
    [
        (x**3 + y) / POLES,
        sp.sqrt(1 + x * y) / POLES + z,
        sp.log(x + y) * sp.exp(z) / (POLES * (1 + sp.exp(z))),
        1 / POLES.subs(x, 3),
    ],
)
@pytest.mark.parametrize("field", [(1, 0, 0), (y / (x - z), sp.sqrt(2) * x, 1 / (y + 5))])
def test_they_agree_with_sympy(function, field):
    ring, rates = Ring(), dict(zip((x, y, z), map(sp.sympify, field), strict=True))
    value = ring(function)
    assert len(value.parts()[1]) > 12
    expected = sum(rate * function.diff(symbol) for symbol, rate in rates.items())
    assert Derivation(ring, lambda symbol: ring(rates[symbol]))(value) == ring(expected)
