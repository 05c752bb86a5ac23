"""The zeros of polynomials in some constants, as pieces on which they are solved for.

Every step keeps all zeros. Where an equation cannot be used it is dropped, and a piece grows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import comb
from typing import NamedTuple

import sympy as sp
from flint import fmpq

from symlax.algebra.costly import factor as factored
from symlax.algebra.costly import resultant
from symlax.algebra.element import Polynomial, coefficients_in
from symlax.algebra.groebner import basis_of, polynomial_variables, remainder
from symlax.algebra.ring import Ring

_LARGEST = 4000  # terms of an equation that is still used
_LONGEST_KEPT = 60  # terms of one that is still named in a piece
_FOR_A_BASIS, _FOR_RESULTANTS = 8, 4  # equations, the shortest ones
_LARGEST_RESULTANT = 400  # terms that it could have
_ROUNDS = 5
_LIMITS = (40, 150, 500)  # rules, terms and bits of a basis: flint cannot be interrupted


class Locus(NamedTuple):
    """Some constants have `values` in the rest. There `relations` vanish and no `nonzero` does."""

    values: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()
    relations: tuple[sp.Expr, ...] = ()
    nonzero: tuple[sp.Expr, ...] = ()

    def on(self, expression: sp.Expr) -> sp.Expr:
        """Its value here, in lowest terms. Raises `ZeroDivisionError` if it has none."""
        return _lowest(expression.xreplace(dict(self.values)))

    def lies_in(self, other: Locus) -> bool:
        """Whether it does, but for points at which the other's values have poles."""
        try:
            gaps = [self.on(s - value) for s, value in other.values]
            gaps += [self.on(r) for r in other.relations if r not in self.relations]
        except ZeroDivisionError:
            return False
        return all(gap == 0 or self._divides(gap) for gap in gaps)

    def _divides(self, gap: sp.Expr) -> bool:
        return any(not sp.denom(_lowest(sp.numer(gap) / r)).free_symbols for r in self.relations)

    def with_values(self, values: Mapping[sp.Symbol, sp.Expr]) -> Locus | None:
        """Without its relations. None if one of `nonzero` vanishes there."""
        inner = Locus(tuple(values.items()))
        nonzero = [sp.numer(inner.on(n)) for n in self.nonzero]
        if 0 in nonzero:
            return None
        joint = {s: _neat(inner.on(v)) for s, v in [*self.values, *values.items()]}
        kept = dict.fromkeys(n for n in nonzero if n.free_symbols)
        return Locus(tuple(sorted(joint.items(), key=str)), (), tuple(kept))

    def without(self, polynomials: Iterable[sp.Expr]) -> Locus:
        return self._replace(nonzero=(*self.nonzero, *polynomials))


def _lowest(expression: sp.Expr) -> sp.Expr:
    if expression.has(sp.zoo, sp.nan):
        raise ZeroDivisionError
    if expression.is_Atom:
        return expression
    ring = Ring(assume_signs=False)
    value = ring(expression)
    return ring.to_sympy(value.numerator()) / ring.to_sympy(value.denominator())


def _neat(value: sp.Expr) -> sp.Expr:
    return sp.factor(value) if sp.denom(value).free_symbols else sp.expand(value)


def pieces(
    locus: Locus,
    polynomials: Sequence[sp.Expr],
    symbols: Sequence[sp.Symbol],
    meter: Callable[[int], object],
) -> list[Locus]:
    """Loci that hold every point of `locus` at which the polynomials vanish.

    The polynomials are in the symbols that it leaves free, and later symbols are solved for first.
    Where nothing can be solved, a piece has no more values than the locus.
    """
    solver = _Solver([s for s in symbols if s not in dict(locus.values)], meter)
    stated = [p for p in (*polynomials, *locus.relations) if p != 0]
    if any(not p.free_symbols and _lowest(p) != 0 for p in stated):
        return []
    equations = [p for p in map(solver.norm, stated) if p is not None]
    if not equations:
        return [locus._replace(relations=tuple(stated))]
    nonzero = [p for p in map(solver.exactly, locus.nonzero) if p is not None]
    found: list[Locus] = []
    for steps, left, apart in solver.solve(equations, _factors(*nonzero)):
        left, apart = ([p for p in own if len(p) <= _LONGEST_KEPT] for own in (left, apart))
        piece: Locus | None = locus
        for slot, above, below in steps:
            meter(20_000 * (len(above) + len(below)))
            value = solver.to_sympy(above) / solver.to_sympy(below)
            piece = piece and piece.without([solver.to_sympy(below)])
            piece = piece and piece.with_values({solver.symbols[slot]: value})
        if piece is not None:
            piece = piece._replace(nonzero=tuple(map(solver.to_sympy, apart)) + piece.nonzero)
            found += _with_roots(piece, list(map(solver.to_sympy, left)), symbols, meter)
    return [p._replace(nonzero=tuple(dict.fromkeys(p.nonzero))) for p in found]


