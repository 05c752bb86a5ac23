from typing import Annotated

import typer

from symlax.cli import orbit_options
from symlax.cli.options import Jobs, Json, Out, Seed, SystemArgument, TimeLimit, emit
from symlax.cli.search_options import Degree, Scheduler


def command(
    system: SystemArgument,
    grid: Annotated[
        list[str], typer.Option("--set", metavar="NAME=VALUES", help="A symbol: b=20, or c=0:6:61.")
    ],
    size: Annotated[int, typer.Option(metavar="N", help="Size of the matrices.")] = 2,
    degree: Degree = None,
    starts: Annotated[int, typer.Option(metavar="N", help="Starts at each point.")] = 1000,
    seed: Seed = 0,
    time_limit: TimeLimit = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    plot: orbit_options.Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Map the best residual over one or two free constants. Integrable members show as dips."""
    from symlax.plots import save
    from symlax.workflows.residual_map import residual_map

    result = residual_map(
        system,
        orbit_options.assignments(grid, "--set"),
        size=size,
        degree=degree,
        starts=starts,
        seed=seed,
        time_limit=time_limit,
        jobs=jobs,
        scheduler=scheduler,
    )
    if plot:
        save(result.plot(), plot)
    emit(result, as_json, out)
