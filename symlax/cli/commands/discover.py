from pathlib import Path
from typing import Annotated

import typer

from symlax.cli.options import Jobs, Json, Latex, Out, Seed, SystemArgument, TimeLimit, emit
from symlax.cli.search_options import Degree, Scheduler, Size, Starts


def command(
    system: SystemArgument,
    size: Size = None,
    degree: Degree = None,
    seed: Seed = 0,
    time_limit: TimeLimit = 60,
    starts: Starts = None,
    pairs: Annotated[
        int, typer.Option(metavar="N", help="Look for this many inequivalent pairs.")
    ] = 1,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    backend: Annotated[
        str, typer.Option(metavar="NAME", help="numba, generated or torch.")
    ] = "numba",
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The torch device, such as cuda.")
    ] = None,
    checkpoint: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save progress here, and resume from it.")
    ] = None,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Search for a Lax pair, and prove it."""
    from symlax.workflows.discover import discover

    result = discover(
        system,
        size=size,
        degree=degree,
        seed=seed,
        time_limit=time_limit,
        starts=starts,
        pairs=pairs,
        jobs=jobs,
        scheduler=scheduler,
        backend=backend,
        device=device,
        checkpoint=checkpoint,
    )
    emit(result, as_json, out, latex)
