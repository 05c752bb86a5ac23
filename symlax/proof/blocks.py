"""The irreducible blocks of L that move along orbits, in whatever basis L is written.

L's coefficient matrices generate an associative algebra, and those of dL/dt an ideal J in it. J
vanishes on every frozen block, and is everything on every moving one. So the functions tr(L Y),
for Y in J, are the entries of the moving blocks, and J's unit is the projector on them.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce

from flint import fmpq, nmod_mat

from symlax.algebra import (
    Element,
    Matrix,
    Point,
    Span,
    add,
    coordinates,
    costly,
    entries,
    product,
    row_reduce,
    scale,
    trace,
)
from symlax.algebra.element import coefficients_in
from symlax.algebra.linear import MatrixSpan, square
from symlax.proof.lie import diagonal_sum

MIXTURES = 3  # random members that stand for all of a matrix's values


@dataclass
class Word:
    """A product of constant matrices: its value at the point, and its exact factors."""

    value: nmod_mat
    factors: tuple[Matrix, ...]

    def __mul__(self, other: Word) -> Word:
        return Word(self.value * other.value, self.factors + other.factors)


class MovingBlocks:
    def __init__(self, lax: Matrix, rate: Matrix, point: Point) -> None:
        self._rate = rate
        self.lax, self._point, self._ring = lax, point, point.tower
        size = len(lax)
        self.identity = [[self._ring.number(int(i == j)) for j in range(size)] for i in range(size)]
        # Values at other states are cheap, and settle the usual case of one irreducible block.
        state = {k for k, generator in enumerate(self._ring.generators) if not generator.constant}
        others = [point.moved(state) for _ in range(MIXTURES)]
        ideal = self._ideal(*([Word(at.matrix(m), ()) for at in others] for m in (lax, rate)))
        if len(ideal) < size**2:
            exact = ([Word(point.matrix(v), (v,)) for v in self._values(m)] for m in (lax, rate))
            ideal = self._ideal(*exact)
        self._irreducible = len(ideal) == size**2
        # A frozen block stays frozen at any point, so finding the identity in J is a proof.
        span = Span(point.prime, (word.value.entries() for word in ideal))
        self.all_move = point.matrix(self.identity).entries() in span
        self._words = ideal if self._irreducible else self._modulo_radical(ideal, point)

    def __bool__(self) -> bool:
        return bool(self._words)

    def is_exact(self) -> bool:
        """Whether identities prove that no other block moves. The point may have missed one."""
        if self.all_move:
            return True
        letters, ideal = (
            MatrixSpan(square(row, len(m)) for row in coordinates(entries(m)))
            for m in (self.lax, self._rate)
        )
        for x in ideal.basis:  # it grows as we go
            ideal.extend(product(*m) for y in letters.basis for m in ((x, y), (y, x)))
        form = (dict(enumerate(trace(x, y) for y in ideal.basis)) for x in ideal.basis)
        return len(row_reduce(form)) == len(self._words)

    def _values(self, matrix: Matrix) -> list[Matrix]:
        """Random combinations of the constant matrices that its values span."""
        ring, size = self._ring, len(matrix)
        rows = coordinates(entries(matrix))
        found = []
        for _ in range(MIXTURES):
            weights = [ring.number(self._point.draw.randrange(1, 1000)) for _ in rows]
            flat = [
                ring.dot((w, row[k]) for w, row in zip(weights, rows, strict=True) if k in row)
                for k in range(size**2)
            ]
            found.append([flat[i * size : (i + 1) * size] for i in range(size)])
        return found

    def _ideal(self, letters: list[Word], seeds: list[Word]) -> list[Word]:
        span, full = Span(self._point.prime), len(self.lax) ** 2
        basis = [seed for seed in seeds if span.add(seed.value.entries())]
        for word in basis:  # it grows as we go
            self._ring.meter(100 * len(basis))
            for image in (w for letter in letters for w in (word * letter, letter * word)):
                if len(span) < full and span.add(image.value.entries()):
                    basis.append(image)
        return basis

    @staticmethod
    def _modulo_radical(words: list[Word], point: Point) -> list[Word]:
        """A basis modulo the radical, which is the kernel of the form tr(XY)."""
        span = Span(point.prime)
        return [w for w in words if span.add([diagonal_sum(w.value * v.value) for v in words])]

    @cached_property
    def _basis(self) -> list[Matrix]:
        return [reduce(product, word.factors) for word in self._words]

    def entries(self) -> list[Element]:
        """Functions that span the entries of the moving blocks."""
        if self._irreducible:
            return entries(self.lax)
        return [trace(self.lax, member) for member in self._basis]

    def projector(self) -> Matrix:
        """The member e of J with tr(e Y) = tr(Y) for all Y in J: 1 on moving blocks, else 0."""
        if self.all_move:
            return self.identity
        basis, last = self._basis, len(self._basis)
        equations = [dict(enumerate([*(trace(x, y) for x in basis), trace(y)])) for y in basis]
        solved = row_reduce(equations)
        return add(*(scale(solved[k].get(last, self._ring.zero), basis[k]) for k in range(last)))


def spectrum(lax: Matrix, projector: Matrix) -> Iterator[Element]:
    """The characteristic polynomial's coefficients on the projector's range (Le Verrier)."""
    degree = int(trace(projector).rational() or 0)
    adjugate = projector
    for k in range(1, degree + 1):
        coefficient = trace(lax, adjugate) * fmpq(-1, k)
        yield coefficient
        if k < degree:
            adjugate = add(product(lax, adjugate), scale(coefficient, projector))


def factored(coefficients: list[Element]) -> list[Element]:
    """The coefficients of the monic factors of zⁿ + Σ coefficients[k] zⁿ⁻¹⁻ᵏ."""
    ring = coefficients[0].tower
    z = ring.context.gen(0)  # the tower keeps this slot spare
    terms = enumerate(c.parts() for c in reversed([ring.one, *coefficients]))
    whole = ring.sum_of_fractions((above * z**k, below) for k, (above, below) in terms).parts()[0]
    ring.meter(1000 * len(whole))
    found = []
    for factor, _ in costly.factor(whole)[1]:
        *lower, leading = map(ring.polynomial, coefficients_in(factor, 0))
        found += [coefficient / leading for coefficient in lower]
    return found
