from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A system file with a pair, or a saved result.")
]


def command(file: File, out: Out = None, latex: Latex = False, as_json: Json = False) -> None:
    """Find the nearest exact pair, and insert a spectral parameter if it lacks one."""
    from symlax.workflows.repair import repair

    emit(repair(file), as_json, out, latex)
