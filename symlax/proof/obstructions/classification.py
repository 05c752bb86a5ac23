"""Which members of a family are neither proved to have a pair, nor proved not integrable.

A test's conditions cut the family down to some loci, and so does each polynomial that the test
took not to vanish. Each locus is a smaller family, and is tested afresh. So a member is dropped
only by a theorem that covers that very member.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy as sp

from symlax.algebra.loci import Locus, pieces
from symlax.errors import InputError, LimitError
from symlax.proof.obstructions.admissible import admissible_cases
from symlax.proof.obstructions.finding import DoesNotApply
from symlax.proof.obstructions.natural import natural_form
from symlax.proof.obstructions.table import TESTS, run_tests
from symlax.proof.verdict import CUT_SHORT, Proof
from symlax.proof.work import Meter, Undecided, look_at_the_clock
from symlax.systems import System
from symlax.systems.kinds import MECHANICS
from symlax.systems.newton import with_hamiltonian
from symlax.systems.special_cases import special_case

MAX_TESTED = 600  # loci of one family
SOLVING_WORK = 300_000_000  # for one set of conditions

# Why members are open.
PASSES = "no test rules it out"
NO_TEST = "no test applies, or none ends within its limit on work"
SINGULAR = "a denominator of the equations vanishes"
ONLY_GENERIC = "generic members are not integrable, but no test names the exceptions"

_GENERIC = "For generic values of the constants, it"
_RATIONAL = (
    "It is not Liouville integrable with first integrals that are rational in the variables."
)
_FAILURES = (Undecided, InputError, LimitError, ZeroDivisionError)

Conditions = dict[sp.Symbol, sp.Expr]
Cases = list[Sequence[sp.Expr]]


class Open(NamedTuple):
    """Members that are not settled: they have the `conditions`, and the `relations` vanish."""

    conditions: Conditions
    relations: tuple[sp.Expr, ...]
    reason: str

    @property
    def locus(self) -> Locus:
        return Locus(tuple(self.conditions.items()), self.relations)


class _Cut(NamedTuple):
    """A member is ruled out in this `sense`, unless all polynomials of one of the `cases` vanish.

    With no sense, the `reason` says why nothing is ruled out.
    """

    cases: Cases
    sense: str = ""
    reason: str = ""


class Sieve:
    """It remembers each test, so it can be asked again as more cases are proved."""

    def __init__(self, family: System) -> None:
        self.family = family
        #: What was ruled out, for one member or another.
        self.senses: dict[str, None] = {}
        self._cuts: dict[object, _Cut] = {}
        self._pieces: dict[object, list[Locus]] = {}

    def left(self, cases: Sequence[tuple[Conditions, Proof]] = ()) -> list[Open]:
        """Every member is in one of these, or in a case that is genuine there, or ruled out."""
        genuine = [case for case in cases if _names_every_exception(case[1], self.family.symbols)]
        try:
            poles = _poles(self.family)
            singular = [piece for pole in poles for piece in self._split(Locus(), pole)]
        except (*_FAILURES, sp.PolynomialError):
            return [Open({}, (), "its denominators could not be solved for the constants")]
        found = [_open(piece, SINGULAR) for piece in singular]
        found += self._walk(Locus().without(pole[0] for pole in poles if not pole[1:]), genuine)
        distinct: dict[Locus, Open] = {}
        for one in found:
            distinct.setdefault(one.locus, one)
        return list(distinct.values())

    def _walk(self, locus: Locus, cases: list[tuple[Conditions, Proof]]) -> Iterator[Open]:
        try:
            held = (exceptions(locus, *case) for case in cases)
            beyond = min((own for own in held if own is not None), key=len, default=None)
            cut = self._cut(locus) if beyond is None else _Cut(beyond)
            smaller = [piece for case in cut.cases for piece in self._split(locus, case)]
        except _FAILURES as cause:
            cut = _Cut([], reason=f"the tests stopped early: {cause}".rstrip(".: "))
        if cut.reason:
            yield _open(locus, cut.reason)
            return
        self.senses |= {cut.sense: None} if cut.sense else {}
        for piece in smaller:
            if len(piece.values) > len(locus.values):
                yield from self._walk(piece, cases)
            else:
                yield _open(piece, "its equations could not be solved for a constant")

    def _split(self, locus: Locus, polynomials: Sequence[sp.Expr]) -> list[Locus]:
        key = locus, tuple(polynomials)
        if key not in self._pieces:
            meter = Meter(SOLVING_WORK, None)
            self._pieces[key] = pieces(locus, polynomials, self.family.symbols, meter)
        return self._pieces[key]

    def _cut(self, locus: Locus) -> _Cut:
        if locus.values not in self._cuts:
            look_at_the_clock()
            member = special_case(self.family, dict(locus.values))
            if member is None:
                return _Cut([], reason=SINGULAR)
            if len(self._cuts) >= MAX_TESTED:
                return _Cut([], reason="the family has too many cases to test them all")
            self._cuts[locus.values] = _tested(member)
        return self._cuts[locus.values]


def widest(left: Sequence[Open]) -> list[Open]:
    """Without those that lie in another. Singular members are always named."""
    kept: list[Open] = []
    for one in sorted(left, key=lambda one: (len(one.conditions) + len(one.relations), str(one))):
        if one.reason == SINGULAR or not any(one.locus.lies_in(other.locus) for other in kept):
            kept.append(one)
    return kept


def _open(locus: Locus, reason: str) -> Open:
    return Open(dict(locus.values), locus.relations, reason)


def exceptions(locus: Locus, conditions: Conditions, proof: Proof) -> Cases | None:
    """Where on the locus a case's proof does not reach. None if the case does not hold it."""
    if proof.verdict != "genuine" or not locus.lies_in(Locus(tuple(conditions.items()))):
        return None
    groups = [(sp.denom(sp.together(value)),) for value in conditions.values()]
    groups += [(factor,) for factor in proof.excluded]
    try:
        there = [[sp.numer(locus.on(p)) for p in g] for g in [*groups, *proof.excluded_together]]
    except ZeroDivisionError:
        return None
    return list(there) if all(any(p != 0 for p in group) for group in there) else None