def _with_roots(
    locus: Locus,
    relations: list[sp.Expr],
    symbols: Sequence[sp.Symbol],
    meter: Callable[[int], object],
) -> list[Locus]:
    """A quadratic is solved if that needs only the root of a number."""
    for relation in relations:
        for symbol in reversed(symbols):
            terms = sp.Poly(relation, symbol).all_coeffs()
            if len(terms) != 3 or terms[0].free_symbols:
                continue
            number, factors = sp.factor_list(terms[1] ** 2 - 4 * terms[0] * terms[2])
            if any(power % 2 for _, power in factors):
                continue
            root = sp.sqrt(number) * sp.Mul(*(f ** (power // 2) for f, power in factors))
            found = []
            for sign in (1, -1):
                value = sp.expand((sign * root - terms[1]) / (2 * terms[0]))
                if (piece := locus.with_values({symbol: value})) is not None:
                    rest = [sp.numer(piece.on(r)) for r in relations]
                    found += pieces(piece, rest, symbols, meter)
            return found
    return [locus._replace(relations=tuple(relations))]


Step = tuple[int, Polynomial, Polynomial]
Solution = tuple[list[Step], list[Polynomial], list[Polynomial]]


class _Solver:
    """Over the rationals: eliminate what is linear, factor, and only then take a Gröbner basis."""

    def __init__(self, symbols: list[sp.Symbol], meter: Callable[[int], object]) -> None:
        self.symbols, self.meter = symbols, meter
        self.context = polynomial_variables(max(len(symbols), 1))

    def exactly(self, expression: sp.Expr) -> Polynomial | None:
        """None unless it is a polynomial in the symbols, with rational coefficients."""
        if expression.is_Rational:
            return self.context.constant(fmpq(expression.p, expression.q))
        if expression.is_Symbol:
            is_known = expression in self.symbols
            return self.context.gen(self.symbols.index(expression)) if is_known else None
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
            base = self.exactly(expression.base)
            return None if base is None else base ** int(expression.exp)
        if not (expression.is_Add or expression.is_Mul):
            return None
        total = self.context.constant(int(expression.is_Mul))
        for part in map(self.exactly, expression.args):
            if part is None:
                return None
            total = total * part if expression.is_Mul else total + part
        return total

    def norm(self, expression: sp.Expr) -> Polynomial | None:
        """Times its conjugates, if it holds algebraic numbers."""
        if (plain := self.exactly(expression)) is not None:
            return plain
        ring = Ring(assume_signs=False)
        above = ring(expression).parts()[0]
        if not above:
            return self.context.constant(0)
        return self.exactly(ring.to_sympy(ring.polynomial(ring.rationalise(above)[1])))

    def to_sympy(self, polynomial: Polynomial) -> sp.Expr:
        return sp.Add(
            *(
                sp.Mul(sp.Rational(int(c.p), int(c.q)), *map(sp.Pow, self.symbols, map(int, m)))
                for m, c in polynomial.terms()
            )
        )

    def solve(
        self, equations: list[Polynomial], nonzero: list[Polynomial], bases: int = 0
    ) -> Iterator[Solution]:
        """The substitutions, the equations that are left, and what does not vanish.

        `bases` counts the rounds of bases and resultants since the last substitution.
        """
        factored: list[list[Polynomial]] = []
        for equation in sorted(filter(None, equations), key=_length):
            self.meter(100 * len(equation))
            if factored and len(equation) > _LARGEST:
                break
            factors = [f for f in _factors(equation) if f not in nonzero]
            if not factors:
                return
            if not any(all(f in factors for f in known) for known in factored):
                factored.append(factors)
        equations = [_product(factors) for factors in factored]
        choices = [
            ((slope.total_degree(), _length(f), len(slope), -slot), f, slot)
            for (f, *others) in factored
            for slot, degree in enumerate(f.degrees())
            if degree == 1 and not others
            for slope in [f.derivative(slot)]
        ]
        best = min(choices, key=lambda choice: choice[0], default=None)
        split = min((f for f in factored if f[1:]), key=lambda f: max(map(_length, f)), default=[])
        if split and (not best or (best[0][0] and max(map(_length, split)) <= best[0][1])):
            for k, factor in enumerate(split):
                yield from self.solve([factor, *equations], nonzero + split[:k], bases)
        elif best:
            rest, slope = coefficients_in(best[1], best[2])
            yield from self._eliminated(equations, nonzero + _factors(slope), best[2], -rest, slope)
            if any(f not in nonzero for f in _factors(slope)):
                others = [e for e in equations if e != best[1]]
                yield from self.solve([slope, rest, *others], nonzero, bases)
        elif len(equations) > 1 and bases < _ROUNDS:
            more = equations + self._resultants(equations) if bases % 2 else self._basis(equations)
            yield from self.solve(more, nonzero, bases + 1)
        else:
            yield [], equations, nonzero

    def _eliminated(
        self,
        equations: list[Polynomial],
        nonzero: list[Polynomial],
        slot: int,
        above: Polynomial,
        below: Polynomial,
    ) -> Iterator[Solution]:
        def put(polynomial: Polynomial) -> Polynomial:
            total = 0 * above
            for power, term in enumerate(reversed(coefficients_in(polynomial, slot))):
                self.meter(len(total) * len(above) + len(term) * len(below) ** min(power, 2))
                total = total * above + term * below**power
            return total

        if all(apart := list(map(put, nonzero))):
            for steps, left, kept in self.solve(list(map(put, equations)), _factors(*apart)):
                yield [(slot, above, below), *steps], left, kept

    def _basis(self, equations: list[Polynomial]) -> list[Polynomial]:
        shortest, others = equations[:_FOR_A_BASIS], equations[_FOR_A_BASIS:]
        if sum(map(len, shortest)) > _FOR_A_BASIS * _LIMITS[1]:
            return equations
        self.meter(10 * sum(map(len, shortest)) ** 2)
        basis = basis_of(shortest, self.context, _LIMITS)
        return basis + [remainder(equation, basis) for equation in others]

    def _resultants(self, equations: list[Polynomial]) -> list[Polynomial]:
        """Consequences in ever fewer variables. A lexical basis would take far longer."""
        first, *others = sorted(filter(None, equations), key=_length)[:_FOR_RESULTANTS] or [None]
        if first is None or first.is_constant():
            return []
        slot = min((degree, k) for k, degree in enumerate(first.degrees()) if degree)[1]
        found = [other for other in others if not other.degrees()[slot]]
        for other in others:
            degree = first.total_degree() * other.total_degree()
            held = sum(map(any, zip(first.degrees(), other.degrees(), strict=True)))
            if other.degrees()[slot] and comb(degree + held - 1, degree) <= _LARGEST_RESULTANT:
                self.meter(1000 * len(first) * len(other))
                found.append(resultant(first, other, slot))
        return found + self._resultants(found)


def _factors(*polynomials: Polynomial) -> list[Polynomial]:
    """The irreducible ones, each once and monic, the shortest first."""
    found: list[Polynomial] = []
    for factor in (f for p in polynomials for f, _ in factored(p)[1]):
        if (monic := factor / factor.leading_coefficient()) not in found:
            found.append(monic)
    return sorted(found, key=_length)


def _product(factors: list[Polynomial]) -> Polynomial:
    return factors[0] * _product(factors[1:]) if factors[1:] else factors[0]


def _length(polynomial: Polynomial) -> tuple[int, int]:
    return polynomial.total_degree(), len(polynomial)
