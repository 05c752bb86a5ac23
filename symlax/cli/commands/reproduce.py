"""symlax reproduce"""

from typing import Annotated

import typer

from symlax.cli.options import Json, Out, Seed
from symlax.cli.orbit_options import Plot, emit_with_files
from symlax.cli.sample_options import Device
from symlax.errors import InputError


def command(
    experiments: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[EXPERIMENT]...",
            help="oscillator, kdv, kdv-off-diagonal, heisenberg, sine-gordon, chiral, "
            "oscillator-ramp, heisenberg-ramp or plain-oscillator-ramp. All by default.",
        ),
    ] = None,
    setting: Annotated[str, typer.Option(metavar="NAME", help="quick, reduced or full.")] = "quick",
    device: Device = "cpu",
    seed: Seed = 0,
    plot: Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Run the experiments of "Integrability ex machina" by its method."""
    from symlax.sampling.experiments import PAIRS
    from symlax.workflows.reproduce import reproduce

    if plot and experiments and set(experiments) <= PAIRS.keys():
        raise InputError("--plot draws the ramps. Name one of them too.")
    result = reproduce(experiments or (), setting=setting, seed=seed, device=device)
    emit_with_files(result, as_json, out, plot)
