"""Conditions on the constants of a family of potentials in the plane, from the table.

The eigenvalues λ at the Darboux points obey a relation Σ 1/(λ − 1) = constant, which is derived
here for the family at hand. It leaves finitely many choices from the table.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain, count, islice, product
from math import isqrt, prod

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from symlax.algebra import UnsupportedError, costly
from symlax.algebra.element import Polynomial, coefficients_in
from symlax.algebra.groebner import basis_of, polynomial_variables, remainder
from symlax.algebra.zeros import over_numbers
from symlax.proof.obstructions.finding import DoesNotApply
from symlax.proof.obstructions.homogeneous import Part, allowed_gaps, extreme_parts
from symlax.proof.obstructions.natural import Natural, natural_form
from symlax.proof.work import WORK_LIMIT, Meter, look_at_the_clock
from symlax.systems import System
from symlax.systems.newton import with_hamiltonian

MAX_STEPS = 100_000
MAX_CHOICES = 600

Case = tuple[sp.Expr, ...]


def admissible_cases(system: System) -> list[Case] | None:
    """Where a family may be integrable: each case lists polynomials in its constants that vanish.

    A member that is in no case has no complete set of rational first integrals, by the table or by
    a multiple Darboux point. Nothing is claimed for a member of a case. None if there is no such
    list: it needs a polynomial potential in two coordinates, with rational coefficients.
    """
    try:
        form = natural_form(with_hamiltonian(system))
        is_plane = len(form.coordinates) == 2 and form.potential.is_polynomial(*form.coordinates)
        if not (is_plane and form.constants) or sp.Tuple(*form.positions).has(*system.symbols):
            return None
        parts = [part for part in extreme_parts(form, Meter(WORK_LIMIT, None)) if part.degree > 2]
        # A centre that moves with the constants may not exist for every member.
        parts = [part for part in parts if part.title != "lowest part" or not any(part.origin)]
        family = _Family(form)
        found = [family.cases(family.force(part), part.degree) for part in parts]
    except (DoesNotApply, UnsupportedError):
        return None
    joint = (family.solved([*chain(*choice)]) for choice in product(*found))
    cases: list[list[Polynomial]] = []
    for case in sorted((case for case in joint if case is not None), key=len):
        if not any(all(not remainder(p, case) for p in wider) for wider in cases):
            cases.append(case)
    return None if [] in cases else [tuple(map(family.to_sympy, case)) for case in cases]


class _Family:
    """Polynomials in x, y, an eigenvalue λ, a spare variable and the constants."""

    def __init__(self, form: Natural) -> None:
        self.form = form
        self.symbols = [*form.coordinates, sp.Dummy(), sp.Dummy(), *form.constants]
        self.context = polynomial_variables(len(self.symbols))
        self.x, self.y, self.eigenvalue, self.spare, *self.constants = self.context.gens()

    def to_sympy(self, polynomial: Polynomial) -> sp.Expr:
        terms = {m: sp.Rational(int(c.p), int(c.q)) for m, c in polynomial.terms()}
        return sp.Poly.from_dict(terms, *self.symbols).as_expr()

    def force(self, part: Part) -> list[Polynomial]:
        """K ∇V, times its denominator."""
        slopes = sp.Matrix([(part.above / part.below).diff(x) for x in self.form.coordinates])
        force = [sp.cancel(entry) for entry in self.form.kinetic * slopes]
        scale = sp.lcm_list([sp.denom(entry) for entry in force])
        force = over_numbers([sp.cancel(entry * scale) for entry in force], *self.symbols)
        if not force[0].domain.is_QQ:
            raise UnsupportedError("the coefficients are not rational.")
        terms = ({m: fmpq(c.p, c.q) for m, c in entry.terms()} for entry in force)
        return list(map(self.context.from_dict, terms))

    def cases(self, force: list[Polynomial], degree: int) -> list[list[Polynomial]]:
        """One empty case, which holds every member, where nothing can be said."""
        spectrum = self._spectrum(force, degree)
        if spectrum.is_zero():
            return [[]]
        leading = coefficients_in(spectrum, 2)[-1]
        cases: list[list[Polynomial]] = []
        at_one = spectrum.subs({2: 1})
        if not at_one.is_zero():  # a multiple point rules out all that are not central
            total, rest = divmod(-spectrum.derivative(2).subs({2: 1}), at_one)
            if rest or not total.is_constant():
                return [[]]
            value = total.leading_coefficient() if total else fmpq(0)
            try:
                cases += self._from_table(spectrum, degree, Fraction(int(value.p), int(value.q)))
            except UnsupportedError:
                return [[]]
        # Where Darboux points are lost, the rest may have a relation of their own.
        for factor, _ in costly.factor(leading)[1]:
            slots = range(4, len(self.symbols))
            slot = next((k for k in slots if _is_number(factor.derivative(k))), None)
            if slot is None:
                cases.append([factor])
                continue
            values = list(self.context.gens())
            values[slot] -= factor / factor.derivative(slot)
            special = [costly.composed(entry, values) for entry in force]
            cases += [[factor, *case] for case in self.cases(special, degree)]
        return cases

    def _spectrum(self, force: list[Polynomial], degree: int) -> Polynomial:
        """Π (γ λ − τ) over the k Darboux points, where τ/γ is the eigenvalue across each.

        It is a polynomial in the constants, so the product holds at their special values too.
        """
        x, y, *others = self.context.gens()
        trace = force[0].derivative(0) + force[1].derivative(1)
        for shear in range(degree + 1):
            # The line y = 1 + shear · x must meet every Darboux direction.
            line = x, 1 + shear * x, *others
            points = (x * force[1] - y * force[0]).compose(*line)
            if points.degrees()[0] == degree:
                stretch = force[1] - shear * force[0]
                across = ((self.eigenvalue + degree - 1) * stretch - trace).compose(*line)
                leading = coefficients_in(points, 0)[-1]
                missing = degree - 1 - max(across.degrees()[0], 0)
                return costly.resultant(points, across, 0) * leading**missing / leading
        return 0 * x

    def _from_table(
        self, spectrum: Polynomial, degree: int, total: Fraction
    ) -> Iterator[list[Polynomial]]:
        factors = [(f, int(m), int(f.degrees()[2])) for f, m in costly.factor(spectrum)[1]]
        choices = set()
        for choice in _Choices(degree).of([m for _, m, n in factors for _ in range(n)], total):
            values = iter(choice)
            choices.add(tuple(tuple(sorted(islice(values, n))) for _, _, n in factors))
        if len(choices) > MAX_CHOICES:
            raise UnsupportedError("there are too many choices.")
        apart = self.spare * coefficients_in(spectrum, 2)[-1] - 1
        for groups in sorted(choices):
            equations = []
            for (factor, _, _), roots in zip(factors, groups, strict=True):
                wanted = prod(self.eigenvalue - fmpq(*root.as_integer_ratio()) for root in roots)
                equations += coefficients_in(factor - coefficients_in(factor, 2)[-1] * wanted, 2)
            if (case := self.solved([*equations, apart])) is not None:
                yield case

    def solved(self, equations: Sequence[Polynomial]) -> list[Polynomial] | None:
        """Consequences of the equations for the constants alone. None if they have no zero."""
        look_at_the_clock()
        if not any(equations):
            return []
        basis = basis_of(equations, self.context)
        if any(map(_is_number, basis)):
            return None
        ordered = fmpq_mpoly_ctx.get(self.context.names(), "lex")
        basis = basis_of((rule.project_to_context(ordered) for rule in basis), ordered)
        return [rule.project_to_context(self.context) for rule in basis if not rule.degrees()[3]]


def _is_number(polynomial: Polynomial) -> bool:
    return bool(polynomial) and polynomial.is_constant()


class _Choices:
    """Eigenvalues from the table for a degree k > 2, none of them 1, with a given Σ m/(λ − 1)."""

    def __init__(self, degree: int) -> None:
        self.degree, self.steps = degree, count()
        self.gaps = [Fraction(gap.p, gap.q) for gap in allowed_gaps(degree)]

    def _table(self) -> Iterator[Fraction]:
        """In rising order."""
        k = self.degree
        for whole in count():
            for gap in self.gaps:
                if next(self.steps) > MAX_STEPS:
                    raise UnsupportedError("there are too many choices.")
                if (value := ((2 * k * (whole + gap)) ** 2 - (k - 2) ** 2) / (8 * k)) != 1:
                    yield value

    def _has(self, value: Fraction) -> bool:
        square = (self.degree - 2) ** 2 + 8 * self.degree * value
        root = Fraction(isqrt(abs(square.numerator)), isqrt(square.denominator))
        return root**2 == square and root / (2 * self.degree) % 1 in self.gaps

    def of(
        self, weights: Sequence[int], total: Fraction, least: Fraction | None = None
    ) -> Iterator[tuple[Fraction, ...]]:
        """The smallest eigenvalue comes first. Above 1, it must supply its share of the sum."""
        if len(weights) < 2:
            if weights and total and self._has(value := 1 + weights[0] / total):
                yield (value,)
            elif not weights and not total:
                yield ()
            return
        for value in self._table():
            if value > 1 and not 0 < total <= sum(weights) / (value - 1):
                return
            if least is None or value >= least:
                for k, weight in enumerate(weights):
                    others = [*weights[:k], *weights[k + 1 :]]
                    for rest in self.of(others, total - weight / (value - 1), value):
                        yield (*rest[:k], value, *rest[k:])
