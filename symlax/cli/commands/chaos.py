"""symlax chaos"""

from pathlib import Path
from typing import Annotated

import typer

from symlax.cli import orbit_options as o
from symlax.cli.options import Jobs, Json, Out, Seed, TimeLimit


def command(
    source: o.Source,
    energy: o.Energy = None,
    orbits: o.OrbitCount = None,
    initial: o.Initial = None,
    start: o.Start = None,
    time: o.Time = None,
    tolerance: o.Tolerance = 1e-8,
    settings: o.Set = None,
    spectrum: Annotated[bool, typer.Option("--spectrum", help="Find every exponent.")] = False,
    near: o.Near = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask scheduler.")
    ] = None,
    backend: Annotated[str, typer.Option(metavar="NAME", help="numba or torch.")] = "numba",
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The torch device, such as cuda.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save progress here, and resume from it.")
    ] = None,
    time_limit: TimeLimit = None,
    plot: o.Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Measure chaos: Lyapunov exponents, SALI and the share of chaotic orbits.

    Try: symlax chaos henon-heiles --energy 1/6 --orbits 200 --time 1000 --set alpha=0:1:11
    """
    from symlax.workflows.chaos import chaos

    result = chaos(
        source,
        energy=energy,
        orbits=orbits,
        initial=o.starts(initial, start),
        time=time,
        tolerance=tolerance,
        parameters=o.assignments(settings, "--set"),
        spectrum=spectrum,
        near=o.assignments(near, "--near"),
        seed=seed,
        jobs=jobs,
        scheduler=scheduler,
        backend=backend,
        device=device,
        checkpoint=checkpoint,
        time_limit=time_limit,
    )
    o.emit_with_files(result, as_json, out, plot)
