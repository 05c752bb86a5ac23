"""The narrowest way to write a function of the fields and λ.

Hundreds of ways are weighed for one pair, so they are plain trees, and only the one that is
chosen becomes a sympy expression.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import sympy as sp
from flint import fmpq

from symlax.algebra import Element
from symlax.algebra.building import added, multiplied, raised
from symlax.algebra.element import Polynomial, coefficients_in
from symlax.algebra.linear import by_monomial
from symlax.ansatz.chart import Chart
from symlax.rounding.coefficients import Coefficient, Coefficients, Shape
from symlax.systems import lam

_ONE = fmpq(1)


def _digits(above: Any, below: Any = 1) -> int:
    return (len(str(above)) if abs(above) > 1 else 0) + (len(str(below)) + 1 if below > 1 else 0)


@lru_cache(maxsize=1 << 12)
def width(expression: sp.Expr) -> float:
    """About how many characters it takes, with three for each name."""
    if expression.is_Rational:
        return _digits(expression.p, expression.q)
    inner = sum(width(part) + 2 * part.is_Add for part in expression.args)
    return inner + (5 if expression.is_Function else len(expression.args) - 1 if inner else 3)


class _Factor:
    """A power of one generator, or of a sum. Its `width` is that within a product."""

    __slots__ = ("base", "power", "width")

    def __init__(self, base: sp.Expr | Written, power: int) -> None:
        self.base, self.power = base, power
        if isinstance(base, Written):
            self.width = base.width + 2 + (power != 1) * (_digits(power) + 1)
        else:
            self.width = width(raised(base, power))

    def expression(self) -> sp.Expr:
        base = self.base
        return raised(base.expression() if isinstance(base, Written) else base, self.power)


class _Term:
    __slots__ = ("factors", "number", "width")

    def __init__(self, number: fmpq, factors: list[_Factor]) -> None:
        self.number, self.factors = number, factors
        self.width: float = sum([factor.width for factor in factors]) + len(factors) - 1
        if number != 1 or not factors:
            self.width += _digits(number.p, number.q) + 1


class Written:
    """A sum of terms, with the `width` that its `expression` will have."""

    __slots__ = ("_expression", "terms", "width")

    def __init__(self, terms: list[_Term]) -> None:
        self.terms, self._expression = terms, None
        self.width: float = sum([term.width for term in terms]) + max(len(terms) - 1, 0)

    @classmethod
    def product(cls, number: fmpq, factors: list[_Factor]) -> Written:
        """As in sympy, a number times a sum is multiplied out."""
        if len(factors) == 1 and factors[0].power == 1 and isinstance(factors[0].base, Written):
            return cls([_Term(number * t.number, t.factors) for t in factors[0].base.terms])
        return cls([_Term(number, factors)])

    def __mul__(self, other: Written) -> Written:
        a, b = (
            part.terms[0] if len(part.terms) == 1 else _Term(_ONE, [_Factor(part, 1)])
            for part in (self, other)
        )
        return Written.product(a.number * b.number, a.factors + b.factors)

    def expression(self) -> sp.Expr:
        if self._expression is None:
            self._expression = added(
                multiplied(
                    [
                        sp.Rational(int(term.number.p), int(term.number.q)),
                        *map(_Factor.expression, term.factors),
                    ]
                )
                for term in self.terms
            )
        return self._expression


class Writer:
    """Tries an element as one fraction, and as a sum over functions of λ or over derivatives.

    The chart must gain no generator while it is in use.
    """

    def __init__(self, chart: Chart) -> None:
        self._chart, [self._lam] = chart, chart(lam).support()
        self._held = Coefficients(chart)
        self._state = {k for k, generator in enumerate(chart.generators) if not generator.constant}
        symbols = ((k, chart.generators[k].expression) for k in self._state)
        jets = ((k, chart.system.jet_of(symbol)) for k, symbol in symbols if symbol.is_Symbol)
        self._derivatives = {k for k, jet in jets if jet and (jet.x or jet.t)}
        self._best, self._letter = cache(self._find_best), cache(self._new_letter)
        self._factors, self._spelled = cache(self._find_factors), cache(self._spell)
        self._expanded, self._by_state = cache(self._expand), cache(self._split_by_state)
        self._shared, self._groupings = cache(self._find_shared), cache(self._find_groupings)

    def __call__(self, element: Element) -> Written:
        return self._best(self._held(element)) if element else Written([])

    def _find_best(self, value: Coefficient) -> Written:
        self._chart.meter(200 * value.shape.size)
        shape, best = value.shape, self._fraction(value)
        if len(shape.numbers) == 1:
            return best
        shared = self._shared(shape)
        if not shared.shape.is_one and shared.shape is not shape:
            product = self._fraction(shared) * self._best(value * shared**-1)
            best = product if product.width < best.width else best
            if self._lam not in shared.shape.element.denominator().support() or shape.size > 8:
                return best
        number = self._held.number(value.number)
        for parts in self._groupings(shape):
            # No form of a part is shorter than its names, each written once.
            least = sum([4 * len(part.shape.support) for part in parts]) - 1.0
            terms = []
            for part in parts:
                if least >= best.width:
                    break
                written = self._best(part * number)
                least += written.width + 1 - 4 * len(part.shape.support)
                terms += written.terms
            if least < best.width:
                best = Written(terms)
        return best

    def _fraction(self, value: Coefficient) -> Written:
        number, factors = self._spelled(value.shape)
        return Written.product(number * value.number, factors)

    def _spell(self, shape: Shape) -> tuple[fmpq, list[_Factor]]:
        """In factors, but with a² − b² whole."""
        chart, number, factors = self._chart, _ONE, []
        for part, sign in zip(chart.in_sines(shape.element), (1, -1), strict=True):
            own = self._polynomial(part)
            powers = dict(self._factors(own.shape))
            for a, b in combinations([f for f in powers if len(f.numbers) == 2], 2):
                left, right = a.element.parts()[0], b.element.parts()[0]
                if powers[a] == powers[b] != 0 and len(left + right) == len(left - right) == 1:
                    whole = self._polynomial(left * right).shape
                    powers[whole], powers[a], powers[b] = powers[a], 0, 0
            number *= own.number**sign
            for factor, power in powers.items():
                if len(factor.numbers) == 1:
                    factors.append(self._letter(factor.support[0], sign * power))
                elif power:
                    factors.append(_Factor(self._expanded(factor), sign * power))
        return number, factors

    def _new_letter(self, index: int, power: int) -> _Factor:
        return _Factor(self._chart.generators[index].expression, power)

    def _expand(self, polynomial: Shape) -> Written:
        return Written(
            [
                _Term(number, [self._letter(k, power) for k, power in powers.items()])
                for powers, number in self._chart.terms(polynomial.element.parts()[0])
            ]
        )

    def _polynomial(self, polynomial: Polynomial) -> Coefficient:
        return self._held(self._chart.polynomial(polynomial))

    def _find_factors(self, polynomial: Shape) -> list[tuple[Shape, int]]:
        factors = polynomial.element.parts()[0].factor()[1]
        return [(self._polynomial(factor).shape, int(power)) for factor, power in factors]

    def _split_by_state(self, polynomial: Shape) -> list[tuple[Polynomial, Coefficient]]:
        """Each product of fields, and what multiplies it."""
        return self._split(polynomial.element.parts()[0], self._state & set(polynomial.support))

    def _split(
        self, polynomial: Polynomial, held: set[int]
    ) -> list[tuple[Polynomial, Coefficient]]:
        context, slots = self._chart.context, [self._chart.slot(k) for k in sorted(held)]
        found = []
        for powers, part in by_monomial(polynomial, slots).items():
            monomial = context.constant(1)
            for slot, power in zip(slots, powers, strict=True):
                monomial = monomial * context.gen(slot) ** power if power else monomial
            found.append((monomial, self._polynomial(part)))
        return found

    def _find_shared(self, shape: Shape) -> Coefficient:
        """Its factor that holds no field."""
        if self._state.issuperset(shape.support):
            return self._held.number(_ONE)
        contents = []
        for part in shape.element.parts():
            split = self._by_state(self._polynomial(part).shape)
            common, *others = (own.element.parts()[0] for own in {c.shape: 0 for _, c in split})
            for other in others:
                common = common.gcd(other)
            contents.append(self._chart.polynomial(common / common.leading_coefficient()))
        return self._held(contents[0] / contents[1])

    def _find_groupings(self, shape: Shape) -> list[list[Coefficient]]:
        groupings = [self._by_derivatives(shape)]
        if self._lam in shape.support:
            groupings = [self._by_lam(shape), *groupings, self._by_poles(shape.element)]
        return [list(map(self._held, parts)) for parts in groupings if len(parts) > 1]

    def _gathered(self, terms: Iterable[tuple[object, Polynomial]], shape: Shape) -> list[Element]:
        """The sums of the terms with equal keys, each over the shape's denominator."""
        sums: dict[object, Polynomial] = {}
        for key, term in terms:
            sums[key] = sums[key] + term if key in sums else term
        below = shape.element.parts()[1]
        return [self._chart.fraction(above, below) for above in sums.values()]

    def _by_derivatives(self, shape: Shape) -> list[Element]:
        """Its terms, gathered where the derivatives have like coefficients."""
        chart, (above, below) = self._chart, shape.element.parts()
        held = self._derivatives.intersection(shape.support).difference(chart.support(below))
        if not held or len(split := self._split(above, held)) == 1:
            return []

        def likeness(part: Coefficient) -> frozenset[tuple[Shape, int]]:
            """What it shares with its multiples by a number."""
            return frozenset(f for f in self._factors(part.shape) if f[0].support != [0])

        terms = [monomial * part.element.parts()[0] for monomial, part in split]
        keys: list[object] = [likeness(part) for _, part in split]
        keys = keys if len(set(keys)) > 1 else list(range(len(keys)))
        return self._gathered(zip(keys, terms, strict=True), shape)

    def _by_lam(self, shape: Shape) -> list[Element]:
        """Its terms, gathered where their coefficients are the same function of λ."""
        split = self._by_state(self._held(shape.element.numerator()).shape)
        terms = (
            (
                frozenset(f for f in self._factors(part.shape) if self._lam in f[0].support),
                monomial * part.element.parts()[0],
            )
            for monomial, part in split
        )
        return self._gathered(terms, shape)

    def _by_poles(self, element: Element) -> list[Element]:
        """Partial fractions in λ."""
        chart, parts = self._chart, []
        slot = chart.slot(self._lam)
        for shape, order in self._factors(self._held(element.denominator()).shape):
            factor = shape.element
            line = factor.coefficients_in(self._lam)
            root = (-line[0] / line[1]).rational() if len(line) == 2 else None
            for power in range(order if root is not None else 0, 0, -1):
                above, below = (p.subs({slot: root}) for p in (element * factor**power).parts())
                parts.append(chart.fraction(above, below * factor.parts()[0] ** power))
                element -= parts[-1]
        if self._lam in element.denominator().support():
            return [*filter(None, parts), element]
        (above, below), own = element.parts(), chart.context.gen(slot)
        powers = enumerate(coefficients_in(above, slot))
        parts += [chart.fraction(part * own**k, below) for k, part in powers]
        return list(filter(None, parts))
