"""What a learned model says of its formula, of its data, and of its own limits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import sympy as sp

from symlax.learning.course import is_poor
from symlax.learning.series import SERIES
from symlax.printing import Block, Formula, Table

if TYPE_CHECKING:
    from symlax.results.learn import Learned

_WIDER = (
    "Orbits of larger amplitude would tell it from other functions. If you know the law's form, "
    "give its 'terms', or the 'degree' of its polynomial."
)


def formula_blocks(result: Learned) -> list[Block]:
    formula, mechanics = result.formula, result.mechanics
    if not formula.terms:
        return [f"No formula: {formula.reason}."]
    rubbing = mechanics.dissipation if mechanics else ()
    is_simple = all(term.is_simple for term in (*formula.terms, *rubbing))

    def shown(name: str, law: sp.Expr) -> Formula:
        return Formula(name, law if is_simple else _in_decimals(law))

    blocks: list[Block] = [shown("L" if mechanics else "H", result.best_formula)]
    if mechanics and rubbing:
        blocks.append(shown("R", mechanics.rayleigh))
    if not formula.is_accepted:
        return [
            *blocks,
            f"This is the best formula, but it is not accepted: {formula.reason}.",
            *[_WIDER] * (formula.reason == SERIES),
            *_on_mechanics(result),
        ]
    if mechanics:
        laws = {f"{name}''": law for name, law in (result.accelerations or {}).items()}
        laws |= (result.momenta or {}) | {"H": result.hamiltonian}
        blocks += [shown(name, law) for name, law in laws.items() if law is not None]
    blocks.append(
        "The formula is accepted. What is proved of it is proved of the formula, not of the data."
    )
    if not is_simple:
        rows = [
            (term.expression, f"{term.fitted:.10g}", f"{term.margin:.1e}", *[where] * bool(rubbing))
            for where, terms in [("L", formula.terms), ("R", rubbing)]
            for term in terms
        ]
        blocks += [
            "Not every coefficient is a simple number; each is rounded within its margin.",
            Table(["Term", "Coefficient", "Margin", *["In"] * bool(rubbing)], rows),
        ]
    return [*blocks, *_on_mechanics(result)]


def _on_mechanics(result: Learned) -> Iterator[str]:
    if not (mechanics := result.mechanics):
        return
    if mechanics.mismatch is not None:
        yield (
            "The columns given as momenta are not conjugate to their coordinates: they differ from "
            f"∂L/∂v by {_percent(mechanics.mismatch)}. The law was learned from the positions, "
            f"and its momenta are {', '.join(result.model.names.momenta)}."
        )
    if mechanics.dissipation:
        yield (
            f"Friction, −∂R/∂v, is {_percent(mechanics.friction)} of the force. H, the network and "
            "the system that other verbs get are the conservative part alone."
        )
    if mechanics.groups:
        apart = f" in each of {mechanics.groups} groups of coordinates that do not interact"
        yield (
            "Motion does not fix the scale of L and H: one mass is set to 1"
            + apart * (mechanics.groups > 1)
            + "."
        )
    if mechanics.remainder:
        yield (
            f"Beyond the noise, {_percent(mechanics.remainder)} of the force is unexplained. "
            "Weaker terms may be missing, and errors of the instrument can exceed the margins."
        )
    if mechanics.omitted > 1e-4:
        yield f"Terms of uncertain form, {_percent(mechanics.omitted)} of the force, were left out."


def _in_decimals(law: sp.Expr) -> sp.Expr:
    """A measured coefficient reads better as 0.0499 than as 499/10000."""
    long = (n for n in law.atoms(sp.Rational) if n.q > 4 and n.q != 180)
    return law.xreplace({n: sp.Float(f"{float(n):.7g}") for n in long})


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}%"


def notes(result: Learned) -> list[str]:
    return [" ".join(_facts(result)), *_warnings(result)]


def _facts(result: Learned) -> Iterator[str]:
    survey, names = result.survey, result.model.names
    low, high = result.model.data_range[:, len(names.state) :]
    ranges = [
        f", {name} = {a:g}" if a == b else f", {name} from {a:g} to {b:g}"
        for name, a, b in zip(names.parameters, low, high, strict=True)
    ]
    yield (
        f"Data: {survey.rows:,} rows in {survey.orbits:,} orbit{'s' * (survey.orbits != 1)}"
        f"{''.join(ranges)}, with noise of about {survey.noise:.0e} of their spread. Hamilton's "
        f"equations were taken over {survey.windows:,} windows of {survey.window_rows} rows."
    )
    if result.angles:
        yield f"Angles, in which the network is periodic: {', '.join(result.angles)}."
    if survey.outliers:
        yield f"Rows set aside as outliers: {survey.outliers:,}."
    if survey.gaps:
        yield f"Gaps, which no window spans: {survey.gaps:,}."
    if survey.stranded_rows:
        yield f"Rows not used, at rest or in stretches too short: {survey.stranded_rows:,}."
    if survey.rough_windows:
        yield (
            "Windows set aside for a jump, an outlier or motion too fast for the steps: "
            f"{survey.rough_windows:,}."
        )
    if result.has_well:
        yield "The network's H is zero at the bottom of the well."
    else:
        yield "The data surround no minimum, so the network's H is zero at a low-lying sample."


def _warnings(result: Learned) -> Iterator[str]:
    was_validated = result.errors.orbits_left_out is not None
    if not result.is_complete:
        yield "Training was stopped early."
    elif was_validated and not result.mechanics and is_poor(result.errors, result.survey):
        yield (
            "The network fits far worse than the noise explains. Friction, forcing, momenta that "
            "are not conjugate to their coordinates, or a missing variable would do that. So "
            "would an angle that was not named as one, or an H too intricate for the network."
        )
    if result.survey.orbits == 1 and not (result.mechanics and result.formula.is_accepted):
        yield "One orbit fixes H only along that orbit. Add orbits at other energies."
    elif result.survey.orbits == 1 and result.mechanics and not result.mechanics.dissipation:
        yield "A steady drive could mimic one orbit that does not decay. Add one of another size."
