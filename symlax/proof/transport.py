"""Functions that the flow only carries along, such as tr J₊² in the chiral model.

A_x admits flows with a free function wherever x can be stretched. That is harmless if the
stretch is pinned by functions I with I_t = T I_x for a constant matrix T: they solve a linear
equation, and once they are given no free function is left.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement
from math import comb, prod

from symlax.algebra import Element, Matrix, split, trace
from symlax.algebra.undetermined import LinearAnsatz
from symlax.proof.characteristic import OffShell, Operator
from symlax.proof.connection import spectral_generators
from symlax.proof.surface import Surface
from symlax.systems.calculus import SystemRing
from symlax.systems.model import Jet

MAX_MONOMIALS = 1500


def carried_functions(
    surface: Surface, characteristics: dict[Jet, Matrix]
) -> Iterator[list[tuple[Element, Operator]]]:
    """From ever wider searches: functions I, each with its characteristic.

    That is the adjoint of the operator P in D_t I − D_x(T I) = Σ P_j E_j.
    """
    off_shell = OffShell(surface.ring)
    for terms in _ansatze(surface, characteristics):
        closed = _closed_subspace(surface.ring, terms)
        found = [(function, off_shell.curvature(function, flux)) for function, flux in closed]
        usable = [(i, _adjoint(off_shell, p)) for i, p in found if not any(b for _, _, b in p)]
        if usable:
            yield usable


def spectators(ring: SystemRing) -> list[Element]:
    """The carried functions that are linear. Any pair could take them on, in a block of their own
    with A_t = f·A_x, or as labels of x."""
    terms = [ring(jet.symbol) for jet in _state(ring)[1]]
    return [function for function, _ in _closed_subspace(ring, terms)]


def _adjoint(off_shell: OffShell, operator: Operator) -> Operator:
    """Σ (−D_x)ᵃ ∘ P_a, with the derivatives moved to the right."""
    terms = []
    for (unknown, order, _), coefficient in operator.items():
        for k in reversed(range(order + 1)):
            terms.append(((unknown, k, 0), (-1) ** order * comb(order, k) * coefficient))
            coefficient = off_shell.ring.d_x(coefficient)
    return off_shell.collect(terms)


def _state(ring: SystemRing) -> tuple[list[Jet], list[Jet]]:
    """The lowest jets that the equations leave free, and the same with their x-derivatives."""
    leaders = [equation.lhs for equation in ring.system.equations]
    state = [
        Jet(lhs.variable, x, t)
        for lhs in leaders
        for t in range(lhs.t)
        for x in range(lhs.x + 1 + (t + 1 < lhs.t))
    ]
    return state, list(dict.fromkeys([*state, *(jet._replace(x=jet.x + 1) for jet in state)]))


def _ansatze(surface: Surface, characteristics: dict[Jet, Matrix]) -> Iterator[list[Element]]:
    ring = surface.ring
    state, wider = _state(ring)

    def monomials(jets: list[Jet], degree: int) -> list[Element]:
        values = [ring(jet.symbol) for jet in jets]
        found = []
        for k in range(1, degree + 1):
            for factors in combinations_with_replacement(values, k):
                found.append(prod(factors, start=ring.one))
                if len(found) > MAX_MONOMIALS:
                    return []
        return found

    yield monomials(state, 2)
    yield monomials(wider, 2) + _metric_terms(surface, characteristics)
    for degree in range(3, max(map(len, characteristics.values())) + 1):
        yield monomials(state, degree)


def _metric_terms(surface: Surface, characteristics: dict[Jet, Matrix]) -> list[Element]:
    """Σ tr(C_j C_k) u_j' u_k'. For a sigma model in any coordinates, this is its stress tensor."""
    ring = surface.ring
    last = list({unknown.variable: c for unknown, c in characteristics.items()}.items())
    steps = [(1, 0), (0, 1)] if any(unknown.t for unknown in characteristics) else [(1, 0)]
    metric = [(u, v, surface.restrict(trace(a, b))) for u, a in last for v, b in last]
    found = []
    for first, second in combinations_with_replacement(steps, 2):
        form = ring.dot((g, ring.jet(u, *first) * ring.jet(v, *second)) for u, v, g in metric)
        found += split(form, spectral_generators(ring))
    return found


def _closed_subspace(ring: SystemRing, terms: list[Element]) -> list[tuple[Element, Element]]:
    """A basis of the largest span of I with D_t I = D_x J, where J lies in the same span."""
    spectral = spectral_generators(ring)
    while True:
        # A solution that ends among the D_x marks a term that is constant or repeats the others.
        slopes = [ring.d_x(term) for term in terms]
        columns = [{0: slope} for slope in slopes] + [{0: -ring.d_t(term)} for term in terms]
        solutions = LinearAnsatz(ring, columns, free_of=spectral).kernel()
        count = len(terms)
        repeats = {max(solution) for solution in solutions if max(solution) < count}
        pairs = [
            (
                ring.dot((c, terms[j - count]) for j, c in solution.items() if j >= count),
                ring.dot((c, terms[j]) for j, c in solution.items() if j < count),
            )
            for solution in solutions
            if max(solution) >= count and max(solution) - count not in repeats
        ]
        if len(pairs) == count - len(repeats):
            return pairs
        terms = [function for function, _ in pairs]
