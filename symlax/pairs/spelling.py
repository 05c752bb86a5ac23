"""Ring elements as the user would write them.

On a constraint surface the ring solves for one variable, which puts denominators into what is
really a polynomial; and it writes sinh through exp. A linear ansatz finds the plain form again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from math import prod

import sympy as sp

from symlax.algebra import Derivation, Element, Matrix, entries
from symlax.algebra.undetermined import LinearAnsatz
from symlax.pairs.terms import Alphabet, Monomial, times
from symlax.systems import Jet

_MAX_MONOMIALS = 1500
_MAX_DEGREE = 8


def spell(
    alphabet: Alphabet, elements: Sequence[Element], hints: Iterable[Monomial] = ()
) -> list[sp.Expr]:
    """Each element in the `hints` if they suffice, or else as a polynomial in the jets."""
    ring = alphabet.ring
    spelt: dict[int, sp.Expr] = {}
    is_plain = all(g.constant or g.kind == "symbol" for g in ring.generators)
    is_plain &= all(ring.polynomial(element.parts()[1]).is_constant() for element in elements)
    if hints := [] if is_plain else alphabet.simplest_first(hints):
        spelt |= _in_terms_of(alphabet, hints, dict(enumerate(elements)))
    if ring.eliminated:
        waiting = {k: element for k, element in enumerate(elements) if k not in spelt}
        spelt |= _without_false_poles(alphabet, waiting)
    return [spelt[k] if k in spelt else ring.to_sympy(e) for k, e in enumerate(elements)]


def _without_false_poles(alphabet: Alphabet, elements: dict[int, Element]) -> dict[int, sp.Expr]:
    ring = alphabet.ring
    slopes = [
        Derivation.partial(ring, jet.symbol)(ring(bound.symbol))
        for bound in ring.eliminated
        for jet in ring.free_jets([ring(bound.symbol)])
    ]
    suspects = prod((slope.parts()[1] for slope in slopes), start=ring.one.parts()[0])
    true_poles: dict[int, Element] = {}
    for k, element in elements.items():
        rest = denominator = element.parts()[1]
        while not (common := rest.gcd(suspects)).is_constant():
            rest /= common
        if rest != denominator:
            true_poles[k] = ring.polynomial(rest)
    waiting = {k: elements[k] * poles for k, poles in true_poles.items()}
    spelt: dict[int, sp.Expr] = {}
    for monomials in _polynomials(alphabet, list(waiting.values())):
        if not waiting:
            break
        for k, numerator in _in_terms_of(alphabet, monomials, waiting).items():
            spelt[k] = numerator / sp.factor(ring.to_sympy(true_poles[k]))
            del waiting[k]
    return spelt


def spell_matrix(
    alphabet: Alphabet, matrix: Matrix, hints: Iterable[Monomial] = ()
) -> sp.ImmutableMatrix:
    return sp.ImmutableMatrix(len(matrix), len(matrix), spell(alphabet, entries(matrix), hints))


def _in_terms_of(
    alphabet: Alphabet, monomials: list[Monomial], elements: dict[int, Element]
) -> dict[int, sp.Expr]:
    monomials = alphabet.independent(monomials[:_MAX_MONOMIALS])
    values = [*(-alphabet.value(m) for m in monomials), *elements.values()]
    numbers, spelt = dict(enumerate(elements, len(monomials))), {}
    for relation in LinearAnsatz(alphabet.ring, [{0: value} for value in values]).kernel():
        *others, last = relation
        if last in numbers and numbers.keys().isdisjoint(others):
            spelt[numbers[last]] = alphabet.spell({monomials[j]: relation[j] for j in others})
    return spelt


def _polynomials(alphabet: Alphabet, elements: Iterable[Element]) -> Iterator[list[Monomial]]:
    """Monomials of growing degree, with as many derivatives in x and t as the elements' terms."""
    ring, system = alphabet.ring, alphabet.system
    counts = set()
    for element in elements:
        for powers, _ in ring.terms(element.parts()[0]):
            generators = ((ring.generators[k], power) for k, power in powers.items())
            jets = [(system.jet_of(g.expression), n) for g, n in generators if g.kind == "symbol"]
            counts.add(tuple(sum(jet[way] * n for jet, n in jets if jet) for way in (1, 2)))
    most_x, most_t = (max((count[way] for count in counts), default=0) for way in (0, 1))
    every = (
        Jet(v, x, t) for v in system.variables for x in range(most_x + 1) for t in range(most_t + 1)
    )
    letters = {alphabet.letter(jet.symbol): jet for jet in every if alphabet.is_free(jet)}
    found: dict[Monomial, tuple[int, int]] = {(): (0, 0)}
    for _ in range(_MAX_DEGREE):
        found |= {
            times(m, letter): (x + jet.x, t + jet.t)
            for m, (x, t) in found.items()
            for letter, jet in letters.items()
            if x + jet.x <= most_x and t + jet.t <= most_t
        }
        wanted = [m for m, count in found.items() if count in counts]
        if len(wanted) > _MAX_MONOMIALS or len(found) > 10 * _MAX_MONOMIALS:
            return
        yield alphabet.simplest_first(wanted)
