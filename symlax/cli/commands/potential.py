"""symlax potential"""

from pathlib import Path
from typing import Annotated

import typer

from symlax.cli import orbit_options as o


def command(
    source: o.Source,
    energy: Annotated[str, typer.Option(metavar="E", help="Show the well that this energy fills.")],
    plot: o.Plot = Path("potential.png"),
    axes: o.Axes = "",
    settings: o.Set = None,
    near: o.Near = None,
) -> None:
    """Draw the contours of a potential."""
    from symlax.plots import potential
    from symlax.workflows.load import load_source

    assert plot is not None
    system, shown = load_source(source), filter(None, axes.split(","))
    parameters, point = o.assignments(settings, "--set"), o.assignments(near, "--near")
    o.draw(lambda: potential(system, energy, *shown, parameters=parameters, near=point), plot)
    print(f"Wrote {plot}.")
