"""Undetermined coefficients: the constants c for which Σ c[j] column[j] vanishes identically.

The equations are solved modulo a prime first. That shows which few unknowns are not zero, and
bounds the number of solutions from above; only those unknowns are then solved for exactly.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from itertools import count
from math import isqrt
from operator import itemgetter
from typing import Any

from flint import fmpq, nmod

from symlax.algebra import costly
from symlax.algebra.element import Element, Polynomial
from symlax.algebra.elimination import Elimination, Vector, add_multiple, row_reduce
from symlax.algebra.points import Point
from symlax.algebra.sizes import terms_of, times
from symlax.algebra.tower import Tower

Column = Mapping[Any, Element] | Iterable[tuple[Hashable, Element]]
Solution = dict[int, Element]
_Coefficient = tuple[tuple[int, fmpq], ...]  # (number of a monomial in the constants, its factor)

_DENSE_ENTRIES = 100_000  # past so many, equations are sampled
_SPARE_ROWS = 3  # in a sample, for each unknown


class LinearAnsatz:
    """One column for each unknown: what it contributes to each equation, as {label: element}.

    A column may also be a list of (label, element), where equal labels add up. An element that
    several columns share is taken apart once. The unknowns range over the tower's constants,
    `lam` included, but for the generators whose indices are in `free_of`. They may also
    depend on the generators in `may_hold`.

    List simple columns first: each solution uses the earliest columns that it can.
    """

    def __init__(
        self,
        tower: Tower,
        columns: Iterable[Column],
        free_of: Collection[int] = (),
        may_hold: Collection[int] = (),
    ) -> None:
        self.tower = tower
        equations: dict[Hashable, list[tuple[int, Element]]] = defaultdict(list)
        self.unknowns = 0
        for column in columns:
            for label, element in column.items() if isinstance(column, Mapping) else column:
                if element:
                    equations[label].append((self.unknowns, element))
            self.unknowns += 1
        fixed = [
            (g.constant or k in may_hold) and k not in free_of
            for k, g in enumerate(tower.generators)
        ]
        # Slot 0 is the tower's spare, always 0: with it, `itemgetter` returns tuples.
        self._constants = [tower.slot(k) for k, constant in enumerate(fixed) if constant]
        variables = [tower.slot(k) for k, constant in enumerate(fixed) if not constant]
        self._constant_part = itemgetter(0, 0, *self._constants)
        self._variable_part = itemgetter(0, 0, *variables)
        self._monomials: dict[tuple[int, ...], int] = {}
        self._functions: dict[tuple[int, ...], int] = {}
        self._pieces: dict[tuple[int, str], list[tuple[int, _Coefficient]]] = {}
        rows = [row for terms in equations.values() for row in self._rows_of(terms)]
        self._rows, self._open = _without_forced_zeros(rows, self.unknowns)
        self._is_dense = sum(map(len, self._rows)) > _DENSE_ENTRIES
        self._values = [self._constant(exponents) for exponents in self._monomials]

    def kernel(self) -> list[Solution]:
        """A proved basis of all solutions. Each ends in a 1, at a column where the others are 0."""
        return self._solutions(only_last=False)

    def particular(self) -> Solution | None:
        """The simplest solution whose last unknown is 1: pass the inhomogeneous part last.

        A solution is proved. None rests on one random point modulo a 62-bit prime.
        """
        return next(iter(self._solutions(only_last=True)), None)

    def dependent(self) -> set[int]:
        """The columns that are combinations of earlier ones, at one random point. No proof."""
        return set(self._modular(0)[0])

    def _rows_of(self, terms: list[tuple[int, Element]]) -> Iterable[dict[int, _Coefficient]]:
        common = self.tower.one.parts()[0]
        for _, element in terms:
            denominator = element.parts()[1]
            if not (denominator.is_one() or denominator == common):
                common = times(common, denominator / costly.gcd(common, denominator))
        name = str(common)
        rows: dict[int, dict[int, _Coefficient]] = defaultdict(dict)
        for j, element in terms:
            key = id(element), name
            if key not in self._pieces:
                numerator, denominator = element.parts()
                if denominator != common:
                    numerator = times(numerator, common / denominator)
                self._pieces[key] = self._split(numerator)
            for function, coefficient in self._pieces[key]:
                row = rows[function]
                if j not in row:
                    row[j] = coefficient
                elif total := _add(row.pop(j), coefficient):
                    row[j] = total
        return rows.values()

    def _split(self, polynomial: Polynomial) -> list[tuple[int, _Coefficient]]:
        self.tower.meter(10 * len(polynomial))
        pieces: dict[int, _Coefficient] = {}
        functions, monomials = self._functions, self._monomials
        for exponents, number in terms_of(polynomial):
            function = functions.setdefault(self._variable_part(exponents), len(functions))
            monomial = monomials.setdefault(self._constant_part(exponents), len(monomials))
            pieces[function] = (*pieces.get(function, ()), (monomial, number))
        return list(pieces.items())

    def _constant(self, exponents: tuple[int, ...]) -> Element:
        context = self.tower.context
        value = context.constant(1)
        for slot, power in zip(self._constants, exponents[2:], strict=True):
            value *= context.gen(slot) ** power
        return self.tower.polynomial(value)

    def _modular(self, seed: int) -> tuple[dict[int, Vector], list[Vector]]:
        """The solutions by their last columns, and the equations, at a point modulo a prime.

        Of many long equations a sample is taken, and then of those that its solutions violate.
        """
        point = Point(self.tower, seed)
        values = [nmod(point(value), point.prime) for value in self._values]
        rows, enough = self._rows, _SPARE_ROWS * len(self._open)
        residues: list[Vector] = [{} for _ in rows]
        unmet = list(range(len(rows)))
        while True:
            stride = max(1, len(unmet) // enough) if self._is_dense else 1
            for i in unmet[::stride]:
                self.tower.meter(10 * len(rows[i]))
                residues[i] = _evaluated(rows[i], values)
            kernel = Elimination(map(dict, residues)).kernel(self._open, nmod(1, point.prime))
            trial: Vector = {}
            for weight, vector in zip(point.random(len(kernel)), kernel.values(), strict=True):
                add_multiple(trial, weight, vector)
            unmet = [i for i in unmet if stride > 1 and _violates(trial, rows[i], values)]
            if not unmet:
                return row_reduce(kernel.values(), max), residues

    def _solutions(self, only_last: bool) -> list[Solution]:
        if not self._open or (only_last and self.unknowns - 1 not in self._open):
            return []
        for seed in count():
            guides, residues = self._modular(seed)
            if only_last:
                guides = {j: guide for j, guide in guides.items() if j == self.unknowns - 1}
            solutions = self._lift(guides, residues)
            if solutions is not None:  # else the point was special
                return solutions
        raise AssertionError("unreachable")

    def _lift(self, guides: dict[int, Vector], residues: list[Vector]) -> list[Solution] | None:
        """Exact solutions with the supports of the modular ones."""
        support = {j for guide in guides.values() for j in guide}
        values = [value.parts()[0] for value in self._values]
        by_column: dict[int, Solution] = {j: {} for j in support}
        for i, row in enumerate(self._rows):
            for j in row.keys() & support:
                by_column[j][i] = self.tower.polynomial(sum(values[m] * c for m, c in row[j]))

        def solves(solution: Solution) -> bool:
            sums: Solution = defaultdict(lambda: self.tower.zero)
            for j, value in solution.items():
                for i, entry in by_column[j].items():
                    sums[i] += entry * value
            return not any(sums.values())

        found: dict[int, Solution] = {}
        for last, guide in guides.items():
            numbers = {j: small_fraction(value) for j, value in guide.items()}
            guess = {j: self.tower.number(n) for j, n in numbers.items() if n is not None}
            if len(guess) == len(guide) and solves(guess):
                found[last] = guess
        missing = guides.keys() - found.keys()
        support = {j for last in missing for j in guides[last]}
        restricted = [{j: row[j] for j in row.keys() & support} for row in residues]
        needed = Elimination(restricted, keep=missing).used
        rows = [{j: by_column[j][i] for j in self._rows[i].keys() & support} for i in needed]
        lifted = Elimination(rows, keep=missing).kernel(missing, self.tower.one)
        if not all(map(solves, lifted.values())):
            return None
        return [dict(sorted(solution.items())) for _, solution in sorted((found | lifted).items())]


def _add(left: _Coefficient, right: _Coefficient) -> _Coefficient:
    total = dict(left)
    for monomial, number in right:
        total[monomial] = total.get(monomial, 0) + number
    return tuple(term for term in total.items() if term[1])


def _evaluated(row: dict[int, _Coefficient], values: list[nmod]) -> Vector:
    residues = ((j, sum(values[m] * number for m, number in terms)) for j, terms in row.items())
    return {j: residue for j, residue in residues if residue}


def _violates(vector: Vector, row: dict[int, _Coefficient], values: list[nmod]) -> bool:
    shared = _evaluated({j: row[j] for j in row.keys() & vector.keys()}, values)
    return bool(sum(vector[j] * residue for j, residue in shared.items()))


def _without_forced_zeros(rows: list[Vector], unknowns: int) -> tuple[list[Vector], set[int]]:
    """An equation with one unknown says that it is zero. Returns the other rows and unknowns."""
    holders: list[list[Vector]] = [[] for _ in range(unknowns)]
    for row in rows:
        for j in row:
            holders[j].append(row)
    remaining = set(range(unknowns))
    stack = [row for row in rows if len(row) == 1]
    while stack:
        for j in list(stack.pop()):
            remaining.remove(j)
            for row in holders[j]:
                del row[j]
                if len(row) == 1:
                    stack.append(row)
    return [row for row in rows if row], remaining


def small_fraction(residue: nmod) -> fmpq | None:
    """The fraction with this residue, if one has far fewer digits than the prime (Wang)."""
    bound = isqrt(residue.modulus()) >> 5
    (a, b), (c, d) = (residue.modulus(), 0), (int(residue), 1)
    while c > bound:
        quotient = a // c
        (a, b), (c, d) = (c, d), (a - quotient * c, b - quotient * d)
    return fmpq(c, d) if abs(d) <= bound else None
