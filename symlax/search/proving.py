"""From the search's numerical candidates to proved pairs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from symlax.algebra import UnsupportedError
from symlax.errors import LimitError
from symlax.proof import Proof, prove
from symlax.proof.mechanics import as_assembled
from symlax.reading import pair_from_dict, pair_to_dict
from symlax.rounding.exact import Rounded
from symlax.rounding.fixed_gauge import round_in_ansatz
from symlax.rounding.rounder import round_pair
from symlax.rounding.spinors import on_bivectors
from symlax.rounding.textbook import for_print
from symlax.runner import Deadline
from symlax.runner.stopwatch import Stopwatch
from symlax.search.schedule import Choice, Schedule
from symlax.solving import tuning
from symlax.solving.batches import Candidate
from symlax.solving.matrices import tolerant
from symlax.solving.merit import Merit
from symlax.solving.methods import method_of
from symlax.systems import FIELDS, Pair, System, lam
from symlax.systems.kinds import MECHANICS


class _OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Found:
    """`price` ranks equivalent pairs by how they read. A plain one is not worth improving."""

    pair: Pair
    proof: Proof
    price: float
    is_plain: bool
    is_hollow: bool

    @property
    def labelled(self) -> Proof:
        return as_assembled(self.proof) if self.is_hollow else self.proof


@dataclass(eq=False)
class _Block:
    """A pair that is not enough by itself, but may be in a direct sum."""

    choice: Choice
    candidate: Candidate
    merit: Merit
    is_proved: bool = False
    rounded: Rounded | None = None


class Attempt(NamedTuple):
    """What became of one candidate. A pair that was not proved in time is not `judged`."""

    rounded: Rounded | None
    judged: tuple[Pair, Proof] | None


class ProvedPairs:
    """`carry_back` takes a pair from the schedule's variables to the user's."""

    def __init__(
        self,
        system: System,
        schedule: Schedule,
        carry_back: Callable[[Pair], Pair],
        are_equivalent: Callable[[Pair, Pair], bool],
        stopwatch: Stopwatch,
        wanted: int,
    ) -> None:
        self._wanted = wanted
        self._system, self._schedule, self._carry_back = system, schedule, carry_back
        self._are_equivalent, self._stopwatch = are_equivalent, stopwatch
        self.genuine: list[Found] = []
        self.partial: list[Found] = []
        self.fakes = self.unrounded = self.side_proofs = self._sums = 0
        self.takes_hollow = False
        self._pool: list[_Block] = []
        self._hollow: list[_Block] = []
        self._long: _Block | None = None

    def offer(
        self, choice: Choice, candidate: Candidate, is_heard: bool, attempt: Attempt | None = None
    ) -> None:
        """A worker may have made the `attempt` already."""
        judge = self._schedule.stage(choice).judge
        block = _Block(choice, candidate, candidate.merit)
        if candidate.is_hollow and not self.takes_hollow:
            if _adds_to(self._hollow, block):
                self._hollow.append(block)
            return
        if judge.suffices(block.merit):
            choice.promising += 1
            if not is_heard:
                return
            choice.spent += tuning.PROOF_EFFORT * (1 + 2 * bool(self.genuine))
            is_summand = self._prove_alone(block, attempt)
            choice.failures += not self.genuine
            if not is_summand:
                return
        if not _adds_to(self._pool, block):
            self._pool += [block] * self._may_be_better(block)
            return
        self._pool.append(block)
        if self._sums < tuning.PROMPT_SUMS and self._has_a_sum():
            choice.spent += tuning.PROOF_EFFORT
            self._prove_sum(self._pool)

    def _may_be_better(self, block: _Block) -> bool:
        """Than those that were proved: their merits may be equal, and their verdicts not."""
        pool = self._pool
        if block.is_proved or not all(other.is_proved for other in pool):
            return False
        is_new = sum(other.choice is block.choice for other in pool) < tuning.MOST_PARTIAL
        return is_new and all(block.merit.keeps(other.merit) for other in pool)

    def _has_a_sum(self) -> bool:
        pool = self._pool
        return len(pool) > 1 and self._schedule.stage(pool[-1].choice).judge.suffices(_total(pool))

    def take_direct(self, pairs: Iterable[Pair], keep_partial: bool = False) -> None:
        """Keep the first of these exact pairs that is genuine."""
        for pair in pairs:
            proof = self._prove(pair)
            if keep_partial and proof and proof.verdict == "partial" and not self.partial:
                self.partial.append(Found(pair, proof, 0.0, is_plain=True, is_hollow=False))
            if proof and proof.verdict == "genuine":
                is_plain = all(
                    power.exp <= tuning.PLAIN_POWER
                    for power in pair.first.atoms(sp.Pow)
                    if power.base == lam
                )
                price = 0.0 if is_plain else tuning.HIGH_POWER_PRICE
                self.genuine.append(Found(pair, proof, price, is_plain, is_hollow=False))
                return

    def take_hollow(self) -> None:
        """Pairs that only carry integrals along wait until the others have had their chance."""
        waiting, self._hollow, self.takes_hollow = self._hollow, [], True
        self._prove_long()
        for block in waiting:
            if not self.genuine:
                self.offer(block.choice, block.candidate, is_heard=True)

    def _prove_long(self) -> None:
        block, self._long = self._long, None
        if block and not self.genuine:
            self._prove_alone(block)

    def prove_a_block(self) -> None:
        """Blocks wait to be rounded until the search drags on. They may be `partial` pairs.

        So does their sum, once the first few have failed.
        """
        waiting = [block for block in self._pool if not block.is_proved]
        if self._long:
            self.side_proofs += 1
            self._prove_long()
        elif self._sums >= tuning.PROMPT_SUMS and self._has_a_sum():
            self.side_proofs += 1
            self._prove_sum(self._pool)
        elif waiting:
            self.side_proofs += 1
            block = max(waiting, key=lambda b: b.merit.ranks)
            if not self._prove_alone(block):
                self._pool.remove(block)

    def attempt(self, choice: Choice, candidate: Candidate) -> Attempt:
        """Round and prove. It changes nothing here, so any worker can do it."""
        rounded = self._rounded(choice, candidate)
        return Attempt(rounded, self._judged([rounded]) if rounded else None)

    def _round(self, block: _Block) -> Rounded | None:
        if block.rounded is None:
            self._take_rounded(block, self._rounded(block.choice, block.candidate))
        return block.rounded

    def _take_rounded(self, block: _Block, rounded: Rounded | None) -> None:
        block.rounded, block.merit = rounded, rounded.merit if rounded else block.merit
        self.unrounded += rounded is None

    def _rounded(self, choice: Choice, candidate: Candidate) -> Rounded | None:
        stage, size, rounded = self._schedule.stage(choice), choice.size, None
        with self._stopwatch("rounding"), tolerant():
            if not stage.is_gauge_free:
                ansatz = stage.filling(size), stage.problem(size), stage.units(size)
                return round_in_ansatz(*ansatz, stage.judge, candidate.point)
            rounded = round_pair(stage.table, stage.judge, candidate.matrices, candidate.merit)
            if size == 4 and rounded and not rounded.is_real and self._wants_real_form(choice):
                tensors = on_bivectors(candidate.matrices)
                other = round_pair(stage.table, stage.judge, tensors, candidate.merit)
                if other and other.is_real and other.merit.keeps(rounded.merit):
                    return other
        return rounded

    def _wants_real_form(self, choice: Choice) -> bool:
        """Whether the field equations are real, and their pair may change its size."""
        stage = self._schedule.stage(choice)
        return self._system.kind is FIELDS and not stage.ansatz.size and self._can_be_real(choice)

    def _can_be_real(self, choice: Choice) -> bool:
        """In a sigma model's pair I belongs to the generators of a compact group."""
        return not (choice.level.frame or self._schedule.stage(choice).terms.values.imag.any())

    def _prove_alone(self, block: _Block, attempt: Attempt | None = None) -> bool:
        """Returns whether the block is worth keeping for a sum."""
        block.is_proved = True
        if attempt:
            self._take_rounded(block, attempt.rounded)
        rounded = block.rounded if attempt else self._round(block)
        if rounded is None:
            return False
        price = rounded.price(self._can_be_real(block.choice))
        if len(self.genuine) == self._wanted == 1 and price >= self.genuine[0].price:
            return False  # whatever its verdict, the pair in hand reads better
        is_long = rounded.cost > tuning.LONG_PAIR * len(self._system.variables)
        is_early = not (self.side_proofs or self.takes_hollow or self.genuine)
        if is_long and is_early and self._system.kind is MECHANICS:
            # Its proof may take minutes, and a short pair is likely to come first.
            self._long = min(filter(None, [self._long, block]), key=_cost)
            return False
        verdict = self._record([block], attempt.judged if attempt else self._judged([rounded]))
        # In mechanics a block with H alone is a fake, and yet a good summand.
        has_integrals = method_of(self._system.kind).is_scalable and len(block.merit.gained) > 0
        return verdict == "partial" or (verdict == "fake" and has_integrals)

    def _prove_sum(self, blocks: list[_Block]) -> None:
        judge = self._schedule.stage(blocks[-1].choice).judge
        whole = _total(blocks).ranks[:2]
        for block in sorted(blocks, key=lambda b: (b.merit.ranks, -b.choice.size)):
            rest = [other for other in blocks if other is not block]
            if rest and _total(rest).ranks[:2] == whole:
                blocks = rest
        if len(blocks) == 1 and blocks[0].is_proved:
            return
        self._sums += 1
        spoilt = [block for block in blocks if self._round(block) is None]
        if not spoilt and judge.suffices(_total(blocks)):
            self._record(blocks, self._judged([b.rounded for b in blocks if b.rounded]))
            spoilt = blocks if judge.sees_all(_total(blocks)) else []
        self._pool = [block for block in self._pool if block not in spoilt]

    def _judged(self, summands: list[Rounded]) -> tuple[Pair, Proof] | None:
        try:
            pair = self._carry_back(direct_sum([r.pair for r in summands], self._system))
        except (UnsupportedError, LimitError):
            return None
        if self._system.kind is FIELDS and not self._system.explicit:
            with self._stopwatch("rounding"):
                pair = for_print(pair, self._system)
        proof = self._prove(pair)
        return None if proof is None else (pair, proof)

    def _record(self, blocks: list[_Block], judged: tuple[Pair, Proof] | None) -> str:
        if judged is None:
            return "none"
        (pair, proof), can_be_real = judged, self._can_be_real(blocks[0].choice)
        summands = [block.rounded for block in blocks if block.rounded]
        price = sum(rounded.price(can_be_real) for rounded in summands)
        is_hollow = any(block.candidate.is_hollow for block in blocks)
        is_plain = all(rounded.is_plain(can_be_real) for rounded in summands)
        found = Found(
            pair, proof, price * (tuning.HOLLOW_PENALTY if is_hollow else 1), is_plain, is_hollow
        )
        if proof.verdict == "genuine":
            rivals = [other for other in self.genuine if self._are_equivalent(other.pair, pair)]
            others = [other for other in self.genuine if other not in rivals]
            self.genuine = sorted([*others, min([*rivals, found], key=_price)], key=_price)
        elif proof.verdict == "partial" and all(other.pair != pair for other in self.partial):
            ranked = sorted(
                [*self.partial, found], key=lambda f: (-len(f.proof.integrals), f.price)
            )
            self.partial = ranked[: tuning.MOST_PARTIAL]
        self.fakes += proof.verdict == "fake"
        return proof.verdict

    def _prove(self, pair: Pair) -> Proof | None:
        def checkpoint() -> None:
            if Deadline.has_passed():
                raise _OutOfTime

        try:
            with self._stopwatch("proof"):
                return prove(self._system, pair, checkpoint=checkpoint)
        except (_OutOfTime, UnsupportedError, LimitError):
            return None

    def state(self) -> dict[str, Any]:
        def written(found: Found) -> list[Any]:
            return [
                pair_to_dict(found.pair, self._system),
                found.price,
                found.is_plain,
                found.is_hollow,
            ]

        def numbers(block: _Block) -> list[Any]:
            own = block.candidate
            arrays = own.point, own.matrices, own.merit.seen, own.merit.gained
            parts = [
                [array.shape, array.real.ravel().tolist(), array.imag.ravel().tolist()]
                for array in arrays
            ]
            return [
                block.choice.name,
                parts,
                own.merit.spectrum,
                own.is_hollow,
                block.is_proved,
                block.rounded is not None,
            ]

        return {
            "genuine": list(map(written, self.genuine)),
            "partial": list(map(written, self.partial)),
            "pool": list(map(numbers, self._pool)),
            "long": [numbers(self._long)] if self._long else [],
            "hollow": list(map(numbers, self._hollow)),
            "counts": [self.fakes, self.unrounded, self.side_proofs, self.takes_hollow],
            "sums": self._sums,
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Stored pairs are proved again."""
        for verdict in ("genuine", "partial"):
            for table, *traits in state[verdict]:
                pair = pair_from_dict(table, self._system)
                proof = prove(self._system, pair)
                if proof.verdict == verdict:
                    getattr(self, verdict).append(Found(pair, proof, *traits))
        long: list[_Block] = []
        for key, blocks in (("pool", self._pool), ("hollow", self._hollow), ("long", long)):
            for name, parts, spectrum, is_hollow, is_proved, is_rounded in state.get(key, ()):
                point, matrices, seen, gained = (
                    (np.array(real) + 1j * np.array(imag)).reshape(shape)
                    for shape, real, imag in parts
                )
                merit, choice = Merit(seen, gained, spectrum), self._schedule.named(name)
                blocks.append(
                    _Block(choice, Candidate(point, matrices, merit, is_hollow), merit, is_proved)
                )
                if is_rounded:
                    self._round(blocks[-1])
        self.fakes, self.unrounded, self.side_proofs, self.takes_hollow = state["counts"]
        self._long = next(iter(long), None)
        self._sums = state.get("sums", 0)


def _cost(block: _Block) -> float:
    return block.rounded.cost if block.rounded else 0


def _price(found: Found) -> float:
    return found.price


def _adds_to(peers: list[_Block], block: _Block) -> bool:
    return not peers or _total([*peers, block]).ranks[:2] != _total(peers).ranks[:2]


def _total(blocks: list[_Block]) -> Merit:
    return reduce(add, (block.merit for block in blocks))


def direct_sum(pairs: list[Pair], system: System) -> Pair:
    """The blocks share `lam`. The other symbols of their curves are kept apart."""
    if len(pairs) == 1:
        return pairs[0]
    taken, renamed = {lam, *system.declared}, []
    for pair in pairs:
        bound = sorted(sp.Tuple(*pair.curve).free_symbols - {lam, *system.declared}, key=str)
        fresh = (s for s in sp.numbered_symbols("mu", start=1) if s not in taken | set(bound))
        names = {symbol: next(fresh) if symbol in taken else symbol for symbol in bound}
        taken |= set(names.values())
        renamed.append([part.xreplace(names) for part in (pair.first, pair.second, *pair.curve)])
    first, second = (sp.ImmutableMatrix(sp.diag(*(parts[k] for parts in renamed))) for k in (0, 1))
    return Pair(first, second, tuple(relation for parts in renamed for relation in parts[2:]))
