from typing import Annotated

import typer

from symlax.cli.options import Json, Latex, Out, emit

File = Annotated[str, typer.Argument(metavar="FILE", help="A system file with [pair] and [gauge].")]
Lam = Annotated[
    str | None, typer.Option("--lam", metavar="EXPRESSION", help="Put this in the place of lam.")
]


def command(
    file: File, lam: Lam = None, out: Out = None, latex: Latex = False, as_json: Json = False
) -> None:
    """Apply a gauge transformation and a change of lam to a pair."""
    from symlax.workflows.gauge import gauge

    emit(gauge(file, lam=lam), as_json, out, latex)
