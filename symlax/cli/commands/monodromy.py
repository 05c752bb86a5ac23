"""symlax monodromy"""

from typing import Annotated

import typer

from symlax.cli import orbit_options as o
from symlax.cli.options import Json, Out


def command(
    source: o.PairSource,
    solution: Annotated[
        list[str], typer.Option(metavar="FIELD=FORMULA", help="Each field, in x and t.")
    ],
    period: Annotated[str, typer.Option(metavar="R", help="The period in x, such as 2*pi.")],
    lam: o.Lam = "0.7",
    times: Annotated[str, typer.Option(metavar="VALUES", help="first:last:count.")] = "0:1:21",
    tolerance: Annotated[
        float, typer.Option(metavar="TOL", help="The relative error of the monodromy.")
    ] = 1e-10,
    settings: o.Set = None,
    plot: o.Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Show that the trace of a periodic field's monodromy is constant in time."""
    from symlax.workflows.spectrum import monodromy

    fields, parameters = o.assignments(solution, "--solution"), o.assignments(settings, "--set")
    result = monodromy(
        source, fields, period, lam=lam, times=times, tolerance=tolerance, parameters=parameters
    )
    o.emit_with_files(result, as_json, out, plot)
