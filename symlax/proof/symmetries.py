"""Point symmetries of a system with a bracket, and whether they explain what L does not see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product
from math import prod
from typing import Any

from flint import nmod_mat

from symlax.algebra import Element, Point, Span, row_reduce
from symlax.algebra.undetermined import LinearAnsatz
from symlax.proof.liouville import PhaseSpace, Vector
from symlax.systems.jets import gradient

MAX_DEGREE = 2  # of a symmetry's vector field in the coordinates


@dataclass
class Symmetries:
    """The flows of `generators`, and translations across the symplectic leaves, which have none."""

    generators: list[Element]
    translations: list[Vector]

    def __bool__(self) -> bool:
        return bool(self.generators or self.translations)

    def vectors(self, space: PhaseSpace) -> list[Vector]:
        return [*map(space.flow, self.generators), *self.translations]

    def rank(self, space: PhaseSpace, point: Point) -> int:
        return len(Span(point.prime, (list(map(point, v)) for v in self.vectors(space))))


def hidden_by_symmetry(
    space: PhaseSpace, seen: Sequence[Element], spectral: set[int], point: Point
) -> Symmetries | None:
    """Point symmetries that span every direction in which `seen` is constant."""
    blind = space.dimension - space.rank(seen, point)
    if not blind:
        return Symmetries([], [])
    if space.poisson is None:
        return None
    search = _Search(space, spectral, point)
    translations = search.translations()
    for generators in search.generators(seen):
        for found in (Symmetries(generators, []), Symmetries(generators, translations)):
            changes = [
                dict(enumerate(space.along(v, f) for v in found.vectors(space))) for f in seen
            ]
            if found.rank(space, point) - len(row_reduce(changes)) >= blind:
                return found
    return None


class _Search:
    def __init__(self, space: PhaseSpace, spectral: set[int], point: Point) -> None:
        self.space, self.ring, self.spectral, self.point = space, space.ring, spectral, point
        self.variables = [self.ring(v) for v in space.system.variables]

    def generators(self, seen: Sequence[Element]) -> Iterator[list[Element]]:
        """From ever wider searches: conserved functions whose flows are point symmetries."""
        variables = self.variables
        # Linear functions generate translations, and for a Lie–Poisson bracket rotations.
        linear, _ = self._affine(self._conserved(variables), [])
        yield linear
        if self.space.system.kind == "hamiltonian":
            half, terms = len(variables) // 2, list(variables)
            coordinates, momenta = variables[:half], variables[half:]
            for degree in range(1, MAX_DEGREE + 1):
                terms += [m * p for m in self._monomials(coordinates, degree) for p in momenta]
                terms += self._monomials(coordinates, degree + 1)  # a change of magnetic gauge
                yield self._conserved(terms)
            return
        # Where coordinates and momenta are mixed, a rotation shows by acting alike on both: its
        # eigenvalues are double, unlike those of an oscillator's flow.
        quadratic, mixed = self._affine(
            self._conserved(variables + self._monomials(variables, 2)), seen
        )
        double = all(power % 2 == 0 or not f[0] for f, power in mixed.charpoly().factor()[1])
        # A shear, such as free fall, passes only as the square of a linear generator.
        if double and mixed.rank() - (mixed * mixed).rank() <= len(linear):
            yield linear + quadratic

    def translations(self) -> list[Vector]:
        """The constant shifts that change neither the equations nor the constraints."""
        ring, system = self.ring, self.space.system
        slopes = list(map(gradient, [*(rhs for _, rhs in system.equations), *system.constraints]))
        columns = [
            {k: ring(s[v]) for k, s in enumerate(slopes) if v in s} for v in system.variables
        ]
        free = [system.variables.index(v) for v in self.space.variables]
        return [[shift.get(k, ring.zero) for k in free] for shift in self._solve(columns)]

    def _monomials(self, factors: list[Element], degree: int) -> list[Element]:
        groups = combinations_with_replacement(factors, degree)
        return [prod(group, start=self.ring.one) for group in groups]

    def _solve(self, columns: list[dict[Any, Element]]) -> list[dict[int, Element]]:
        return LinearAnsatz(self.ring, columns, free_of=self.spectral).kernel()

    def _conserved(self, terms: list[Element]) -> list[Element]:
        solutions = self._solve([{0: self.ring.d_t(term)} for term in terms])
        found = (self.ring.dot((c, terms[j]) for j, c in s.items()) for s in solutions)
        return [function for function in found if any(self.space.flow(function))]

    def _affine(
        self, functions: list[Element], fixed: Sequence[Element]
    ) -> tuple[list[Element], nmod_mat]:
        """The combinations whose flow is Bz + b and keeps `fixed`, and a random mix of the B."""
        ring, size = self.ring, len(self.variables)
        places = list(product(range(size), range(size + 1)))
        columns = [{i: -[*self.variables, ring.one][j]} for i, j in places]
        for function in functions:
            rates = (self.space.bracket(f, function) for f in [*self.variables, *fixed])
            columns.append(dict(enumerate(rates)))
        found, mixed = [], nmod_mat(size, size, self.point.prime)
        for solution in self._solve(columns):
            weights = [
                (c, functions[k - len(places)]) for k, c in solution.items() if k >= len(places)
            ]
            if weights:
                found.append(ring.dot(weights))
                [weight] = self.point.random(1)
                for k, (i, j) in enumerate(places):
                    if j < size and k in solution:
                        mixed[i, j] += weight * self.point(solution[k])
        return found, mixed
