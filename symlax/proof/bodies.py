"""A system of many bodies and its pair, term by term. See `algebra.termwise`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import sympy as sp

from symlax.algebra import Derivation, Element, Point
from symlax.algebra.termwise import Terms, collected, separate_exponentials, summands, vanishes
from symlax.errors import InputError
from symlax.proof.assumptions import checked_tensor
from symlax.systems.calculus import SystemRing
from symlax.systems.model import System
from symlax.systems.pair import Pair

Place = tuple[int, int]
Sparse = dict[Place, Terms]  # the entries that are not zero


class Bodies:
    """For a system with a bracket and no constraints. Variables go by their positions."""

    def __init__(self, system: System, pair: Pair, meter: Callable[[int], None]) -> None:
        assert system.hamiltonian is not None and not system.constraints and not pair.curve
        self.system, self.size = system, pair.first.rows
        self.ring = ring = SystemRing(replace(system, equations=()), on_shell=False)
        sides = [rhs for _, rhs in system.equations]
        stated = [*pair.first.values(), *pair.second.values(), *sides, system.hamiltonian]
        separate_exponentials(ring, [part.xreplace(system.parameters) for part in stated])
        ring.meter = meter
        self._position = {ring(v).support()[0]: k for k, v in enumerate(system.variables)}
        self._partials = [Derivation.partial(ring, v) for v in system.variables]
        self._slopes: dict[Element, dict[int, Element]] = {}
        self.lax, self.partner = self.matrix(pair.first), self.matrix(pair.second)
        self.rates, self.energy = list(map(self.terms, sides)), self.terms(system.hamiltonian)
        self.poisson: dict[int, dict[int, Element]] = defaultdict(dict)
        for (a, b), value in checked_tensor(ring).items():
            self.poisson[a][b] = ring(value)

    def terms(self, expression: sp.Expr) -> Terms:
        return collected(map(self.ring, summands(expression, self.system.variables)))

    def matrix(self, matrix: sp.MatrixBase) -> Sparse:
        return {place: terms for place, e in matrix.todok().items() if (terms := self.terms(e))}

    def slopes(self, term: Element) -> dict[int, Element]:
        """Its partial derivatives that are not zero."""
        if term not in self._slopes:
            held = sorted(self._position.keys() & self.ring.ancestors(term.support()))
            partials = ((a, self._partials[a](term)) for a in map(self._position.__getitem__, held))
            self._slopes[term] = {a: slope for a, slope in partials if slope}
        return self._slopes[term]

    def gradient(self, terms: Terms) -> dict[int, Terms]:
        found = defaultdict(list)
        for term in terms:
            for a, slope in self.slopes(term).items():
                found[a].append(slope)
        return found

    def check_equations(self) -> None:
        """That the brackets give the equations from the Hamiltonian."""
        force = self.gradient(self.energy)
        for a, variable in enumerate(self.system.variables):
            flow = (-c * slope for b, c in self.poisson[a].items() for slope in force.get(b, ()))
            if not vanishes(chain(self.rates[a], flow)):
                raise InputError(f"The equation for {variable} is not {{{variable}, H}}.")

    def rate(self) -> Sparse:
        """dL/dt"""
        return {
            place: [
                slope * rate
                for term in terms
                for a, slope in self.slopes(term).items()
                for rate in self.rates[a]
            ]
            for place, terms in self.lax.items()
        }

    def commutator(self) -> Sparse:
        """[L, M]"""
        found: Sparse = defaultdict(list)
        for place, term in products(self.lax, self.partner):
            found[place].append(term)
        for place, term in products(self.partner, self.lax):
            found[place].append(-term)
        return found


def products(left: Sparse, right: Sparse) -> Iterator[tuple[Place, Element]]:
    rows = defaultdict(list)
    for (k, j), terms in right.items():
        rows[k].append((j, terms))
    for (i, k), first in left.items():
        for j, second in rows[k]:
            yield from (((i, j), a * b) for a in first for b in second)


def value(point: Point, terms: Terms) -> int:
    return sum(map(point, terms)) % point.prime


def mismatch(rate: Sparse, commutator: Sparse, factor: Element) -> tuple[Place, Terms] | None:
    """An entry of dL/dt − factor [L, M] that is not zero, or None if all vanish identically."""
    point = None
    for place in sorted({*rate, *commutator}):
        moved = (-factor * term for term in commutator.get(place, ()))
        if left := collected(chain(rate.get(place, ()), moved)):
            point = point or Point(factor.tower)
            if value(point, left) or not vanishes(left):
                return place, left
    return None
