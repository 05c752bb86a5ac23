"""The integrals of a mechanical system: a tidy set, its brackets, H and the spectral curve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import sympy as sp

from symlax.algebra import Derivation, Element, Point, split
from symlax.algebra.undetermined import LinearAnsatz
from symlax.conserved.generators import Generators
from symlax.conserved.rings import Rings
from symlax.conserved.search import polynomial_integrals
from symlax.conserved.spelling import spell, unused_name
from symlax.conserved.tidy import degree
from symlax.errors import InputError
from symlax.proof.connection import Connection
from symlax.proof.liouville import PhaseSpace
from symlax.systems import Pair, System


@dataclass(frozen=True)
class IntegralSet:
    """Proved integrals. The first `independent` are functionally independent.

    `commuting` of them are in involution, Casimirs aside, where Liouville's theorem needs
    `needed`. Without a bracket, `brackets` is None and `needed` is the dimension less one.
    """

    values: tuple[sp.Expr, ...] = ()
    names: tuple[sp.Symbol, ...] = ()
    independent: int = 0
    commuting: int = 0
    needed: int | None = None
    casimirs: tuple[sp.Symbol, ...] = ()
    brackets: sp.ImmutableMatrix | None = None
    hamiltonian: sp.Expr | None = None
    hamiltonian_is_independent: bool = False


class Mechanics(Rings):
    """Finds integrals in the ring that keeps them short, and proves them in the exact one."""

    def characteristic(self, pair: Pair) -> list[Element]:
        return self.ring.characteristic(self.ring.connection(pair)[0])

    def from_spectrum(self, characteristic: list[Element]) -> list[sp.Expr]:
        spectral = Connection(self.ring, [], []).spectral
        return self._tidy([f for c in characteristic for f in split(c, spectral)], [])

    def from_search(self, most: int, known: Sequence[sp.Expr] | None = None) -> list[sp.Expr]:
        """`known` integrals stay as they are, and are completed."""
        if known is not None:
            found = Generators(self.ring, map(self.ring, known))
            found.absorb(polynomial_integrals(self.ring, most))
            return [*known, *(spell(self.ring, value) for value in found.values[len(known) :])]
        energy = [] if self.system.hamiltonian is None else [self.ring(self.system.hamiltonian)]
        energy = [h for h in energy if not self.ring.normal(h).is_constant()]
        return self._tidy(polynomial_integrals(self.ring, most), energy)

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
        return [spell(self.ring, value) for value in values]

    def _casimirs(self, found: Generators) -> list[Element]:
        ring, system = self.ring, self.system
        if system.kind != "poisson" or not found.values:
            return []
        products = list(found.products(max(map(degree, found.values))).values())[1:]
        flows = [
            Derivation(ring, lambda s, row=row: row.get(s, ring.zero))
            for row in (
                dict(zip(system.variables, r, strict=True)) for r in ring.matrix(system.brackets)
            )
        ]
        columns = [{k: ring.normal(flow(f)) for k, flow in enumerate(flows)} for f in products]
        kernel = LinearAnsatz(ring, columns).kernel()
        return [ring.total(c * products[k] for k, c in solution.items()) for solution in kernel]

    def describe(self, integrals: Sequence[sp.Expr]) -> IntegralSet:
        """Prove that they are conserved, and count them."""
        space, exact = PhaseSpace(self.exact), self.exact
        spelt = {self.to_exact(f): f for f in integrals}
        for value, integral in spelt.items():
            if exact.d_t(value):
                raise InputError(f"{integral} is not conserved.")
        point = Point(exact)
        independent = space.independent(spelt, point)
        values = independent + [f for f in spelt if f not in independent]
        ordered = tuple(spelt[f] for f in values)
        names = integral_names(self.system, len(values))
        generators = Generators(self.ring, map(self.ring, ordered))
        energy, is_independent, formula = space.hamiltonian, False, None
        if energy is not None:
            is_independent = space.rank([*independent, energy], point) > len(independent)
            formula = (
                None
                if is_independent
                else self._express(generators, self.system.hamiltonian, names)
            )
        count = space.count([*values, *[energy] * is_independent], point) if values else None
        casimirs, brackets = (), None
        if space.poisson is not None:
            casimirs = tuple(
                n for n, f in zip(names, values, strict=True) if not any(space.flow(f))
            )
            brackets = sp.zeros(len(values))
            for (i, f), (j, g) in combinations(enumerate(values), 2):
                if bracket := space.bracket(f, g):
                    stated = self.from_exact(bracket)
                    brackets[i, j] = self._express(generators, stated, names) or stated
                    brackets[j, i] = -brackets[i, j]
        return IntegralSet(
            ordered,
            names,
            len(independent),
            count.found if count else 0,
            space.needed,
            casimirs,
            None if brackets is None else sp.ImmutableMatrix(brackets),
            formula,
            is_independent,
        )

    def _express(
        self, generators: Generators, expression: sp.Expr, names: Sequence[sp.Symbol]
    ) -> sp.Expr | None:
        value = self.ring.normal(self.ring(expression))
        polynomial = generators.express(value, names)
        return generators.express(value, names, rational=True) if polynomial is None else polynomial

    def curve(
        self, characteristic: list[Element], found: IntegralSet, eigenvalue: sp.Symbol
    ) -> sp.Expr:
        """det(eigenvalue − L), in the integrals' names wherever it is a polynomial in them."""
        generators = Generators(self.ring, map(self.ring, found.values))
        terms = []
        for power, coefficient in enumerate(characteristic):
            formula = generators.express(coefficient, found.names)
            formula = spell(self.ring, coefficient) if formula is None else formula
            terms.append(formula * eigenvalue**power)
        return sp.Add(*terms)


def integral_names(system: System, count: int) -> tuple[sp.Symbol, ...]:
    """F1, F2, …, or another letter if the system has such a name."""
    taken = {symbol.name.replace("_", "").rstrip("0123456789") for symbol in system.declared}
    stem = unused_name(["F", "G", "J", "K"], taken)
    return tuple(sp.Symbol(f"{stem}{k}") for k in range(1, count + 1))
