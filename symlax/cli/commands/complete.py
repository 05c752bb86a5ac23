from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit
from symlax.cli.pair_options import Basis, Order

File = Annotated[
    str,
    typer.Argument(metavar="FILE", help="A system file whose [pair] holds only L, or only A_x."),
]


def command(
    file: File,
    basis: Basis = None,
    order: Order = None,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Find the partner of L or A_x, and prove the pair.

    For a file without equations, list the flows of its A_x, or read the equations off its pair.
    """
    from symlax.workflows.complete import complete

    emit(complete(file, basis=basis or (), order=order), as_json, out, latex)
