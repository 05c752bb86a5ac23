from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit

File = Annotated[
    str, typer.Argument(metavar="FILE", help="A system file with a pair, or a saved result.")
]


def command(
    first: File, second: File, out: Out = None, latex: Latex = False, as_json: Json = False
) -> None:
    """Look for a gauge and a change of lam that carry one pair to another."""
    from symlax.workflows.compare import compare

    emit(compare(first, second), as_json, out, latex)
