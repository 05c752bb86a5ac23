"""symlax fit-pair"""

from pathlib import Path
from typing import Annotated

import typer

from symlax.cli import sample_options as o
from symlax.cli.options import Json, Latex, Out, Seed, SystemArgument, TimeLimit, emit
from symlax.cli.orbit_options import Plot, assignments, draw
from symlax.errors import InputError


def command(
    system: SystemArgument,
    size: o.Size = None,
    degree: o.Degree = None,
    first: o.First = "",
    second: o.Second = "",
    r: Annotated[
        str, typer.Option("--r", metavar="FUNCTIONS", help="Learn r from a basis: '1, 1/q'.")
    ] = "",
    r_network: Annotated[str, typer.Option(metavar="WIDTHS", help="Learn r as a network.")] = "",
    r_together: Annotated[
        bool, typer.Option("--r-together", help="Learn r with the pair, not after it.")
    ] = False,
    samples: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV file of points to learn from.")
    ] = None,
    solution: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FORMULA", help="Sample this solution.")
    ] = None,
    laws: o.Draw = None,
    where: o.Where = None,
    weights: o.Weights = None,
    guard: o.Guard = "variables",
    off_diagonal: Annotated[
        bool, typer.Option("--off-diagonal", help="The guard ignores the diagonal.")
    ] = False,
    one_at_a_time: o.OneAtATime = False,
    start: o.Start = None,
    settings: o.Set = None,
    steps: o.Steps = 3000,
    batch: o.Batch = 2000,
    restarts: o.Restarts = 10,
    rate: o.Rate = 1e-2,
    levels: o.Levels = 0,
    gating: Annotated[
        bool, typer.Option("--gating", help="Favour one variable in each entry of L.")
    ] = False,
    is_complex: o.Complex = False,
    device: o.Device = "cpu",
    seed: Seed = 0,
    time_limit: TimeLimit = None,
    plot: Plot = None,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Learn a Lax pair from samples, then round and prove it."""
    from symlax.sampling import Samples
    from symlax.workflows.fit_pair import fit_pair

    if r and r_network:
        raise InputError("Give --r or --r-network, not both.")
    formulas = o.by_name(solution, "--solution")
    result = fit_pair(
        system,
        size=size,
        degree=degree,
        first=o.network(first),
        second=o.network(second),
        r=r.split(",") if r else o.network(r_network),
        r_together=r_together,
        samples=Samples(
            o.distribution(laws), solution=formulas, table=samples, constraints=where or ()
        ),
        loss=o.loss(weights, guard=guard, off_diagonal=off_diagonal, one_at_a_time=one_at_a_time),
        start=start,
        parameters=assignments(settings, "--set"),
        time_limit=time_limit,
        steps=steps,
        batch=batch,
        restarts=restarts,
        rate=rate,
        levels=levels,
        gating=gating,
        complex_entries=is_complex or None,
        device=device,
        seed=seed,
    )
    try:
        emit(result, as_json, out, latex)
    finally:
        if plot is not None:
            draw(result.plot, plot)
