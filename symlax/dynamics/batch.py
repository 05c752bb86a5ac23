"""Orbits on their way: the arrays that the kernel works on."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from symlax.dynamics import layout as rows
from symlax.dynamics import local
from symlax.dynamics.flow import Flow
from symlax.dynamics.kernels import kernel_layout, orbit_program
from symlax.dynamics.layout import STEP_BY_STEP, Method

STEPS_A_ROUND = 8
# Roughly the evaluations of the flow in one step.
STEP_COST = {"splitting": 14, "gauss": 60, "adaptive": 24, "stiff": 200}
# The work of one call to the kernel, in `Flow.cost`: a small fraction of a second.
_WORK_A_CALL = 1e10
# The general kernel is slower by about this factor, and by its square with switches.
_GENERAL_COST = 3


@dataclass(frozen=True)
class Job:
    """What all the orbits of one run share."""

    flow: Flow
    time: float
    tolerance: float
    #: The rate of the fastest motion.
    frequency: float = 1.0
    #: The step to try first with a symplectic method; with a drive, the longest step.
    step: float = np.inf
    vectors: int = 2
    #: Steps must end on each of so many equal parts of the time.
    intervals: int = 1
    #: Whether the orbits are known to stay in a well.
    is_confined: bool = False
    is_narrow: bool = False
    device: str | None = None
    #: The rate of the slowest motion.
    slowest: float = 1.0
    is_stiff: bool = False
    #: Whether every vector's exponent is wanted. If not, the second serves SALI alone.
    has_spectrum: bool = False
    #: With no time given, `time` is the first one to try, and an orbit may take this much work.
    patience: float = 0.0
    #: The growth, as a logarithm, that a chaotic orbit should show before its exponent is settled.
    wanted_growth: float = 0.0
    #: Whether any start may have been placed on a separatrix.
    is_handpicked: bool = False

    @property
    def method(self) -> Method:
        if self.is_stiff:
            return "stiff"
        if not self.flow.is_canonical or self.flow.switch_count or self.flow.is_large:
            return "adaptive"
        return "gauss" if self.flow.structure == "canonical" else "splitting"

    @property
    def work_an_orbit(self) -> float:
        steps = self.time / min(self.step, 0.5 / self.frequency) + self.intervals
        return steps * self.work_a_try

    @property
    def work_a_try(self) -> float:
        return STEP_COST[self.method] * self.work_a_step

    @property
    def work_a_step(self) -> float:
        flow = self.flow
        work = flow.cost * (1 + self.vectors) + flow.dimension * self.vectors**2 / 100
        work += self.is_stiff * flow.dimension**3 / 5
        return work * _GENERAL_COST ** (2 if flow.switch_count else flow.is_large)


class Records(NamedTuple):
    """The first axis runs over records, and the last over orbits."""

    time: np.ndarray
    #: Since the record before.
    peak_growth: np.ndarray
    cotangent: np.ndarray
    peak_cotangent: np.ndarray
    steps: np.ndarray
    extent: np.ndarray
    states: np.ndarray
    growth: np.ndarray


@cache
def _frame(size: int, vectors: int) -> np.ndarray:
    """Orthonormal vectors in general position, the same in every run."""
    frame, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((size, size)))
    return frame.T[:vectors].reshape(-1, 1)


class Batch:
    """Orbits from `starts`, to be followed for `time`: the job's, or one for each orbit.

    `settings` holds the longest step of each orbit or, for the adaptive method, the relative error
    of one step. An orbit ends when it leaves `limits`, or its energy drifts by `drift_limits`.
    `elapsed` is how long after the flow's start time the orbits begin.
    """

    def __init__(
        self,
        job: Job,
        method: Method,
        settings: np.ndarray | float,
        starts: np.ndarray,
        energies: np.ndarray | float = 0.0,
        drift_limits: np.ndarray | float = np.inf,
        limits: np.ndarray | None = None,
        time: np.ndarray | float | None = None,
        elapsed: np.ndarray | float = 0.0,
    ) -> None:
        flow, (size, self.count) = job.flow, starts.shape
        self.job, self.time = job, job.time if time is None else time
        self.layout = layout = kernel_layout(flow, job.vectors, method)
        self._program = orbit_program(flow, layout, method, job.is_narrow, job.device)
        self._state = self._program.allocate(layout.state_rows, self.count)
        self.columns = self._state.shape[1]
        self.state = state = self._state[:, : self.count]
        state[rows.FATE] = rows.RUNNING
        state[rows.ENERGY], state[rows.DRIFT_LIMIT] = energies, drift_limits
        state[rows.START_TIME], state[rows.LONGEST_STEP] = flow.start_time + elapsed, job.step
        state[rows.MOST_STEPS] = np.inf
        state[layout.x : layout.x + size] = starts
        if flow.switch_count:
            sides = np.where(local.switches(flow, starts, elapsed) < 0, -1.0, 1.0)
            state[layout.sides : layout.lost] = sides
        # An angle with no period is left as it is.
        periods = np.minimum(flow.period_of_each[list(layout.angles)], 1e300)
        turns = [2 * np.pi / max(ks, default=1e-300) for ks in flow.wavenumbers.values()]
        self._periods = np.append(periods, turns)
        largest = np.abs(starts).max(axis=0)
        floor = 1e-3 * np.where(largest > 0, largest, 1e-9)
        state[layout.sizes : layout.sizes + size] = np.maximum(np.abs(starts), floor)
        state[layout.limits : layout.limits + size] = -np.inf if limits is None else limits[0]
        state[layout.limits + size : layout.growth] = np.inf if limits is None else limits[1]
        state[layout.first_vector : layout.first_vector + size * job.vectors] = _frame(
            size, job.vectors
        )
        self._set_steps(method, settings)
        # Spare columns copy the first orbit, so that no loop waits for them to converge.
        self._state[rows.FATE + 1 :, self.count :] = state[rows.FATE + 1 :, :1]
        work = STEP_COST[method] * job.work_a_step * STEPS_A_ROUND * self.columns
        self._fuel = 4 if job.device else max(2, int(_WORK_A_CALL / work))
        self._rounds = STEPS_A_ROUND if layout.general else 1

    def _set_steps(self, method: Method, settings: np.ndarray | float) -> None:
        state, job = self.state, self.job
        if method in STEP_BY_STEP:
            state[rows.SPAN], state[rows.PRECISION] = self.time, settings
            state[rows.STEP] = 0.01 / job.frequency
            state[rows.TANGENT_PRECISION] = np.clip(100 * settings, 1e-13, 1e-6)
            return
        steps = job.intervals * np.maximum(1, np.ceil(self.time / job.intervals / settings))
        state[rows.SPAN], state[rows.STEP] = steps, self.time / steps
        # What an implicit step leaves unsolved adds up over the steps. In the tangent map, an
        # error e would turn the linear growth on a torus into an exponential one of rate √e.
        state[rows.PRECISION] = min(job.tolerance, 1e-6) / steps
        state[rows.TANGENT_PRECISION] = np.minimum(1e-6, 1 / steps**2)

    def limit_steps(self, most: float) -> None:
        self.state[rows.MOST_STEPS] = most

    def phase_and_vector(self) -> tuple[np.ndarray, np.ndarray]:
        """Each orbit's state and first tangent vector, as they are now."""
        starts, size = (self.layout.x, self.layout.first_vector), self.layout.size
        return self.state[starts[0] :][:size], self.state[starts[1] :][:size]

    def advance(self, fractions: np.ndarray, fuel: int | None = None) -> Records:
        """Go on, with a record at the first step that ends at or after each share of the time.

        With `fuel`, stop after so many rounds of steps, wherever the orbits are.
        """
        job, layout = self.job, self.layout
        out = self._program.allocate(len(fractions) * layout.record_rows, self.count)
        settings = [
            (fuel or self._fuel) * self._rounds,
            len(fractions),
            STEPS_A_ROUND,
            *job.flow.parameters.values(),
        ]
        numbers = np.concatenate([np.array(settings, float), self._periods, fractions])
        self._state[rows.RECORDS_DONE] = 0
        while self._state[rows.RECORDS_DONE].min() < len(fractions):
            self._program.run(self._state, out, numbers, job.flow.weights)
            if fuel:
                break
        table = out[:, : self.count].reshape(len(fractions), layout.record_rows, self.count)
        clock, *scalars = table[:, : len(rows.RECORDED)].swapaxes(0, 1)
        states, growth = np.split(table[:, len(rows.RECORDED) :], [layout.size], axis=1)
        time = clock * (self.time / self.state[rows.SPAN])
        return Records._make([time, *scalars, states, growth])
