"""From trajectories to a network H(q, p; parameters), and to their law as a formula."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from numbers import Integral
from os import PathLike
from typing import Any

import sympy as sp
from threadpoolctl import threadpool_limits

from symlax.errors import InputError
from symlax.language.limits import require_at_most
from symlax.language.messages import check_keys, quoted
from symlax.learning.angles import unwrapped
from symlax.learning.course import Course
from symlax.learning.library import MOST_OWN_TERMS, read_term
from symlax.learning.storage import MEMBERS
from symlax.learning.training import Training
from symlax.learning.trajectories import Names, Trajectories, listed, read_trajectories
from symlax.learning.windows import Survey, Windows
from symlax.results.base import Result
from symlax.results.learn import Learned
from symlax.runner import Checkpoint, Deadline
from symlax.workflows.inputs import keeps_inputs

_MEMBERS = {"default": 1, "paper": 20}
_EPOCHS, _MOST_EPOCHS, _HIGHEST_DEGREE = 500, 1_000_000, 20


@keeps_inputs
def learn(
    data: Any,
    coordinates: Any = None,
    momenta: Any = None,
    parameters: Any = (),
    *,
    velocities: Any = None,
    angles: Any = (),
    terms: Sequence[Any] = (),
    degree: int | None = None,
    members: int | None = None,
    preset: str = "default",
    epochs: int | None = None,
    device: str = "cpu",
    seed: int = 0,
    time_limit: float | None = None,
    checkpoint: str | PathLike[str] | None = None,
    progress: bool = True,
) -> Learned:
    """Learn the law that moves `data`: its Hamiltonian, its Lagrangian, and any friction.

    Name the `coordinates` with their `momenta`, with their `velocities`, or alone. `angles` are
    recognised unasked; name any that are not.

    `data` is a CSV file, a data frame or a mapping with a column `t`, one for each name, and
    `orbit` where there are several; an array with those columns in that order; or the result of
    `training_data` or `orbit`, which needs no names.

    The formula is sought among polynomials up to `degree` (6 by default; 0 for none), sines and
    cosines of angles, and your own `terms`, such as "exp(q)". More `members` than one give a
    spread. The preset "paper" is the recipe of Han et al., which needs torch and takes `epochs`
    and `device`. A run that is stopped goes on from its `checkpoint`.
    """
    deadline = Deadline(time_limit)
    if preset not in _MEMBERS:
        raise InputError(f"the presets are 'default' and 'paper', not {quoted(preset)}.")
    if preset == "default" and (epochs is not None or device != "cpu"):
        raise InputError("epochs and a device belong to the preset 'paper' only.")
    members = _whole("members", members, _MEMBERS[preset], 1, MEMBERS)
    epochs = _whole("epochs", epochs, _EPOCHS, 1, _MOST_EPOCHS)
    _whole("degree", degree, 0, 0, _HIGHEST_DEGREE)
    seed = _whole("seed", seed, 0, 0, 2**63)
    if isinstance(data, Result):
        data, coordinates, momenta, parameters = _unpacked(data, coordinates, momenta, parameters)
    has_momenta, has_velocities = bool(listed(momenta)), bool(listed(velocities))
    if has_momenta and has_velocities:
        raise InputError("give momenta or velocities, not both.")
    if preset == "paper" and (listed(angles) or not has_momenta):
        raise InputError("the preset 'paper' needs momenta, and knows no angles.")
    partner = "momentum" if has_momenta else "velocity" * has_velocities
    names = Names.of(coordinates, momenta if has_momenta else velocities, parameters, partner)
    terms = [terms] if isinstance(terms, str | sp.Expr) else list(terms)
    require_at_most(len(terms), MOST_OWN_TERMS, "the number of terms")
    own_terms = list(dict.fromkeys(read_term(term, names) for term in terms))
    if not has_momenta:
        _require_positions_only(own_terms, names)
    check_keys(dict.fromkeys(listed(angles)), names.coordinates)
    trajectories = read_trajectories(data, names)
    if preset == "default":
        trajectories = unwrapped(trajectories, list(map(names.coordinates.index, listed(angles))))

    def train(
        training: Training, data: Trajectories, windows: Windows, survey: Survey, deadline: Deadline
    ) -> None:
        if preset == "paper":
            training.paper(data, members, epochs, device, deadline)
        else:
            training.default(data, windows, survey, members, deadline)

    identity: dict[str, Any] = {
        "seed": seed,
        "preset": preset,
        "members": members,
        "epochs": epochs,
    }
    if checkpoint is not None:
        identity["data"] = _digest(trajectories)
        identity |= {} if has_momenta else {"terms": [degree, *map(str, own_terms)]}
    saved = Checkpoint(checkpoint, "learn", identity)
    course = Course(train, degree, own_terms, seed, saved, progress, deadline)
    outcome = None
    # The matrices are small, and one thread gives the same bits on any number of cores.
    with threadpool_limits(1, "blas"), deadline:
        if has_momenta:
            outcome = course.from_momenta(trajectories, preset == "default" and degree != 0)
        else:
            outcome = course.from_positions(trajectories)
    if outcome is None:
        raise KeyboardInterrupt
    given = (coordinates, momenta, velocities, parameters)
    symbols = tuple(symbol for names in given for symbol in _symbols(names))
    return Learned(**outcome._asdict(), interrupted=deadline.interrupted, own_symbols=symbols)


def _require_positions_only(terms: list[sp.Expr], names: Names) -> None:
    for term in terms:
        if term.has(*map(sp.Symbol, names.momenta)):
            raise InputError(
                f"the term {term} holds a velocity. Give a function of the coordinates: it is "
                "tried in the potential and in the mass matrix."
            )


def _unpacked(orbits: Any, *names: Any) -> tuple[Any, ...]:
    """A result's table and, unless names are given, its variables and the parameters that vary."""
    if orbits.kind != "chaos.orbits":
        raise InputError("expected trajectories, but found another kind of result.")
    if names[0] is None:
        half = len(orbits.variables) // 2
        varying = [name for name in orbits.swept if name in orbits.runs[0].parameters]
        names = (orbits.variables[:half], orbits.variables[half:], varying)
    return orbits.table(), *names


def _whole(name: str, value: Any, default: int, low: int, high: int) -> int:
    if value is None:
        return default
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise InputError(
            f"{name} must be a whole number from {low} to {high:,}, not {quoted(value)}."
        )
    return int(value)


def _symbols(names: Any) -> list[sp.Symbol]:
    return [
        s for s in (names if isinstance(names, Sequence) else [names]) if isinstance(s, sp.Symbol)
    ]


def _digest(data: Trajectories) -> str:
    digest = hashlib.sha256(f"{data.names!r}{data.turns or ''}".encode())
    for array in (data.times, data.states, data.orbits, data.parameters):
        digest.update(array.tobytes())
    return digest.hexdigest()
