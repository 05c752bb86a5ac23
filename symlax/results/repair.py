"""A mended pair, with what changed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import sympy as sp

from symlax.pairs.changes import Change, Distance
from symlax.pairs.repair import Spectral
from symlax.pairs.rings import connection_of
from symlax.pairs.terms import Alphabet
from symlax.printing import Block, Heading, Table, pair_blocks
from symlax.proof import prove
from symlax.results.lax import LaxResult, proved_again
from symlax.systems import (
    Pair,
    pair_from_dict,
    pair_names,
    pair_to_dict,
    parse_expression,
    to_text,
)


@dataclass(frozen=True, repr=False)
class RepairResult(LaxResult):
    """`pair` is the mended pair, or the `given` one if nothing better was found.

    `convention` was applied to the pair as a whole, and `holds_if` is one that would mend it alone.
    If the given pair held already, `pair` is the one with the inserted λ.
    """

    kind: ClassVar[str] = "repair"

    given: Pair
    convention: str = ""
    holds_if: str = ""
    spectral: Spectral | None = None

    @property
    def succeeded(self) -> bool:
        return self.verdict == "genuine" or self.pair != self.given

    @property
    def changes(self) -> list[Change]:
        """Every term that differs from the given pair's."""
        own = self.system.to_user
        return [
            change._replace(old=own(change.old), new=own(change.new)) for change in self._changes
        ]

    @property
    def with_lam(self) -> LaxResult | None:
        """The pair with a spectral parameter inserted, if one was needed and found."""
        return self.spectral and LaxResult(self.system, self.spectral.pair, self.spectral.proof)

    @cached_property
    def _changes(self) -> list[Change]:
        if self.pair is None or self.pair == self.given:
            return []
        unbound = replace(self.system, constraints=())  # terms are compared as they are written
        alphabet = Alphabet(connection_of(unbound, self.given).ring, numeric=True)
        return Distance(alphabet, self.given)(self.pair)[1]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [*super().blocks(), Heading("Changes"), self._summary()]
        if self._changes:
            width = 3 + any(change.shift for change in self._changes)
            rows = [(f"{name}[{i}, {j}]", *rest)[:width] for name, i, j, *rest in self._changes]
            blocks.append(Table(("Entry", "Was", "Is", "Moved by")[:width], rows))
        if self.holds_if and self.holds_if != self.convention:
            blocks.append(f"The given pair also holds if {self.holds_if}: another convention.")
        if self.spectral and self.spectral.pair != self.pair:
            pair, proof, *_ = self.spectral
            blocks += [Heading(f"With a spectral parameter: {proof.verdict}"), self._origin()]
            blocks += pair_blocks(pair, self.system)
        elif not self.spectral and self.verdict in ("fake", "partial"):
            blocks.append("No spectral parameter was found that makes the pair prove more.")
        return blocks

    def _summary(self) -> str:
        if self.spectral and self.spectral.pair == self.pair:
            return f"A spectral parameter was inserted. {self._origin()}".strip()
        if self.verdict == "wrong":
            return (
                "No exact pair was found nearby. Tried: other sign conventions, any change to one "
                "matrix, a few changed terms in both, and rounding. This proves nothing."
            )
        if not self._changes:
            return "None: the pair holds as it is."
        start = f"For another convention, {self.convention}. " if self.convention else ""
        return f"{start}These terms differ from the given pair's:"

    def _origin(self) -> str:
        assert self.spectral is not None
        _, _, value, frozen = self.spectral
        if value is None:
            return "The family was found by continuation from the old pair."
        old = "the old one" if frozen is None else f"the old one at λ = {frozen}"
        return f"At λ = {to_text(value, self.system)}, {pair_names(self.system)[0]} is {old}."

    def to_data(self) -> dict[str, Any]:
        system, spectral = self.system, self.spectral

        def text(value: sp.Expr | None) -> str | None:
            return None if value is None else to_text(value, system)

        return super().to_data() | {
            "given": pair_to_dict(self.given, system),
            "changes": [
                c._asdict() | {"old": text(c.old), "new": text(c.new)} for c in self._changes
            ],
            "convention": self.convention,
            "holds_if": self.holds_if,
            "with_lam": spectral
            and {
                "pair": pair_to_dict(spectral.pair, system),
                "verdict": spectral.proof.verdict,
                "value": text(spectral.value),
                "frozen": text(spectral.frozen),
            },
        }

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        system, pair, proof = proved_again(data)
        spectral = None
        if stored := data["with_lam"]:
            family = pair_from_dict(stored["pair"], system)
            texts = stored["value"], stored["frozen"]
            value, frozen = (None if t is None else parse_expression(t, system) for t in texts)
            spectral = Spectral(family, prove(system, family), value, frozen)
        given = pair_from_dict(data["given"], system)
        words = str(data["convention"]), str(data["holds_if"])
        return cls(system, pair, proof, given, *words, spectral)
