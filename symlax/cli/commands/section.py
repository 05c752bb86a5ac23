"""symlax section"""

from typing import Annotated

import typer

from symlax.cli import orbit_options as o
from symlax.cli.options import Jobs, Json, Out, Seed


def command(
    source: o.Source,
    plane: Annotated[
        str | None, typer.Option(metavar="NAME=VALUE", help="By default, the first variable is 0.")
    ] = None,
    downwards: Annotated[
        bool, typer.Option("--downwards", help="Keep the crossings where the variable falls.")
    ] = False,
    energy: o.Energy = None,
    orbits: o.OrbitCount = None,
    initial: o.Initial = None,
    start: o.Start = None,
    time: o.Time = None,
    tolerance: o.Tolerance = 1e-8,
    settings: o.Set = None,
    near: o.Near = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    plot: o.Plot = None,
    axes: o.Axes = "",
    csv: o.Csv = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Make a Poincaré section, coloured by SALI.

    Try: symlax section henon-heiles --energy 1/8 --plot section.png
    """
    from symlax.workflows.chaos import section

    result = section(
        source, plane, direction=-1 if downwards else 1, energy=energy, orbits=orbits,
        initial=o.starts(initial, start), time=time, tolerance=tolerance, seed=seed, jobs=jobs,
        parameters=o.assignments(settings, "--set"), near=o.assignments(near, "--near"),
    )  # fmt: skip
    o.emit_with_files(result, as_json, out, plot, axes, csv)
