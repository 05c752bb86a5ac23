from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit
from symlax.cli.pair_options import Basis, Order

File = Annotated[str, typer.Argument(metavar="FILE", help="A file with fields, and A_x or L.")]


def command(
    file: File,
    order: Order = None,
    basis: Basis = None,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """List the flows that A_x, or a scalar operator L, admits."""
    from symlax.workflows.flows import flows

    emit(flows(file, order=order, basis=basis or ()), as_json, out, latex)
