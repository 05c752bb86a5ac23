from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, SystemArgument, TimeLimit, emit

Degree = Annotated[
    int | None,
    typer.Option(metavar="D", help="Find all polynomial ones up to this degree, without a pair."),
]
Order = Annotated[
    int | None, typer.Option(metavar="K", help="Fields: the highest x-derivative in that search.")
]
Count = Annotated[
    int | None, typer.Option(metavar="N", help="Fields: how many laws to take from the pair.")
]


def command(
    system: SystemArgument,
    degree: Degree = None,
    order: Order = None,
    count: Count = None,
    time_limit: TimeLimit = 60.0,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Find integrals of motion or conservation laws, from a pair or without one."""
    from symlax.workflows.integrals import integrals

    result = integrals(system, degree=degree, order=order, count=count, time_limit=time_limit)
    emit(result, as_json, out, latex)
