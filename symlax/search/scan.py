"""Which members of a family have a genuine pair.

The tests of integrability leave some loci open, and each is searched. Where a locus still has free
constants, one more search solves for them together with the pair. Each value or relation at which
that finds flat pairs becomes a *guess*, and a search on that member alone must then prove it.
"""

from __future__ import annotations

import math
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass

import numpy as np
import sympy as sp

from symlax.algebra.loci import Locus
from symlax.ansatz import Ansatz
from symlax.errors import InputError
from symlax.proof import Proof
from symlax.proof.obstructions.classification import (
    ONLY_GENERIC,
    PASSES,
    SINGULAR,
    Open,
    Sieve,
    exceptions,
)
from symlax.proof.work import STOP, OutOfTime
from symlax.rounding.special_values import Conditions, curve_conditions, point_conditions
from symlax.runner import Deadline, Progress, Workers
from symlax.search.free_constants import FamilyStage
from symlax.search.proving import Found
from symlax.search.rounds import PairSearch
from symlax.search.scalings import scalable
from symlax.search.schedule import Schedule
from symlax.search.unmixing import unmix
from symlax.solving import tuning
from symlax.solving.stages import Engine
from symlax.systems import System
from symlax.systems.special_cases import is_triangular, special_case

UNTESTED = Open({}, (), "the scan ended before the tests did")


@dataclass(eq=False)
class GuessedValues:
    """Values of the constants, and the `system` with them.

    `sizes` are those of the flat pairs that point to it, and `hits` their number.
    """

    conditions: Conditions
    system: System
    sizes: list[int]
    hits: int = 0
    tries: int = 0
    spent: float = 0.0
    found: Found | None = None
    starts: int = 0


@dataclass(eq=False)
class _Search:
    """One that runs on an open locus, for its generic member or for its special ones."""

    member: GuessedValues
    reluctance: float
    is_generic: bool
    engine: PairSearch | Schedule | None = None
    spent: float = 0.0
    starts: int = 0
    is_spent: bool = False

    def turn(self) -> float:
        return self.reluctance * (self.spent + tuning.GUESS_EFFORT)


