"""Point symmetries of a system with a bracket, and whether they explain what L does not see."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement
from math import prod

from flint import nmod_mat

from symlax.algebra import Element, Point, row_reduce
from symlax.algebra.undetermined import LinearAnsatz
from symlax.proof.liouville import PhaseSpace

MAX_DEGREE = 2  # of a symmetry's vector field in the coordinates


def hidden_by_symmetry(
    space: PhaseSpace, seen: Sequence[Element], spectral: set[int], point: Point
) -> list[Element] | None:
    """Generators of point symmetries that span every direction in which `seen` is constant."""
    blind = space.dimension - space.rank(seen, point)
    if not blind:
        return []
    if space.poisson is None:
        return None
    for generators in _generators(space, spectral, point):
        flows = [space.flow(g) for g in generators]
        changes = [dict(enumerate(space.along(flow, f) for flow in flows)) for f in seen]
        if space.flow_rank(generators, point) - len(row_reduce(changes)) >= blind:
            return generators
    return None


def _generators(space: PhaseSpace, spectral: set[int], point: Point) -> Iterator[list[Element]]:
    """From ever wider searches: the conserved functions whose flows are point symmetries."""
    ring, system = space.ring, space.system
    variables = [ring(v) for v in system.variables]

    def monomials(factors: list[Element], degree: int) -> list[Element]:
        return [prod(c, start=ring.one) for c in combinations_with_replacement(factors, degree)]

    def conserved(terms: list[Element]) -> list[Element]:
        ansatz = LinearAnsatz(ring, [{0: ring.d_t(term)} for term in terms], free_of=spectral)
        found = [ring.dot((c, terms[j]) for j, c in s.items()) for s in ansatz.kernel()]
        return [function for function in found if any(space.flow(function))]

    # Linear functions generate translations, and for a Lie–Poisson bracket rotations.
    linear = [g for g in conserved(variables) if _is_affine(space, g) or system.constraints]
    yield linear
    if system.kind == "hamiltonian":
        half = len(variables) // 2
        terms = list(variables)
        for degree in range(1, MAX_DEGREE + 1):
            terms += [m * p for m in monomials(variables[:half], degree) for p in variables[half:]]
            yield conserved(terms)
    # Once coordinates and momenta are mixed, a rotation shows by acting alike on both.
    quadratic = [g for g in conserved(variables + monomials(variables, 2)) if _is_affine(space, g)]
    if quadratic and _has_double_eigenvalues(space, quadratic, point):
        yield linear + quadratic


def _jacobian(space: PhaseSpace, generator: Element) -> list[list[Element]]:
    return [space.gradient(component) for component in space.flow(generator)]


def _is_affine(space: PhaseSpace, generator: Element) -> bool:
    return all(entry.is_constant() for row in _jacobian(space, generator) for entry in row)


def _has_double_eigenvalues(space: PhaseSpace, generators: list[Element], point: Point) -> bool:
    """True of any mixture of rotations, and false of the flow of an oscillator."""
    mixed = nmod_mat(space.dimension, space.dimension, point.prime)
    for generator, weight in zip(generators, point.random(len(generators)), strict=True):
        mixed += point.matrix(_jacobian(space, generator)) * weight
    _, factors = mixed.charpoly().factor()
    return all(power % 2 == 0 or not factor[0] for factor, power in factors)
