from symlax.cli.options import Jobs, Json, Latex, Out, Seed, SystemArgument, TimeLimit, emit
from symlax.cli.search_options import Degree, Scheduler, Size, Starts


def command(
    system: SystemArgument,
    size: Size = None,
    degree: Degree = None,
    seed: Seed = 0,
    time_limit: TimeLimit = 240,
    starts: Starts = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    out: Out = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Find the values of the free constants at which there is a genuine pair."""
    from symlax.workflows.scan import scan

    result = scan(
        system,
        size=size,
        degree=degree,
        seed=seed,
        time_limit=time_limit,
        starts=starts,
        jobs=jobs,
        scheduler=scheduler,
    )
    emit(result, as_json, out, latex)
