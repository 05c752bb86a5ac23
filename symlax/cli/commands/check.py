"""symlax check"""

from typing import Annotated

import typer

from symlax.cli.options import Jobs, Json, Latex, Out, Seed, SystemArgument, TimeLimit, emit
from symlax.cli.orbit_options import assignments


def command(
    system: SystemArgument,
    energy: Annotated[
        str | None, typer.Option(metavar="E", help="Look for chaos here, not over a wide range.")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Fix a parameter.")
    ] = None,
    time_limit: TimeLimit = 60,
    starts: Annotated[
        int | None, typer.Option(metavar="N", help="Stop the pair search after so many starts.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Is it integrable? Look for integrals, chaos and a Lax pair."""
    from symlax.workflows.check import check

    assert time_limit is not None
    result = check(
        system,
        energy=energy,
        parameters=assignments(settings, "--set"),
        time_limit=time_limit,
        starts=starts,
        seed=seed,
        jobs=jobs,
    )
    emit(result, as_json, out, latex)
