from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A file with fields or variables, and a pair.")
]


def command(file: File, out: Out = None, latex: Latex = False, as_json: Json = False) -> None:
    """Find the equations of motion that a pair encodes."""
    from symlax.workflows.equation import equation

    emit(equation(file), as_json, out, latex)
