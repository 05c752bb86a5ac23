from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A system file with a [pair], or a saved result.")
]


def command(file: File, out: Out = None, latex: Latex = False, as_json: Json = False) -> None:
    """Prove whether a pair is genuine, partial, fake or wrong."""
    from symlax.workflows.verify import verify

    emit(verify(file), as_json, out, latex)
