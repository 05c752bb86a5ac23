"""Whether a gauge and a change of λ carry one pair to another.

Traces of the matrices that a gauge conjugates must agree for all states. That leaves a few
relations between the two spectral parameters, and under each the gauge solves linear equations.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from typing import Literal, NamedTuple

import sympy as sp

from symlax.algebra import Element, coordinates, costly, entries, product, trace
from symlax.errors import InputError, LimitError
from symlax.pairs.gauge import with_lam
from symlax.pairs.intertwiner import Covariant, Map, covariants, find_gauge
from symlax.pairs.rings import connection_of, connections_of
from symlax.proof.characteristic import OverdeterminedError
from symlax.proof.connection import Connection, failure
from symlax.proof.work import WORK_LIMIT, Meter, OutOfWork
from symlax.systems import Pair, System, lam
from symlax.systems.calculus import SystemRing
from symlax.systems.kinds import FIELDS, MECHANICS
from symlax.systems.untangle import untangled

Outcome = Literal["equivalent", "special case", "different", "undecided"]

_MAX_SHEETS = 8
COMPARED = (MECHANICS, FIELDS)


class LamChange(NamedTuple):
    """What to put for λ in the first pair and in the second.

    `curve` binds any new symbol. The second pair's curve symbols in `negated` change sign.
    """

    first: sp.Expr = lam
    second: sp.Expr = lam
    curve: tuple[sp.Expr, ...] = ()
    negated: tuple[sp.Symbol, ...] = ()


class Invariant(NamedTuple):
    name: str
    first: sp.Expr
    second: sp.Expr


@dataclass(frozen=True)
class Comparison:
    outcome: Outcome
    reason: str
    change: LamChange | None = None
    map: Map | None = None
    invariants: tuple[Invariant, ...] = ()


def compare_pairs(system: System, first: Pair, second: Pair) -> Comparison:
    if system.kind not in COMPARED:
        return Comparison("undecided", f"Pairs are not compared for {system.kind.noun}.")
    if change := untangled(system):
        found = compare_pairs(change.system, change.forward(first), change.forward(second))
        back = change.backward
        invariants = tuple(Invariant(name, back(a), back(b)) for name, a, b in found.invariants)
        return replace(found, map=found.map and Map(*map(back, found.map)), invariants=invariants)
    for name, pair in (("first", first), ("second", second)):
        if finding := failure(connection_of(system, pair)):
            raise InputError(f"the {name} pair does not belong to this system. {finding.reason}")
    sizes = sp.Integer(first.first.rows), sp.Integer(second.first.rows)
    if sizes[0] != sizes[1]:
        reason = "No gauge changes the size of the matrices."
        return Comparison("different", reason, invariants=(Invariant("size", *sizes),))
    comparison = _guarded(system, first, second)
    if comparison.outcome == "different" and system.kind is FIELDS and sizes[0] > 2:
        dual = Pair(-first.first.T, -first.second.T, first.curve)
        if _guarded(system, dual, second).outcome == "equivalent":
            hint = " But the first pair's dual, with each A replaced by −Aᵀ, is equivalent to it."
            return replace(comparison, reason=comparison.reason + hint)
    return comparison


def _guarded(system: System, first: Pair, second: Pair) -> Comparison:
    try:
        return _Comparer(system, first, second).compare()
    except (OutOfWork, LimitError):
        return Comparison("undecided", "The expressions grew past the limit on work.")
    except OverdeterminedError:
        return Comparison("undecided", "A differential constraint leaves no invariants to compare.")


class _Comparer:
    def __init__(self, system: System, first: Pair, second: Pair) -> None:
        self.system, self.first, self.second = system, first, second
        self.meter = Meter(WORK_LIMIT, None)
        used = sp.Tuple(
            *(p for pair in (first, second) for p in (pair.first, pair.second, *pair.curve))
        )
        taken = {symbol.name for symbol in (*system.declared, *used.free_symbols)}
        names = chain(["mu", "nu"], (f"mu{k}" for k in count(1)))
        self.names = (sp.Symbol(name) for name in names if name not in taken)
        self.mu = next(self.names)
        bound = sp.Tuple(*(r for r in second.curve if r.has(lam))).free_symbols
        bound -= {lam, *system.declared}
        self.renamed = {symbol: next(self.names) for symbol in sorted(bound, key=str)}
        self.tried: dict[LamChange, Map | str] = {}

    def compare(self) -> Comparison:
        if found := self._attempt(LamChange()):
            return found
        apart = with_lam(_substituted(self.second, self.renamed), self.mu)
        ours, theirs = connections_of(self.system, self.first, apart, free=[self.mu])
        ring = ours.ring
        ring.meter = self.meter
        relation, witnesses, changes = ring.zero.parts()[0], [], [LamChange()]
        for name, left, right in _traces(ours, theirs):
            narrower = _common_factor(ring, ring.polynomial(relation), left - right)
            if narrower == ring.polynomial(relation):
                continue
            relation = narrower.parts()[0]
            witnesses.append(Invariant(name, ring.to_sympy(left), ring.to_sympy(right)))
            changes = list(self._changes(ring, narrower))
            if not changes:
                return self._different(witnesses, "No change of λ makes these invariants agree.")
            for change in changes:
                if found := self._attempt(change):
                    return found
        spectral = ring.descendants([*ring(lam).support(), *ring(self.mu).support()])
        matrices = entries(ours.a_x, ours.a_t, theirs.a_x, theirs.a_t)
        has_lam = not all(entry.free_of(spectral) for entry in matrices)
        # A root of λ has other branches, which were not all tried.
        is_exhaustive = not has_lam or (bool(witnesses) and len(spectral) == 2)
        if is_exhaustive and all(self.tried[change] == "impossible" for change in changes):
            what = self.system.kind.pick(fields="characteristic matrices ∇ᵏC", mechanics="L")
            reason = f"No matrix conjugates one pair's {what} into the other's"
            allowed = ", under any change of λ that these invariants allow" if has_lam else ""
            return self._different(witnesses, f"{reason}{allowed}.")
        return Comparison("undecided", "No invariant tells the pairs apart; no gauge was found.")

    def _different(self, witnesses: list[Invariant], reason: str) -> Comparison:
        if any(witness.second.has(self.mu) for witness in witnesses):
            reason += f" The second pair's λ is written {self.mu}."
        return Comparison("different", reason, invariants=tuple(witnesses))

    def _changes(self, ring: SystemRing, relation: Element) -> Iterator[LamChange]:
        """One for each irreducible factor that holds a spectral parameter."""
        numbers = [g.expression for g in ring.generators if g.relation and g.expression.is_number]
        for polynomial, _ in costly.factor(relation.parts()[0])[1]:
            factors = [ring.plain_expression(polynomial)]
            if not factors[0].has(lam, self.mu):
                continue
            if not factors[0].is_polynomial(lam, self.mu):
                self.tried[unknown := LamChange(curve=tuple(factors))] = "not found"
                yield unknown
                continue
            if all(sp.degree(factors[0], symbol) != 1 for symbol in (lam, self.mu)):
                factors = [f for f, _ in sp.factor_list(factors[0], extension=numbers)[1]]
            yield from map(self._change, factors)

    def _change(self, factor: sp.Expr) -> LamChange:
        def root(symbol: sp.Symbol) -> sp.Expr:
            slope, value = sp.Poly(factor, symbol).all_coeffs()
            return sp.expand(-value / slope) if not slope.is_Add else sp.factor(-value / slope)

        if sp.degree(factor, lam) == 1:
            return LamChange(first=root(lam).xreplace({self.mu: lam}))
        if sp.degree(factor, self.mu) == 1:
            return LamChange(second=root(self.mu))
        if not factor.has(self.mu):
            return LamChange(first=self.mu, curve=(factor.xreplace({lam: self.mu}),))
        return LamChange(second=self.mu, curve=(factor,))

    def _attempt(self, change: LamChange) -> Comparison | None:
        """Try a change of λ, on each sheet of the second pair's curve that a sign reaches."""
        even = [s for s in self.renamed if all(r.subs(s, -s) == r for r in self.second.curve)]
        for sheet in islice(sp.utilities.iterables.subsets(even), _MAX_SHEETS):
            option = change._replace(negated=tuple(sheet))
            if option not in self.tried:
                self.tried[option] = self._gauge_after(option)
            if not isinstance(found := self.tried[option], Map):
                continue
            if sp.Tuple(*change.curve).has(lam) or all(value.has(lam) for value in change[:2]):
                reason = "A gauge carries the first pair to the second."
                return Comparison("equivalent", reason, option, found)
            reason = "One pair is the other at a fixed value of λ, up to a gauge."
            return Comparison("special case", reason, option, found)
        return None

    def _gauge_after(self, change: LamChange) -> Map | str:
        try:
            first, second = with_lam(self.first, change.first), with_lam(self.second, change.second)
        except LimitError:
            raise
        except InputError:  # a pole
            return "impossible"
        second = _substituted(second, {symbol: -symbol for symbol in change.negated})
        if not set(second.curve) <= set(first.curve):
            second = _substituted(second, self.renamed)
        try:
            first = replace(first, curve=(*change.curve, *first.curve))
            return find_gauge(self.system, first, second, self.meter)
        except LimitError:
            raise
        except InputError:  # the two curves do not make one field
            return "not found"


