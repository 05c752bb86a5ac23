"""symlax ramp"""

from typing import Annotated

import typer

from symlax.cli import sample_options as o
from symlax.cli.options import Json, Out, Seed
from symlax.cli.orbit_options import Plot, assignments, emit_with_files


def command(
    systems: Annotated[
        list[str], typer.Argument(metavar="SYSTEM...", help="The perturbed systems to compare.")
    ],
    parameter: Annotated[str, typer.Option(metavar="NAME", help="The constant that grows from 0.")],
    values: Annotated[str, typer.Option(metavar="LIST", help="Its final values: 0,0.1,1.")],
    increment: Annotated[float, typer.Option(metavar="STEP", help="Of each increase.")] = 0.05,
    every: Annotated[int, typer.Option(metavar="N", help="Steps between increases.")] = 100,
    size: o.Size = None,
    degree: o.Degree = None,
    first: o.First = "",
    second: o.Second = "",
    laws: o.Draw = None,
    where: o.Where = None,
    weights: o.Weights = None,
    guard: o.Guard = "variables",
    one_at_a_time: o.OneAtATime = False,
    start: o.Start = None,
    settings: o.Set = None,
    steps: o.Steps = 3000,
    batch: o.Batch = 2000,
    restarts: o.Restarts = 10,
    rate: o.Rate = 1e-2,
    levels: o.Levels = 0,
    is_complex: o.Complex = False,
    device: o.Device = "cpu",
    seed: Seed = 0,
    plot: Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Turn a perturbation on step by step, and see whether a learned pair follows it."""
    from symlax.sampling import Samples
    from symlax.workflows.ramp import ramp

    result = ramp(
        dict(zip(systems, systems, strict=True)),
        parameter=parameter,
        values=values,
        increment=increment,
        every=every,
        size=size,
        degree=degree,
        first=o.network(first),
        second=o.network(second),
        samples=Samples(o.distribution(laws), constraints=where or ()),
        loss=o.loss(weights, guard=guard, one_at_a_time=one_at_a_time),
        start=start,
        parameters=assignments(settings, "--set"),
        steps=steps,
        batch=batch,
        restarts=restarts,
        rate=rate,
        levels=levels,
        complex_entries=is_complex or None,
        device=device,
        seed=seed,
    )
    emit_with_files(result, as_json, out, plot)