class ConstantScan:
    """`left` is what is open, with the cases that are proved so far."""

    def __init__(self, system: System, ansatz: Ansatz, seed: int) -> None:
        self._system, self._ansatz, self._seed = system, ansatz, seed
        self.sieve = Sieve(system)
        self.left = [UNTESTED]
        self.guesses: list[GuessedValues] = []
        self._searches: list[_Search] = []
        self._seen: set[Locus] = set()
        self._covers: dict[tuple[Locus, GuessedValues], bool] = {}
        self._last_find = 0.0

    @property
    def starts(self) -> int:
        return sum(s.starts for s in self._searches) + sum(g.starts for g in self.guesses)

    def _spent(self) -> float:
        return sum(search.spent for search in self._searches)

    def run(self, workers: Workers, bar: Progress, starts: float) -> None:
        deadline = workers.deadline
        self._sift(deadline)
        while self.left and not deadline.expired:
            searches = [
                search
                for search in self._searches
                if not (search.is_spent or self.is_covered(search.member.conditions))
                and search.starts < starts
            ]
            if self._spent() > max(tuning.SCAN_EFFORT, tuning.SCAN_PATIENCE * self._last_find):
                searches = [s for s in searches if s.is_generic and not s.spent]
            own = [search.member for search in self._searches if search.is_generic]
            leads = [g for g in self.guesses if g not in own and not self.is_covered(g.conditions)]
            untried = [guess for guess in leads if guess.tries < max(1, len(guess.sizes))]
            on_leads = sum(guess.spent for guess in self.guesses)
            on_families = sum(s.spent for s in self._searches if not s.is_generic)
            search = min(searches, key=_Search.turn, default=None)
            if search and search.is_generic and not (untried and search.spent and on_leads < 2):
                self._go_on(search, workers, bar, starts)
            elif untried and (search is None or on_leads < 2 + on_families):
                self._try(min(untried, key=_turn), workers, bar)
            elif search is None:
                return
            elif leads and on_leads < on_families / 4:
                self._try(min(leads, key=_turn), workers, bar)
            else:
                self._solve_for_constants(search, workers, bar)

    def _sift(self, deadline: Deadline) -> None:
        """Find what is open now, and plan searches for what is new in it."""
        proved = [(guess.conditions, guess.found.proof) for guess in self.guesses if guess.found]
        self.left = left_in_time(self.sieve, proved, deadline)
        for one in self.left:
            locus = Locus(one.locus.values)
            if locus in self._seen or one.reason == SINGULAR:
                continue
            self._seen.add(locus)
            member = self._guess(one.conditions)
            # Where a case's proof stops, the equations are mostly degenerate: one try is enough.
            if member and not any(locus.lies_in(_locus(c)) for c, _ in proved):
                self._plan(member, one)

    def _plan(self, member: GuessedValues, one: Open) -> None:
        system, passes = member.system, one.reason == PASSES and not one.relations
        reluctance = tuning.TRIANGULAR_RELUCTANCE if is_triangular(system) else 1.0
        on_generic, on_special = (1, tuning.RELUCTANCE) if passes else (tuning.RELUCTANCE, 1)
        generic = _Search(member, reluctance * on_generic, is_generic=True)
        generic.is_spent = one.reason == ONLY_GENERIC or bool(one.relations)
        self._searches.append(generic)
        if not system.symbols:
            return
        # All values but 0 of a constant that can be scaled away give the same equations.
        scaled = scalable(system)
        for symbols in [system.symbols, *([symbol] for symbol in scaled)]:
            self._guess(_within(member, dict.fromkeys(symbols, sp.S.Zero)))
        if len(scaled) < len(system.symbols):
            self._searches.append(_Search(member, reluctance * on_special, is_generic=False))

    def _go_on(self, search: _Search, workers: Workers, bar: Progress, starts: float) -> None:
        """The search for the generic member's pair is resumed, for longer each time."""
        member, effort = search.member, tuning.SCAN_GROWTH * search.spent + tuning.GUESS_EFFORT
        search.is_spent = True
        with _tolerant(member):
            if not isinstance(search.engine, PairSearch):
                ansatz = Ansatz(size=self._ansatz.size, degree=self._ansatz.degree)
                search.engine = PairSearch(member.system, ansatz, Engine(), self._seed)
            pairs, schedule = search.engine, search.engine.schedule
            pairs.run(workers, bar, starts=starts, effort=effort)
            if not pairs.proved.genuine and (
                not effort <= schedule.spent <= tuning.SCAN_HOLLOW_EFFORT
                or schedule.starts >= starts
            ):
                pairs.finish(workers.deadline)
            search.spent, search.starts = schedule.spent, schedule.starts
            search.is_spent = not effort <= schedule.spent < tuning.LOCUS_EFFORT
            self._take(member, pairs, workers.deadline)

    def _solve_for_constants(self, search: _Search, workers: Workers, bar: Progress) -> None:
        member, search.is_spent = search.member, True
        with _tolerant(member):
            if not isinstance(search.engine, Schedule):
                change = unmix(member.system)
                system = change.system if change else member.system
                search.engine = Schedule(system, self._ansatz, Engine(), self._seed, FamilyStage)
            schedule = search.engine
            effort = schedule.spent + tuning.FAMILY_EFFORT * (1 + schedule.spent) ** 0.5
            for turn, report in schedule.reports(workers, effort):
                for samples in report.constants:
                    self._note(member, samples, turn.choice.size)
                status = f"{self.starts:,} starts, {sum(bool(g.found) for g in self.guesses)} cases"
                bar.update(workers.deadline.elapsed, status)
            search.spent, search.starts = schedule.spent, schedule.starts
            search.is_spent = schedule.spent < effort

    def _note(self, member: GuessedValues, samples: np.ndarray, size: int) -> None:
        symbols = member.system.symbols
        guess = next(
            (
                guess
                for guess in self.guesses
                if len(guess.conditions) > len(member.conditions)
                and (len(samples) > 2 or not guess.system.symbols)
                and _holds(guess.conditions, member, samples)
            ),
            None,
        )
        if guess is None:
            conditions = (point_conditions if len(samples) == 2 else curve_conditions)(
                samples, symbols
            )
            guess = None if conditions is None else self._guess(_within(member, conditions))
        if guess is not None and guess is not member:
            guess.hits += 1
            if size not in guess.sizes:
                guess.sizes.append(size)

    def _guess(self, conditions: Conditions | None) -> GuessedValues | None:
        if conditions is None:
            return None
        conditions = {s: conditions[s] for s in self._system.symbols if s in conditions}
        known = next((guess for guess in self.guesses if guess.conditions == conditions), None)
        if known is None and (system := special_case(self._system, conditions)):
            self.guesses.append(known := GuessedValues(conditions, system, []))
        return known

    def _try(self, guess: GuessedValues, workers: Workers, bar: Progress) -> None:
        """First at each size that pointed to it. Later at all sizes, for longer each time."""
        size = guess.sizes[guess.tries] if guess.tries < len(guess.sizes) else self._ansatz.size
        effort = tuning.GUESS_EFFORT * (size or 3) / 2 + (
            0 if guess.tries < len(guess.sizes) else guess.spent
        )
        guess.tries += 1
        guess.spent += effort / 2
        with _tolerant(guess):
            ansatz = Ansatz(size=size, degree=self._ansatz.degree)
            search = PairSearch(guess.system, ansatz, Engine(), self._seed + guess.tries)
            search.run(workers, bar, effort=effort)
            search.finish(workers.deadline)
            guess.spent += max(search.schedule.spent - effort / 2, 0)
            guess.starts += search.schedule.starts
            self._take(guess, search, workers.deadline)

    def _take(self, guess: GuessedValues, search: PairSearch, deadline: Deadline) -> None:
        for found in search.proved.genuine[:1]:
            guess.found, self._last_find = found, self._spent()
            self._sift(deadline)
            locus = _locus(guess.conditions)
            if any(locus.lies_in(one.locus) for one in self.left):
                for factor in found.proof.excluded:
                    self._follow_exception(guess, factor)

    def _follow_exception(self, guess: GuessedValues, factor: sp.Expr) -> None:
        """Where a case's proof does not reach, another pair may."""
        for symbol in reversed(guess.system.symbols):
            if factor.is_polynomial(symbol) and 1 <= sp.degree(factor, symbol) <= 2:
                for root in sp.roots(factor, symbol):
                    self._guess(_within(guess, {symbol: root}))
                return

    def is_covered(self, conditions: Conditions, *, by_others: bool = False) -> bool:
        """Whether a proved case holds these values."""
        for guess in self.guesses:
            if guess.found is None or (by_others and guess.conditions == conditions):
                continue
            key = _locus(conditions), guess
            if key not in self._covers:
                beyond = exceptions(key[0], guess.conditions, guess.found.proof)
                self._covers[key] = beyond is not None
            if self._covers[key]:
                return True
        return False

    @property
    def unproved(self) -> tuple[Conditions, ...]:
        """The guesses that had flat pairs, but no proof."""
        met = (guess.conditions for guess in self.guesses if guess.hits)
        return tuple(conditions for conditions in met if not self.is_covered(conditions))

    def cases(self) -> tuple[GuessedValues, ...]:
        """The guesses that were proved, without those that a wider one holds."""
        kept = [
            guess
            for guess in self.guesses
            if guess.found and not self.is_covered(guess.conditions, by_others=True)
        ]
        return tuple(
            sorted(
                kept,
                key=lambda case: (
                    len(case.conditions),
                    [sp.default_sort_key(v) for v in case.conditions.values()],
                ),
            )
        )


