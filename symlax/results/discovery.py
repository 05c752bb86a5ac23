"""The outcome of a search: the best pair with its verdict, and what was tried."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import sympy as sp

from symlax.conserved.tidy import tidied
from symlax.language.messages import located
from symlax.printing import Block, Heading, Table
from symlax.proof import Proof, prove
from symlax.proof.mechanics import as_assembled
from symlax.reading import pair_from_dict
from symlax.results.lax import LaxResult, proved_again
from symlax.results.matrices import pair_in_short
from symlax.results.obstructions import NOT_INTEGRABLE, Obstructions
from symlax.results.records import Words, record

_ROWS_SHOWN = 12


class Tried(NamedTuple):
    """One ansatz. `closest` is the least residual of a miss, over its distance from a fake."""

    basis: str
    size: int
    unknowns: int
    starts: int
    flat: int
    closest: float | None


@dataclass(frozen=True, repr=False)
class Discovery(LaxResult):
    """`others` are further pairs: inequivalent genuine ones, or the `partial` ones met on the way.

    `seconds` is the time in each stage. `obstructions` is set where they ended the search.
    """

    kind: ClassVar[str] = "discovery"

    others: tuple[LaxResult, ...] = ()
    tried: tuple[Tried, ...] = ()
    seconds: Mapping[str, float] = field(default_factory=dict, compare=False)
    seed: int = 0
    advice: Words = ""
    interrupted: bool = False
    note: Words = ""
    obstructions: Obstructions | None = None

    def ruled_out(self, obstructions: Obstructions) -> Self:
        """The same, for a search that a proof of non-integrability has ended."""
        steps = "To search all the same, give an ansatz or a number of starts."
        if self.system.symbols:
            steps = f"'scan' looks for special values. {steps}"
        why = f"The search stopped: the system is {NOT_INTEGRABLE}. {obstructions.sense} {steps}"
        if self.pair is None:
            return replace(self, proof=Proof("none", why), advice="", obstructions=obstructions)
        return replace(self, advice=why, obstructions=obstructions)

    @cached_property
    def shown_integrals(self) -> Sequence[sp.Expr]:
        """As `integrals` writes them. They are as many, and are functions of the proof's."""
        return tidied(self.system, self.pair, self.proof.integrals)

    @property
    def starts(self) -> int:
        return sum(row.starts for row in self.tried)

    @property
    def pairs(self) -> list[LaxResult]:
        """Every pair that was kept, the best first."""
        own = [] if self.pair is None else [LaxResult(self.system, self.pair, self.proof)]
        return [*own, *self.others]

    def blocks(self) -> list[Block]:
        blocks = super().blocks() + [self.note] * bool(self.note)
        if self.obstructions:
            blocks += self.obstructions.findings(proofs_only=True)
        for other in self.others:
            assert other.pair is not None
            blocks += [
                Heading(f"Another pair: {other.verdict}"),
                *pair_in_short(other.pair, self.system),
                other.proof.reason,
            ]
        if self.advice:
            header = ["basis", "size", "unknowns", "starts", "flat", "closest"]
            rows = sorted(self.tried, key=lambda row: -row.starts * row.unknowns)
            shown = sorted(rows[:_ROWS_SHOWN], key=self.tried.index)
            blocks += [Heading("What was tried"), Table(header, shown)] * bool(rows)
            if len(rows) > len(shown):
                blocks.append(f"{len(rows) - len(shown)} more ansätze are listed under 'tried'.")
            blocks.append(self.advice)
        return blocks

    def history_shown(self) -> str:
        return "the table of what was tried" if self.advice and self.tried else ""

    def to_data(self) -> dict[str, Any]:
        others = [other.attributes("verdict pair") for other in self.others]
        search = self.attributes("tried seconds seed advice interrupted obstructions")
        search |= self.attributes("note") if self.note else {}
        return super().to_data() | {"others": others} | search

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        system, pair, proof = proved_again(data)
        proof = as_assembled(proof) if data.get("hollow") is True else proof
        with located("others"):
            pairs = [pair_from_dict(other["pair"], system) for other in data.get("others", ())]
            others = tuple(LaxResult(system, other, prove(system, other)) for other in pairs)
        known = {"pair": pair, "proof": proof, "others": others, "obstructions": None}
        result = record(cls, data, system=system, **known)
        if data.get("obstructions") and (quick := Obstructions.of(system, quick=True)).proved:
            return result.ruled_out(quick)
        return result
