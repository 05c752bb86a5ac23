from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, TimeLimit, emit

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A system file with L or A_x, or a saved result.")
]
Brackets = Annotated[
    list[str] | None,
    typer.Option(
        "--bracket", metavar="'{a, b} = VALUE'", help="A bracket of two fields. Repeat for more."
    ),
]


def command(
    file: File,
    brackets: Brackets = None,
    time_limit: TimeLimit = 60.0,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Find the classical r-matrix of a pair, and check the Yang–Baxter equation."""
    from symlax.workflows.r_matrix import r_matrix

    emit(r_matrix(file, brackets=brackets or None, time_limit=time_limit), as_json, out, latex)
