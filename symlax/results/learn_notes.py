"""What a learned model says of its data, and of its own limits."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symlax.results.learn import Learned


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
    if survey.gaps:
        yield f"Gaps, which no window spans: {survey.gaps:,}."
    if survey.stranded_rows:
        yield f"Rows not used, in stretches too short for a window: {survey.stranded_rows:,}."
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
    elif was_validated and result.errors.fitted > max(0.02, 8 * result.survey.noise_floor):
        yield (
            "The network fits far worse than the noise explains. Friction, forcing, momenta that "
            "are not conjugate to their coordinates, or a missing variable would do that. So "
            "would an angle that winds on without bound, or an H too intricate for the network."
        )
    if result.survey.orbits == 1:
        yield "One orbit fixes H only along that orbit. Add orbits at other energies."
