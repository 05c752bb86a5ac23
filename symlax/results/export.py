"""A text to take away: a LaTeX report on a pair, or a script that checks it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Self

import sympy as sp

from symlax.printing import Block, Formula, Heading
from symlax.printing.marks import bracket
from symlax.printing.report import as_document
from symlax.results.base import Result, save_bytes
from symlax.results.integrals import IntegralsResult
from symlax.results.lax import LaxResult, proved_again
from symlax.rmatrix.brackets import bracket_items
from symlax.scripts.writer import as_script
from symlax.systems import System
from symlax.systems.display import Reading
from symlax.systems.kinds import MECHANICS


@dataclass(frozen=True, repr=False)
class Export(Result):
    """It prints as its `text`, and `save` writes that text unless the name ends in .json."""

    proved: LaxResult

    @property
    @abstractmethod
    def text(self) -> str:
        """The file's content."""

    @property
    def system(self) -> System:
        return self.proved.system

    def blocks(self) -> list[Block]:
        return LaxResult.blocks(self.proved)

    @property
    def reading(self) -> Reading:
        return Reading.of(self.proved.system)

    def positive(self) -> list[Any]:
        return LaxResult.positive(self.proved)

    def save(self, path: str | PathLike[str]) -> None:
        if Path(path).suffix.lower() == ".json":
            super().save(path)
        else:
            save_bytes(path, self.text.encode(), self.input_files)

    def to_data(self) -> dict[str, Any]:
        return LaxResult.to_data(self.proved) | {"text": self.text}

    def __repr__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True, repr=False)
class Report(Export):
    """Where `conserved` is None or found nothing, it lists the integrals of the proof."""

    kind: ClassVar[str] = "export.report"

    conserved: IntegralsResult | None

    @property
    def text(self) -> str:
        return as_document(self.proved.system.name or "A Lax pair", self._shown_blocks())

    def positive(self) -> list[Any]:
        further = self.conserved.positive() if self.conserved else []
        return list(dict.fromkeys([*super().positive(), *further]))

    def latex(self) -> str:
        """The whole document."""
        return self.text

    def blocks(self) -> list[Block]:
        system, pair, proof = self.proved.system, self.proved.pair, self.proved.proof
        has_own = self.conserved and (self.conserved.integrals or not proof.integrals)
        shown = replace(proof, integrals=()) if has_own else proof
        _, *blocks = LaxResult(system, pair, shown).blocks()
        if Heading("Pair") in blocks:
            place = blocks.index(Heading("Pair"))
            flat = f"{system.kind.residual.replace(' - ', ' − ')} = 0"
            equation = system.kind.pick(
                mechanics="dL/dt = [L, M]", fields=flat, driven=flat, lattice=flat
            )
            blocks.insert(place + 1, f"The Lax equation is {equation}.")
            if system.form == "poisson":
                brackets = [Formula(bracket(a, b), value) for a, b, value in bracket_items(system)]
                blocks[place:place] = ["The brackets that do not vanish:", *brackets]
        return [Heading("System"), *blocks, *(self.conserved.findings() if self.conserved else [])]

    def to_data(self) -> dict[str, Any]:
        return super().to_data() | {"conserved": self.conserved and self.conserved.to_data()}

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        stored = data["conserved"]
        # The integrals must be those of this system and pair, whatever the file says beside them.
        shared = stored and {"system": data["system"], "pair": stored["pair"] and data["pair"]}
        own = stored and IntegralsResult.from_data(stored | shared, version)
        return cls(LaxResult(*proved_again(data)), own)


@dataclass(frozen=True, repr=False)
class ProofScript(Export):
    kind: ClassVar[str] = "export.script"

    @property
    def text(self) -> str:
        system, pair, proof = self.proved.system, self.proved.pair, self.proved.proof
        assert pair is not None
        # A script multiplies out, so it leaves traces alone.
        integrals = [f for f in proof.integrals if not f.has(sp.Trace)]
        integrable = proof.verdict == "genuine" and len(integrals) == len(proof.integrals)
        return as_script(system, pair, self._notes(), integrals, proof.positive, integrable)

    def _notes(self) -> list[str]:
        """What was read, what was concluded, and how much of that the script leaves out."""
        proof = self.proved.proof
        notes = [self.reading.sentence(), f"The verdict of symlax is {proof.verdict}."]
        if own := self.system.independent:
            usual = "x and t" if len(own) > 1 else "t"
            notes.append(
                f"Subscripts {usual} in this script stand for {' and '.join(map(str, own))}."
            )
        if signs := self._sign_texts():
            notes.append(f"The roots were related to each other where {' and '.join(signs)}.")
        if proof.verdict == "wrong":
            return notes
        if self.proved.system.kind != MECHANICS:
            left = ["the grounds of the verdict, beyond the Lax equation"]
        elif proof.verdict == "genuine" and not sp.Tuple(*proof.integrals).has(sp.Trace):
            left = ["that L's spectrum gives the integrals", "that L determines the state"]
        else:
            left = ["what L's spectrum gives or lacks", "whether the system is integrable"]
        if proof.hollow:
            notes.append("The pair is hollow: it only carries integrals along.")
            left.append("that the pair is hollow")
        if self.proved.system.symbols:
            left.append("which values of the free constants are exceptions")
        return [*notes, f"This script does not check: {'; '.join(left)}."]

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        if data["pair"] is None:
            raise KeyError("pair")
        return cls(LaxResult(*proved_again(data)))

    def _repr_markdown_(self) -> str:
        return "".join(f"    {line}\n" for line in self.text.splitlines())

    _repr_latex_ = None  # type: ignore[assignment]