def _names_every_exception(proof: Proof, symbols: Sequence[sp.Symbol]) -> bool:
    return CUT_SHORT not in proof.reason and not sp.Tuple(*proof.positive).has(*symbols)


def _stated(system: System) -> sp.Tuple:
    parts = [*(rhs for _, rhs in system.equations), *system.constraints]
    parts += [] if system.hamiltonian is None else [system.hamiltonian]
    parts += [] if system.brackets is None else list(system.brackets)
    return sp.Tuple(*parts).xreplace(dict(system.parameters))


def _poles(system: System) -> list[list[sp.Expr]]:
    """For each denominator, the polynomials in the constants that together make it vanish."""
    bases = {p.base for p in _stated(system).atoms(sp.Pow) if p.exp.is_negative}
    poles = []
    for base in sorted((b for b in bases if b.has(*system.symbols)), key=sp.default_sort_key):
        parts: dict[sp.Expr, sp.Expr] = {}
        for term in sp.Add.make_args(sp.expand(sp.numer(sp.together(base)))):
            factors = sp.Mul.make_args(term)
            own = sp.Mul(*(f for f in factors if f.free_symbols <= set(system.symbols)))
            parts[term / own] = parts.get(term / own, 0) + own
        poles.append(list(parts.values()))
    return poles


def _tested(member: System) -> _Cut:
    """By the first theorem that rules out the generic member, and names every exception."""
    stated = _stated(member)
    member = replace(member, symbols=tuple(s for s in member.symbols if stated.has(s)))
    if member.symbols and member.kind is MECHANICS and (cases := _admissible(member)) is not None:
        return _Cut(cases, _RATIONAL)
    reason = NO_TEST
    for test in TESTS.get(member.kind.name, ()):
        for found in run_tests(member, [test]) if test.quick else ():
            if found.proves and not member.symbols:
                return _Cut([], found.sense)
            if found.proves and found.conditions:
                cases = [found.conditions, *([assumed] for assumed in found.assumed)]
                return _Cut(cases, found.sense.replace(_GENERIC, "It"))
            if found.proves:
                reason = ONLY_GENERIC
            elif found.outcome == "passes" and reason == NO_TEST:
                reason = PASSES
    look_at_the_clock()
    return _Cut([], reason=reason)


def _admissible(member: System) -> Cases | None:
    """Those of the table, and the members whose kinetic matrix is singular or has a pole."""
    cases = admissible_cases(member)
    if cases is None:
        return None
    try:
        kinetic = natural_form(with_hamiltonian(member)).kinetic
    except DoesNotApply:
        return None
    walls = [sp.numer(sp.cancel(kinetic.det())), *(sp.denom(sp.cancel(k)) for k in kinetic)]
    return [*cases, *([wall] for wall in dict.fromkeys(walls))]
