"""symlax spectrum"""

from symlax.cli import orbit_options as o
from symlax.cli.options import Json, Out, Seed


def command(
    source: o.PairSource,
    lam: o.Lam = "0.7",
    start: o.Start = None,
    initial: o.Initial = None,
    energy: o.Energy = None,
    time: o.Time = "20",
    tolerance: o.Tolerance = 1e-12,
    settings: o.Set = None,
    seed: Seed = 0,
    plot: o.Plot = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Show that L's eigenvalues stay flat along an orbit."""
    from symlax.workflows.spectrum import spectrum

    result = spectrum(
        source, o.starts(initial, start), lam=lam, time=time, energy=energy, tolerance=tolerance,
        parameters=o.assignments(settings, "--set"), seed=seed,
    )  # fmt: skip
    o.emit_with_files(result, as_json, out, plot)
