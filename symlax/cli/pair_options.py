"""Options of the commands that complete a pair."""

from typing import Annotated

import typer

Basis = Annotated[
    list[str] | None,
    typer.Option("--basis", metavar="FUNCTION", help="One more function to try. May be repeated."),
]
Order = Annotated[
    int | None,
    typer.Option("--order", metavar="N", help="List flows with derivatives up to this order."),
]
