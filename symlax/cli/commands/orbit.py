"""symlax orbit"""

from typing import Annotated

import typer

from symlax.cli import orbit_options as o
from symlax.cli.options import Jobs, Json, Out, Seed


def command(
    source: o.Source,
    start: o.Start = None,
    initial: o.Initial = None,
    energy: o.Energy = None,
    orbits: o.OrbitCount = None,
    time: o.Time = "100",
    interval: Annotated[
        str | None, typer.Option(metavar="DT", help="The time between points.")
    ] = None,
    tolerance: o.Tolerance = 1e-8,
    settings: o.Set = None,
    near: o.Near = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    csv: o.Csv = None,
    plot: o.Plot = None,
    axes: o.Axes = "",
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Integrate orbits, to draw them or to save them as CSV.

    Try: symlax orbit lorenz --start "x=1, y=1, z=20" --axes x,z --plot lorenz.png
    """
    from symlax.workflows.chaos import orbit

    result = orbit(
        source, o.starts(initial, start), time=time, interval=interval, energy=energy,
        orbits=orbits, tolerance=tolerance, parameters=o.assignments(settings, "--set"),
        near=o.assignments(near, "--near"), seed=seed, jobs=jobs,
    )  # fmt: skip
    o.emit_with_files(result, as_json, out, plot, axes, csv)
