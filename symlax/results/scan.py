"""The members of a family of equations that have a genuine pair."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import sympy as sp

from symlax.errors import InputError
from symlax.language.messages import check_keys, located
from symlax.printing import Block, Formula, Heading, Table
from symlax.proof import Verdict, prove
from symlax.proof.obstructions.classification import Open, Sieve, widest
from symlax.proof.obstructions.unknown_functions import SENSE, SolvedFunctions, solved_functions
from symlax.reading import (
    pair_from_dict,
    parse_expression,
    system_from_dict,
)
from symlax.reading.unknown_functions import with_unknown_functions
from symlax.results.base import Result
from symlax.results.lax import LaxResult
from symlax.results.matrices import pair_in_short
from symlax.results.records import record, written
from symlax.search.scalings import scalable
from symlax.search.unmixing import unmix
from symlax.systems import System, to_text
from symlax.systems.display import system_blocks
from symlax.systems.special_cases import is_linear, parts, special_case


class Case(NamedTuple):
    """`conditions` give some symbols in terms of the others; with none, the case is generic.

    `result` is the proved pair of that member of the family.
    """

    conditions: dict[sp.Symbol, sp.Expr]
    result: LaxResult

    @property
    def verdict(self) -> Verdict:
        return self.result.verdict

    @property
    def scalable(self) -> list[sp.Symbol]:
        """The constants that a scaling of the variables sets to 1, unless they are 0."""
        return scalable(self.result.system)

    @property
    def marks(self) -> list[str]:
        """Reasons why the case may be of little interest."""
        system = self.result.system
        marks = _marks(system)
        if "decoupled" in marks:
            return marks
        change = unmix(system)
        return marks + ["decoupled by a linear change of variables"] * bool(
            change and parts(change.system) > 1
        )


@dataclass(frozen=True, repr=False)
class Scan(Result):
    """Each member is in one of the `cases`, or `open`, or proved not integrable in some `senses`.

    `unproved` lists the values that had flat pairs, but none that was proved genuine, and
    `undecided` counts them. If the input held unknown `functions`, `system` has their solved form.
    """

    kind: ClassVar[str] = "scan"

    system: System
    cases: tuple[Case, ...]
    starts: int = 0
    undecided: int = 0
    interrupted: bool = False
    left: tuple[Open, ...] = (Open({}, (), "no test was run"),)
    senses: tuple[str, ...] = ()
    unproved: tuple[dict[sp.Symbol, sp.Expr], ...] = ()
    functions: SolvedFunctions | None = None

    @property
    def complete(self) -> bool:
        """Whether every member outside the cases is proved not integrable."""
        return not self.left

    @property
    def open(self) -> list[dict[sp.Expr, sp.Expr]]:
        """The conditions of the members that are not settled. An unsolved one reads {p: 0}."""
        return [one.conditions | dict.fromkeys(one.relations, sp.S.Zero) for one in self.left]

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Heading(self.system.name or "Family"), *system_blocks(self.system)]
        blocks += self._about_functions()
        for number, case in enumerate(self.cases, 1):
            result = case.result
            assert result.pair is not None
            blocks.append(Heading(f"Case {number}: {', '.join([case.verdict, *case.marks])}"))
            blocks += [Formula(symbol, value) for symbol, value in case.conditions.items()]
            if result.system.symbols:
                names = ", ".join(map(str, result.system.symbols))
                blocks.append(
                    f"For generic {names}" + (", except where:" if result.proof.excluded else ".")
                )
                blocks += [Formula(factor, 0) for factor in result.proof.excluded]
                for group in result.proof.excluded_together:
                    blocks += ["Nor where all of these hold:", *(Formula(p, 0) for p in group)]
                if scalable := case.scalable:
                    ones = ", ".join(f"{symbol} = 1" for symbol in scalable)
                    blocks.append(f"A scaling takes all values but 0 to {ones}.")
            blocks += ["Its pair:", *pair_in_short(result.pair, result.system)]
        if self.left:
            blocks.append(Heading("Open: neither proved nor ruled out"))
        for own, one in zip(self.open, self.left, strict=True):
            marks = ", ".join(_marks(special_case(self.system, one.conditions)))
            blocks.append(f"{self._text(own)}{f' ({marks})' * bool(marks)}: {one.reason}.")
        if self.unproved:
            blocks.append(Heading("Flat pairs that were not proved genuine"))
            blocks += map(self._text, self.unproved)
        return [*blocks, Heading("Summary"), self._summary()]

    def _about_functions(self) -> list[Block]:
        if self.functions is None:
            return []
        blocks: list[Block] = [Heading("The unknown functions")]
        for function, order, form in self.functions.forms:
            name = f"{function.name}({to_text(function.argument, self.system)})"
            derivative = function.name + "'" * order
            blocks.append(
                f"The tests ask that {derivative} = 0. "
                f"So {name} = {to_text(form, self.system)}, as it stands above."
            )
        return blocks

    def _text(self, conditions: Mapping[Any, sp.Expr]) -> str:
        sides = ([to_text(side, self.system) for side in pair] for pair in conditions.items())
        return ", ".join(map(" = ".join, sides)) or "The whole family"

    def _summary(self) -> str:
        count = sum(case.verdict == "genuine" for case in self.cases)  # a file may hold others
        ending = "was interrupted after" if self.interrupted else "made"
        text = (
            f"The scan {ending} {self.starts:,} starts and found {count} case{'s' * (count != 1)}."
        )
        if self.undecided and not self.unproved:
            text += f" Flat pairs at {self.undecided} other values were not proved genuine."
        if self.complete:
            text += " The classification is complete."
        else:
            text += (
                " The list may be incomplete: each case is proved, but an open member may still "
                "have a pair."
            )
        if self.senses and all(self.open):  # with the whole family open, none is left
            others = "other member" if self.complete else "member that is not listed"
            claims = ", or ".join(f"{s[0].lower()}{s[1:].rstrip('.')}" for s in self.senses)
            text += f" Every {others} is proved not integrable: {claims}."
        return text

    def history_shown(self) -> str:
        return "the count of starts, and the values with flat pairs that were not proved"

    def to_data(self) -> dict[str, Any]:
        cases = [
            {
                "conditions": case.conditions,
                "verdict": case.verdict,
                "pair": written(case.result.pair, case.result.system),
                "excluded": case.result.proof.excluded,
                "marks": case.marks,
                "scalable": case.scalable,
            }
            for case in self.cases
        ]
        data = {"system": self.system, "cases": cases} | self.attributes("complete")
        data["open"] = [{to_text(k, self.system): v for k, v in one.items()} for one in self.open]
        data["open_reasons"] = [one.reason for one in self.left]
        if self.functions:
            forms = {function.name: form for function, _, form in self.functions.forms}
            data |= {"statement": self.functions.statement, "functions": forms}
        return data | self.attributes("senses unproved starts undecided interrupted")

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        """Only the pairs are read. What is open, and whether nothing is, is derived again."""
        with located("system"):
            system = system_from_dict(data["system"])
        functions = None
        if "statement" in data:
            with located("statement"):
                functions = solved_functions(*with_unknown_functions(str(data["statement"])))
            system = functions.system
        symbols, cases = {str(symbol): symbol for symbol in system.symbols}, []

        def values(texts: Any) -> dict[sp.Symbol, sp.Expr]:
            check_keys(texts, symbols)
            return {symbols[k]: parse_expression(text, system) for k, text in dict(texts).items()}

        for number, case in enumerate(data["cases"], 1):
            with located(f"case {number}"):
                conditions = values(case["conditions"])
                own = special_case(system, conditions)
                if own is None:
                    raise InputError("the conditions name no member of the family.")
                pair = pair_from_dict(case["pair"], own)
                cases.append(Case(conditions, LaxResult(own, pair, prove(own, pair))))
        with located("unproved"):
            unproved = tuple(map(values, data.get("unproved", ())))
        known = {"system": system, "cases": tuple(cases), "unproved": unproved}
        if "open" not in data:  # it claims nothing about the other members
            return record(cls, data, **known, left=cls.left, senses=(), functions=functions)
        sieve = Sieve(system)
        left = sieve.left([(case.conditions, case.result.proof) for case in cases])
        return record(cls, data, **known, **settled(sieve, left, functions))


def settled(sieve: Sieve, left: list[Open], functions: SolvedFunctions | None) -> dict[str, Any]:
    """The fields of a `Scan` that say what became of the members outside its cases."""
    senses = [SENSE] * bool(functions) + list(sieve.senses)
    return {"left": tuple(widest(left)), "senses": tuple(senses), "functions": functions}


def _marks(system: System | None) -> list[str]:
    if system is None:
        return []
    return ["linear"] * is_linear(system) + ["decoupled"] * (parts(system) > 1)


@dataclass(frozen=True, repr=False)
class ResidualMap(Result):
    """The best residual among candidates that are not fakes, on a grid of one or two symbols.

    It is numerical and carries no verdict. NaN marks a point with no such candidate.
    """

    kind: ClassVar[str] = "scan.map"
    saved = "system grid residuals interrupted"

    system: System
    grid: dict[str, list[float]]
    residuals: np.ndarray
    interrupted: bool = False

    def plot(self, ax: Any = None) -> Any:
        from symlax.plots.residuals import residuals

        return residuals(self, ax)

    def blocks(self) -> list[Block]:
        order = np.argsort(self.residuals, axis=None)[:10]
        places = zip(*np.unravel_index(order, self.residuals.shape), strict=True)
        rows = [
            [
                *(values[k] for values, k in zip(self.grid.values(), place, strict=True)),
                float(self.residuals[place]),
            ]
            for place in places
            if np.isfinite(self.residuals[place])
        ]
        return [
            Heading("The lowest residuals"),
            Table([*self.grid, "residual"], rows),
            "These are numerical, and prove nothing. 'scan' gives exact values with proofs.",
        ]

    @classmethod
    def from_data(cls, data: Mapping[str, Any], version: int) -> Self:
        shape = [len(values) for values in dict(data["grid"]).values()]
        return record(cls, data, residuals=np.array(data["residuals"], float).reshape(shape))
