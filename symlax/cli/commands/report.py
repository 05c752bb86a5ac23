from pathlib import Path
from typing import Annotated

import typer

from symlax.cli.commands.verify import File
from symlax.cli.options import Json, emit, writable

Tex = Annotated[
    Path | None, typer.Option("--out", metavar="FILE.tex", help="Save it too.", callback=writable)
]


def command(file: File, out: Tex = None, as_json: Json = False) -> None:
    """Print a LaTeX document with the system, pair, verdict, witness and integrals."""
    from symlax.workflows.export import report

    emit(report(file), as_json, out)
