from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit
from symlax.cli.pair_options import Basis

File = Annotated[str, typer.Argument(metavar="FILE", help="A system file with [operators].")]


def command(
    file: File, basis: Basis = None, out: Out = None, latex: Latex = False, as_json: Json = False
) -> None:
    """Verify or complete a pair of scalar operators, and give its matrix form."""
    from symlax.workflows.operators import operators

    emit(operators(file, basis=basis or ()), as_json, out, latex)
