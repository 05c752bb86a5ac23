from pathlib import Path
from typing import Annotated

import typer

from symlax.cli import orbit_options as o
from symlax.cli.options import Jobs, Json, Seed, emit, writable


def command(
    system: o.Source,
    energy: Annotated[
        str, typer.Option(metavar="LOW:HIGH", help="The range of the orbits' energies.")
    ],
    out: Annotated[
        Path, typer.Option(metavar="DATA.csv", help="Save the trajectories.", callback=writable)
    ],
    orbits: Annotated[
        int, typer.Option(metavar="N", min=1, help="Orbits for each parameter value.")
    ] = 7,
    settings: o.Set = None,
    time: Annotated[str, typer.Option(metavar="T", help="The length of each orbit.")] = "1000",
    interval: Annotated[str, typer.Option(metavar="DT", help="The time between rows.")] = "0.1",
    noise: Annotated[
        float, typer.Option(metavar="SHARE", help="Noise to add: 0.01 is 1% of each spread.")
    ] = 0.0,
    near: o.Near = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Make trajectories of a Hamiltonian system for 'symlax learn'.

    Try: symlax training-data henon-heiles --energy 0:1/6 --set alpha=0.2:0.8:4 --out data.csv
    """
    from symlax.workflows.training_data import training_data

    result = training_data(
        system, energy, orbits, parameters=o.assignments(settings, "--set"), time=time,
        interval=interval, noise=noise, near=o.assignments(near, "--near"), seed=seed, jobs=jobs,
    )  # fmt: skip
    result.save_csv(out)
    emit(result, as_json)
