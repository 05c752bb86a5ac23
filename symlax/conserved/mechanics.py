"""The integrals of a mechanical system: a tidy set, its brackets, H and the spectral curve."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, combinations

import sympy as sp
from sympy.functions.elementary.trigonometric import TrigonometricFunction

from symlax.algebra import Derivation, Element, Point, split
from symlax.algebra.normal_forms import degree, normaliser
from symlax.algebra.spelling import spell
from symlax.algebra.undetermined import LinearAnsatz
from symlax.conserved.darboux import darboux_integrals
from symlax.conserved.generators import Generators
from symlax.conserved.search import Terms, polynomial_integrals
from symlax.conserved.separation import separation_constants
from symlax.proof.connection import Connection
from symlax.proof.integrals import IntegralSet, ProvedIntegrals, integral_names

_LONG = 1500  # terms in all integrals, from which an r-matrix is quicker than their brackets


class Mechanics(ProvedIntegrals):
    """Finds integrals in the ring that keeps them short, and proves them in the exact one."""

    @cached_property
    def characteristic(self) -> list[Element]:
        assert self.pair is not None
        return self.ring.characteristic(self.ring.connection(self.pair)[0])

    def from_spectrum(self) -> list[sp.Expr]:
        """The coefficients of det(μ − L) span the same functions as those of tr L**k."""
        coefficients, spectral = self.characteristic, Connection(self.ring, [], []).spectral
        return self._tidy([f for c in coefficients for f in split(c, spectral)], [])

    def from_search(self, most: int, terms: Terms = ()) -> list[sp.Expr]:
        energy = [] if self.system.hamiltonian is None else [self.ring(self.system.hamiltonian)]
        energy = [h for h in energy if not (self.holds_time() or self.ring.normal(h).is_constant())]
        tidy = self._tidy(polynomial_integrals(self.ring, most, terms), energy)
        return self._with_time(tidy) if self.holds_time() else tidy

    def beyond_polynomials(self, found: IntegralSet) -> Iterator[IntegralSet]:
        """Ever more, with separation constants and rational or logarithmic integrals."""
        energy = [] if self.space.hamiltonian is None else [self.space.hamiltonian]
        for integrals in chain(separation_constants(self.ring), darboux_integrals(self.ring)):
            known = [*energy, *map(self.to_exact, found.values)]
            spelt = {self.to_exact(f): f for f in sorted(integrals, key=sp.count_ops)}
            independent = self.space.independent([*known, *spelt], Point(self.exact))
            if new := [spelt[f] for f in independent if f not in known]:
                yield (found := self.count([*found.values, *new]))
            if found.enough:
                return

    def _with_time(self, found: list[sp.Expr]) -> list[sp.Expr]:
        """The shortest independent ones. For real equations, exp(i ω t) gives two real ones."""
        ring, system = self.ring, self.system
        stated = sp.Tuple(*(rhs for _, rhs in system.equations), *system.constraints)
        parts = list(map(ring, found))
        if not stated.xreplace(dict(system.parameters)).has(sp.I):
            conjugates = [ring(f.xreplace({sp.I: -sp.I})) for f in found]
            parts = [a + s * b for a, b in zip(parts, conjugates, strict=True) for s in (1, -1)]
        parts = sorted((f for f in parts if not f.is_constant()), key=Element.size)
        written = [spell(ring, f * normaliser(ring, f)) for f in parts]
        spelt = {self.to_exact(f): f for f in written}
        return [spelt[f] for f in self.space.independent(spelt, Point(self.exact))]

    def _tidy(self, integrals: list[Element], energy: list[Element]) -> list[sp.Expr]:
        """H where it is wanted, and the Casimirs, are kept whole; they then shorten the rest."""
        found = Generators(self.ring, energy)
        found.absorb(integrals)
        if casimirs := self._casimirs(found):
            central = Generators(self.ring)
            central.absorb(casimirs)
            found, rest = Generators(self.ring, energy + central.values), found.values
            found.absorb(rest)
        found.prune()
        values = sorted(found.values, key=lambda f: (f not in energy, degree(f)))
        typed = self.system.hamiltonian
        if energy and typed is not None and typed.has(TrigonometricFunction):
            return [typed if f in energy else spell(self.ring, f) for f in values]
        return [spell(self.ring, value) for value in values]

    def _casimirs(self, found: Generators) -> list[Element]:
        ring, system = self.ring, self.system
        if 2 * self.space.degrees_of_freedom == self.space.dimension or self.space.poisson is None:
            return []
        highest = max(map(degree, found.values), default=0)
        longest = 2 * max((f.size() for f in found.values), default=0)
        products = list(found.products(highest, longest).values())[1:]
        flows = [
            Derivation(
                ring,
                defaultdict(lambda: ring.zero, zip(system.variables, row, strict=True)).__getitem__,
            )
            for row in ring.matrix(system.brackets)
        ]
        columns = [{k: ring.normal(flow(f)) for k, flow in enumerate(flows)} for f in products]
        kernel = LinearAnsatz(ring, columns).kernel()
        return [ring.total(c * products[k] for k, c in solution.items()) for solution in kernel]

    def relate(self, found: IntegralSet) -> IntegralSet:
        """Add H in terms of the integrals, and the brackets of the independent ones."""
        generators = Generators(self.ring, map(self.ring, found.values))
        is_counted = not (self.holds_time(found.values) or found.hamiltonian_is_independent)
        if self.system.hamiltonian is not None and is_counted:
            energy = self.ring.normal(self.ring(self.system.hamiltonian))
            formula = generators.express(energy, found.names)
            if formula is None:
                formula = generators.express(energy, found.names, rational=True)
            found = replace(found, hamiltonian=formula)
        if not found.has_bracket:
            return found
        values = list(map(self.to_exact, found.values[: found.independent]))
        brackets = sp.zeros(len(values))
        for (i, f), (j, g) in combinations(enumerate(values), 2):
            if bracket := self.space.bracket(f, g):
                stated = self.from_exact(bracket)
                formula = generators.express(self.ring.normal(self.ring(stated)), found.names)
                brackets[i, j] = stated if formula is None else formula
                brackets[j, i] = -brackets[i, j]
        return replace(found, brackets=sp.ImmutableMatrix(brackets))

    def count_spectral(self, integrals: Sequence[sp.Expr]) -> IntegralSet:
        """`count`, with an r-matrix in place of brackets that are long to multiply out."""
        if sum(self.ring(f).size() for f in integrals) > _LONG:
            names = integral_names(self.system, len(integrals))
            if None not in (formulas := self._characteristic_in(tuple(integrals), names)):
                self.prove_involution(dict(zip(names, integrals, strict=True)), formulas)
        return self.count(integrals)

    @cached_property
    def _characteristic_in(self) -> Callable[..., list[sp.Expr | None]]:
        """From integrals and their names to each coefficient as a polynomial in them, if it is."""

        @cache
        def formulas(values: Sequence[sp.Expr], names: Sequence[sp.Symbol]) -> list[sp.Expr | None]:
            generators = Generators(self.ring, map(self.ring, values))
            return [generators.express(coefficient, names) for coefficient in self.characteristic]

        return formulas

    def curve(self, found: IntegralSet, eigenvalue: sp.Symbol) -> sp.Expr:
        """det(eigenvalue − L), in the integrals' names wherever it is a polynomial in them."""
        formulas = self._characteristic_in(found.values, found.names)
        terms = []
        for power, (coefficient, formula) in enumerate(
            zip(self.characteristic, formulas, strict=True)
        ):
            formula = spell(self.ring, coefficient) if formula is None else formula
            terms.append(formula * eigenvalue**power)
        return sp.Add(*terms)
