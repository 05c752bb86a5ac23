"""Isomonodromic pairs in which one variable of a second-order ODE is an apparent singularity.

The ansatz is ψ_λλ = V ψ and ψ_t = B ψ_λ − B_λ ψ/2, with ε = λ − y and

    V = (U(λ, t) + h − P(y) p/ε) / P(λ, t) + 3/(4ε²),        B = P(λ, t)/ε + v(λ, t).

Its pole at λ = y leaves no monodromy if h = P p² − P' p − U(y), and then y' = 2 P p − P' − v. The
equation y'' = a y'² + b y' + c gives P up to a factor κ(t), and U. What is left, κ and the
quadratic v, follows exactly from V_t = B V_λ + 2 B_λ V − B_λλλ/2, or there is no such pair.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

import sympy as sp

from symlax.algebra import Derivation, Element, UnsupportedError
from symlax.algebra.element import coefficients_in
from symlax.algebra.linear import by_monomial
from symlax.algebra.spelling import spell_constant
from symlax.errors import LimitError
from symlax.runner import Deadline
from symlax.solving.guided_field import horner
from symlax.systems import Pair, System, lam
from symlax.systems.calculus import SystemRing

#: A term of a partial fraction: c·(λ − place)**power.
Part = tuple[Element, Element, int]

# The highest derivative of v that elimination can meet.
_MOST_DERIVATIVES = 6
# A pair with no pole at λ = y is preferred until it is this many times as long.
_LONGER = 1.3


class _NoPairError(Exception):
    """The equation is not of this form in this variable."""


class _Scalar(NamedTuple):
    """P, v and U as functions of λ and t."""

    P: Element
    v: Element
    U: Element


def apparent_pairs(system: System) -> Iterator[Pair]:
    """The pairs for each function of the state that can be y, the best to read first."""
    with suppress(UnsupportedError, LimitError):
        ansatz = _Ansatz(system)
        for y, acceleration in ansatz.second_order_forms():
            with suppress(_NoPairError, ZeroDivisionError):
                yield from ansatz.pairs(y, acceleration)


class _Ansatz:
    def __init__(self, system: System) -> None:
        self._ring = ring = SystemRing(system)
        flows = [ring(equation.rhs) for equation in system.equations]
        variables = [ring(variable) for variable in system.variables]
        jets = ring.free_jets([*variables, *flows])
        jets.sort(key=lambda jet: system.variables.index(jet.variable))
        self._freedom = len(jets)
        #: The generators that hold the state, in the order of the variables.
        self._state = list(
            dict.fromkeys(
                k for jet in jets for k in sorted(ring.descendants([_index(ring(jet.symbol))]))
            )
        )
        self._lam, self._y, self._p, self._speed = map(ring, (lam, *map(sp.Dummy, "ypw")))
        #: The coefficients of v, each with its derivatives, and then κ.
        self._jets = [[ring(sp.Dummy("v")) for _ in range(_MOST_DERIVATIVES)] for _ in range(3)]
        self._jets.append([ring(sp.Dummy("k"))])
        self._d_lam = Derivation.partial(ring, lam)

    def second_order_forms(self) -> Iterator[tuple[Element, Element]]:
        """Each y, with y'' in terms of λ for y, and of y'."""
        ring = self._ring
        for own, other in permutations(self._state if self._freedom == 2 else [], 2):
            if ring.generators[own].relation:
                continue
            for power in (1, 2):
                y = ring.generator(own) ** power
                speed = ring.d_t(y)
                line = self._powers(speed - self._speed, other)[0]
                if len(line) != 2:
                    break
                moved = self._at(ring.d_t(speed), other, -line[0] / line[1])
                above, below = self._powers(moved, own)
                if power == 2 and any([*above[1::2], *below[1::2]]):
                    break
                found = horner(above[::power], self._lam) / horner(below[::power], self._lam)
                if found.free_of(set(self._state)):
                    yield y, found

    def pairs(self, y: Element, acceleration: Element) -> list[Pair]:
        ring, own, speed = self._ring, _index(self._lam), _index(self._speed)
        above, below = self._powers(acceleration, speed)
        if len(above) > 3 or len(below) > 1:
            raise _NoPairError
        c, b, a = (part / below[0] for part in [*above, ring.zero, ring.zero][:3])
        shape, zeros = ring.one, self._partial_fractions(2 * a)
        for residue, place, power in zeros:
            order = residue.rational()
            if power != -1 or order is None or order not in (1, 2, 3, 4):
                raise _NoPairError
            shape *= (self._lam - place) ** int(order.p)
        degree = len(self._powers(shape, own)[0]) - 1
        if degree == 4:
            # λ = ∞ is a regular point. In 1/(y − place) it is a singular one.
            place, new, w = zeros[0][1], self._lam, self._speed
            old = self._at(acceleration, own, place + 1 / new)
            old = self._at(old, speed, ring.d_t(place) - w / new**2) - ring.d_t(ring.d_t(place))
            return self.pairs(1 / (y - place), 2 * w * w / new - new**2 * old)
        growth = b - ring.d_t(shape) / shape
        if degree > 4 or not growth.free_of({own}):
            raise _NoPairError
        return self._written(y, self._solved(shape, growth, c))

    def _solved(self, shape: Element, growth: Element, force: Element) -> _Scalar:
        """The terms in p² do not hold U, and are short, so they are solved first."""
        ring, d = self._ring, self._d_lam
        rates = {jets[k]: rate for jets in self._jets for k, rate in enumerate(jets[1:])}
        rates[self._jets[3][0]] = growth * self._jets[3][0]
        d_t, values = self._flow(rates), [jets[0] for jets in self._jets]
        monomials = {_index(e) for e in (self._lam, self._y, self._p)}
        for is_whole in (False, True):
            while True:
                scalar = _Scalar(values[3] * shape, horner(values[:3], self._lam), ring.zero)
                logarithms: list[Element] = []
                if is_whole:
                    big, v, _ = scalar
                    w = d(big) + v
                    slope = force / (2 * big) + d_t(w / (2 * big)) - d(w * w / (4 * big))
                    potential, logarithms = self._integral(slope + d(d(d(big) + 3 * v)) / 4)
                    scalar = scalar._replace(U=potential)
                residual = self._residual(scalar, rates)
                if not is_whole:
                    by_p = Derivation.partial(ring, ring.to_sympy(self._p))
                    residual = by_p(by_p(residual))
                parts = by_monomial(residual.parts()[0], [ring.slot(k) for k in monomials])
                equations = [*logarithms, *map(ring.polynomial, parts.values())]
                if not equations:
                    break
                jets, value = self._one_unknown(equations)
                values = [self._with(e, jets, value, d_t) for e in values]
                if Deadline.has_passed():
                    raise _NoPairError
        for jets in self._jets:
            spare = ring.number(int(jets is self._jets[3]))
            scalar = _Scalar(*(self._with(e, jets, spare, d_t) for e in scalar))
        return scalar

    def _flow(self, rates: dict[Element, Element]) -> Derivation:
        """d/dt, with these rates for the ansatz's own symbols."""
        ring = self._ring
        named = {ring.to_sympy(symbol): rate for symbol, rate in rates.items()}
        return Derivation(ring, lambda s: named[s] if s in named else ring.d_t(ring(s)))

    def _here(self, function: Element) -> Element:
        return self._at(function, _index(self._lam), self._y)

    def _motion(self, scalar: _Scalar) -> dict[Element, Element]:
        """y' and p'."""
        (big, v, potential), p, d = scalar, self._p, self._d_lam
        force = d(potential) - d(big) * p * p + d(d(big) + v) * p - d(d(d(big) + 3 * v)) / 4
        return {self._y: self._here(2 * big * p - d(big) - v), p: self._here(force)}

    def _coefficients(self, scalar: _Scalar) -> tuple[Element, Element]:
        """V and B."""
        (big, v, potential), p, gap = scalar, self._p, self._lam - self._y
        energy = self._here(big * p * p - self._d_lam(big) * p - potential)
        whole = (potential + energy - self._here(big) * p / gap) / big + 3 / (4 * gap * gap)
        return whole, big / gap + v

    def _residual(self, scalar: _Scalar, rates: dict[Element, Element]) -> Element:
        (whole, b), d = self._coefficients(scalar), self._d_lam
        d_t = self._flow(rates | self._motion(scalar))
        return d_t(whole) - b * d(whole) - 2 * d(b) * whole + d(d(d(b))) / 2

    def _one_unknown(self, equations: list[Element]) -> tuple[list[Element], Element]:
        """An unknown that the shortest equation gives with no integration, and its value."""
        ring = self._ring
        unknowns = {_index(jet) for jets in self._jets for jet in jets}
        for equation in sorted(equations, key=Element.size):
            factors = [ring.polynomial(f) for f, _ in equation.parts()[0].factor()[1]]
            factors = [f for f in factors if not f.free_of(unknowns) and f != self._jets[3][0]]
            if not factors:
                break
            for jets in self._jets if len(factors) == 1 else ():
                line = self._powers(factors[0], _index(jets[0]))[0]
                if len(line) == 2 and factors[0].free_of(set(map(_index, jets[1:]))):
                    return jets, -line[0] / line[1]
        raise _NoPairError

    def _with(
        self, element: Element, jets: list[Element], value: Element, d_t: Derivation
    ) -> Element:
        """The element with a value for one unknown function."""
        for order, jet in enumerate(jets):
            if element.free_of(set(map(_index, jets[order:]))):
                break
            value = d_t(value) if order else value
            element = self._at(element, _index(jet), value)
        return element

    def _powers(self, element: Element, index: int) -> list[list[Element]]:
        """The numerator and the denominator, by powers of one generator."""
        ring = self._ring
        return [
            [ring.polynomial(c) for c in coefficients_in(part, ring.slot(index))] or [ring.zero]
            for part in element.parts()
        ]

    def _at(self, element: Element, index: int, value: Element) -> Element:
        above, below = self._powers(element, index)
        return horner(above, value) / horner(below, value)

    def _partial_fractions(self, function: Element) -> list[Part]:
        """In λ, the highest powers first."""
        ring, own, parts = self._ring, _index(self._lam), []
        for factor, count in function.parts()[1].factor()[1]:
            line = self._powers(ring.polynomial(factor), own)[0]
            if len(line) > 2:
                raise _NoPairError
            for order in range(count, 0, -1) if len(line) == 2 else ():
                place = -line[0] / line[1]
                pole = (self._lam - place) ** order
                parts.append((self._at(function * pole, own, place), place, -order))
                function -= parts[-1][0] / pole
        above, [below] = self._powers(function, own)
        parts = [(c / below, ring.zero, k) for k, c in enumerate(above)][::-1] + parts
        return [part for part in parts if part[0]]

    def _integral(self, slope: Element) -> tuple[Element, list[Element]]:
        """Its rational part, and the coefficients of its logarithms."""
        parts = self._partial_fractions(slope)
        terms = [c * (self._lam - s) ** (k + 1) / (k + 1) for c, s, k in parts if k != -1]
        return self._ring.total(terms), [c for c, _, k in parts if k == -1]

    def _written(self, y: Element, scalar: _Scalar) -> list[Pair]:
        """As a matrix with no pole at λ = y, and as the scalar equation itself."""
        ring, d, p, gap = self._ring, self._d_lam, self._p, self._lam - self._y
        (big, v, potential), (whole, b) = scalar, self._coefficients(scalar)
        own, motion = _index(self._lam), self._motion(scalar)
        momentum = (ring.d_t(y) + self._at(d(big) + v, own, y)) / self._at(2 * big, own, y)

        def factored(element: Element) -> sp.Expr:
            plain = ring.to_sympy(element := self._at(element, _index(self._y), y))
            waves = [plain.rewrite(sp.exp).expand()] if plain.has(sp.I) else []
            return _shortest(plain, spell_constant(ring, element), *waves)

        def number(element: Element) -> sp.Expr:
            """A function of y, p and t, multiplied out or by powers of p."""
            above, [below] = self._powers(element, _index(p))
            by_powers = sp.Add(*(factored(c / below) * short**k for k, c in enumerate(above)))
            at_once = self._at(self._at(element, _index(p), momentum), _index(self._y), y)
            return _shortest(ring.to_sympy(at_once), by_powers)

        def entry(function: Element) -> sp.Expr:
            """By its poles in λ. The simple ones may share a fraction."""
            parts = self._partial_fractions(function)
            terms = [(k, number(c) * (lam - factored(s)) ** k) for c, s, k in parts]
            forms = [sp.Add(*(term for _, term in terms))]
            if function.free_of({_index(p)}):
                simple = ring.total(c / (self._lam - s) for c, s, k in parts if k == -1)
                higher = (term for k, term in terms if k != -1)
                forms += [factored(function), sp.Add(factored(simple), *higher)]
            return _shortest(*forms)

        def here(function: sp.Expr) -> sp.Expr:
            return function.xreplace({lam: factored(y)})

        short = factored(momentum)
        if y == ring.generator(_index(y)):
            with suppress(_NoPairError):
                short = _shortest(short, here(entry(self._at(momentum, _index(y), self._lam))))
        corner = (whole - 3 / (4 * gap * gap) + p / gap - p * p) / gap
        diagonal = b * (p - 1 / (2 * gap)) - d(b) / 2 - motion[self._y] / (2 * gap)
        lower = b * corner + (d(diagonal) - motion[p]) / gap
        regular = _pair(*map(entry, (p, gap, corner, diagonal, b * gap, lower)))

        # h takes up any constant in U, so U/P can lose one of its poles.
        poles = {s for _, s, k in self._partial_fractions(1 / big) if k < 0}
        parts = self._partial_fractions(potential)
        levels = [
            ring.total(c * (pole - s) ** k for c, s, k in parts if s != pole or k == 0)
            for pole in sorted(poles, key=repr)
        ]
        fixed = _shortest(*(entry((potential - level) / big) for level in [ring.zero, *levels]))
        moving = short * (short - here(entry(d(big) / big)) - 1 / entry(gap)) - here(fixed)
        singular = fixed + 3 / (4 * entry(gap) ** 2) + factored(self._here(big) / big) * moving
        partner = entry(-d(b) / 2), entry(b), entry(b) * singular - entry(d(d(b)) / 2)
        companion = _pair(sp.S.Zero, sp.S.One, singular, *partner)
        is_short = len(str(regular.first)) < _LONGER * len(str(companion.first))
        return [regular, companion] if is_short else [companion, regular]


def _index(symbol: Element) -> int:
    return symbol.support()[0]


def _shortest(*forms: sp.Expr) -> sp.Expr:
    return min(forms, key=lambda form: len(str(form)))


def _pair(*entries: sp.Expr) -> Pair:
    """From the diagonal, upper and lower entries of two traceless matrices."""
    first, second = (
        sp.ImmutableMatrix([[a, b], [c, -a]]) for a, b, c in (entries[:3], entries[3:])
    )
    return Pair(first, second)
