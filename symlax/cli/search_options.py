"""The options that the commands which search for pairs share."""

from typing import Annotated

import typer

Size = Annotated[
    int | None, typer.Option(metavar="N", help="Size of the matrices. 2 to 6 by default.")
]
Degree = Annotated[int | None, typer.Option(metavar="N", help="Polynomial degree of L or A_x.")]
Starts = Annotated[int | None, typer.Option(metavar="N", help="Stop after about this many starts.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this dask cluster.")]