def left_in_time(
    sieve: Sieve, cases: list[tuple[Conditions, Proof]], deadline: Deadline
) -> list[Open]:
    """What the tests have not reached by the deadline stays open."""
    earliest = time.monotonic() + tuning.SIFTING_SECONDS

    def stop() -> None:
        if deadline.expired and time.monotonic() > earliest:
            raise OutOfTime

    token = STOP.set(stop)
    try:
        return sieve.left(cases)
    finally:
        STOP.reset(token)


def _turn(guess: GuessedValues) -> float:
    """Leads that come up often and have short values go first."""
    length = sum(len(str(value)) for value in guess.conditions.values())
    return (guess.spent + tuning.GUESS_EFFORT) * (4 + length) / (1 + math.log1p(guess.hits))


def _locus(conditions: Conditions) -> Locus:
    return Locus(tuple(conditions.items()))


def _within(member: GuessedValues, values: Conditions) -> Conditions | None:
    """The conditions of the member, with values for some of its constants."""
    with suppress(ZeroDivisionError, InputError):
        locus = _locus(member.conditions).with_values(values)
        return locus and dict(locus.values)
    return None


def _tolerant(member: GuessedValues) -> AbstractContextManager[None]:
    """A special member may be degenerate, as when its constraint factors."""
    return suppress(InputError) if member.conditions else nullcontext()


def _holds(conditions: Conditions, member: GuessedValues, samples: np.ndarray) -> bool:
    for sample in samples[-2:]:
        at = dict(zip(member.system.symbols, map(sp.sympify, sample), strict=True))
        at |= {symbol: value.xreplace(at) for symbol, value in member.conditions.items()}
        for symbol, value in conditions.items():
            number = complex(value.xreplace(at))
            if not abs(number - complex(at[symbol])) <= 1e-4 * (abs(number) + 1e-2):
                return False
    return True
