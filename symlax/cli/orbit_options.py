"""The options that the commands for orbits share."""

from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

from symlax.cli.options import emit, writable
from symlax.errors import InputError


def _picture(path: Path | None) -> Path | None:
    if path is not None:
        from symlax.plots.canvas import picture_format

        picture_format(path)
    return writable(path)


def _option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, **more)


Source = Annotated[
    str,
    typer.Argument(
        metavar="SYSTEM_OR_MODEL",
        help="A system file, a name from 'symlax list', equations in quotes, or a learned model.",
    ),
]
PairSource = Annotated[
    str,
    typer.Argument(
        metavar="SYSTEM", help="A file with a [pair], or a saved result. Else a pair is sought."
    ),
]
Energy = Annotated[
    str | None, _option("--energy", "E", "Start on this energy: 1/6, or a sweep first:last:count.")
]
OrbitCount = Annotated[int | None, _option("--orbits", "N", "How many starts to draw.", min=1)]
Initial = Annotated[
    Path | None, _option("--initial", "FILE", "A CSV file of starts, with a column per variable.")
]
Start = Annotated[
    list[str] | None, _option("--start", "NAME=VALUE", "One start, as in 'x=1, p=0'.")
]
Near = Annotated[
    list[str] | None, _option("--near", "NAME=VALUE", "Draw starts in the well nearest this point.")
]
Time = Annotated[str | None, _option("--time", "T", "How long to follow each orbit.")]
Tolerance = Annotated[
    float, _option("--tolerance", "TOL", "The largest relative drift of the energy.")
]
Set = Annotated[
    list[str] | None,
    _option("--set", "NAME=VALUES", "A parameter: alpha=1, alpha=0.2,0.4 or alpha=0:1:100."),
]
Lam = Annotated[str, _option("--lam", "VALUES", "Values of λ: 0.7, '1, 2+I' or first:last:count.")]
Plot = Annotated[
    Path | None, _option("--plot", "FILE", "Draw it: .png, .pdf or .svg.", callback=_picture)
]
Axes = Annotated[str, _option("--axes", "X,Y", "The variables to draw; one is drawn against t.")]
Csv = Annotated[Path | None, _option("--csv", "FILE", "Save the points as CSV.", callback=writable)]


def assignments(given: list[str] | None, option: str) -> dict[str, str]:
    """NAME=VALUE, from an option that was repeated or holds several with commas between."""
    found: dict[str, str] = {}
    for text in given or ():
        name = None
        for part in text.split(","):
            if "=" in part:
                name, value = (side.strip() for side in part.split("=", 1))
                if name in found:
                    raise InputError(f"{option} gives '{name}' twice.")
                found[name] = value
            elif name is None:
                raise InputError(f"{option} takes NAME=VALUE, not {text!r}.")
            else:
                found[name] += f",{part}"
    return found


def starts(initial: Path | None, start: list[str] | None) -> Any:
    if initial and start:
        raise InputError("Give --initial or --start, not both.")
    return initial or assignments(start, "--start") or None


def emit_with_files(
    result: Any,
    as_json: bool,
    out: Path | None,
    plot: Path | None,
    axes: str = "",
    csv: Path | None = None,
) -> NoReturn:
    """As `emit`. A picture that fails does not lose the result."""
    try:
        emit(result, as_json, out)
    finally:
        if csv is not None:
            result.save_csv(csv)
        if plot is not None:
            draw(lambda: result.plot(*filter(None, axes.split(","))), plot)


def draw(picture: Any, path: Path) -> None:
    """Save the figure that `picture()` makes, with no window."""
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    from symlax.plots import save

    save(picture(), path)
    pyplot.close()
