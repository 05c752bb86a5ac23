import sys
from pathlib import Path
from typing import Annotated

import typer

from symlax.cli.options import Json, emit


def command(
    model: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A file that 'symlax learn' saved.")
    ],
    points: Annotated[
        Path, typer.Argument(metavar="POINTS.csv", help="A column for each variable and parameter.")
    ],
    as_json: Json = False,
) -> None:
    """Print the points as CSV, with the model's H added.

    The column 'outside' is 1 beyond the trained range. An ensemble adds its 'spread'.
    """
    from symlax.workflows.predict import predict, predict_as_csv

    if as_json:
        emit(predict(model, points), as_json)
    predict_as_csv(model, points, sys.stdout)