def _substituted(pair: Pair, values: dict[sp.Symbol, sp.Expr]) -> Pair:
    curve = tuple(relation.xreplace(values) for relation in pair.curve)
    return Pair(pair.first.xreplace(values), pair.second.xreplace(values), curve)


def _traces(ours: Connection, theirs: Connection) -> Iterator[tuple[str, Element, Element]]:
    if ours.ring.system.kind is MECHANICS:
        left, right = ours.a_x, theirs.a_x
        for power in range(1, len(left) + 1):
            yield "tr L" if power == 1 else f"tr L^{power}", trace(left), trace(right)
            left, right = product(left, ours.a_x), product(right, theirs.a_x)
        return
    earlier: list[Covariant] = []
    for new in covariants(ours, theirs):
        earlier.append(new)
        for old in earlier:
            name = f"tr({old.name} {new.name})"
            yield name, trace(old.left, new.left), trace(old.right, new.right)


def _common_factor(ring: SystemRing, relation: Element, difference: Element) -> Element:
    """The part of `relation` on which the difference may vanish for all states."""
    rows = coordinates([difference]) if difference else []
    norms = [ring.rationalise(row[0].parts()[0])[1] for row in rows]
    common = relation.parts()[0]
    for norm in norms:
        common = common.gcd(norm)
    return ring.polynomial(common)
