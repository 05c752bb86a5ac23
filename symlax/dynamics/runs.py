"""What was found for the orbits at one value of the parameters and the energy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from symlax.dynamics.indicators import STATUSES, has_indicators, sali


class History(NamedTuple):
    """The ensemble's indicators at each of `times`."""

    times: np.ndarray
    max_lyapunov: np.ndarray
    min_sali: np.ndarray
    chaotic_fraction: np.ndarray
    #: The mean of each exponent, by (time, exponent).
    spectrum: np.ndarray


class OrbitHistories(NamedTuple):
    """By (orbit, time), and by exponent too for `spectra`."""

    times: np.ndarray
    sali: np.ndarray
    spectra: np.ndarray


def _nothing() -> np.ndarray:
    return np.zeros(0)


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    """The arrays have an entry for each orbit.

    Escaped, singular and inaccurate orbits are not counted: they have NaN for their indicators, and
    take no part in any maximum or mean. A figure is NaN if no orbit counts. Undecided orbits have
    indicators, but stay out of the chaotic share unless it `is_share_by_time`.
    """

    parameters: dict[str, float]
    energy: float | None
    #: The longest that any orbit was followed.
    time: float = math.nan
    method: str = ""
    measure: str = ""
    #: Why the run has no orbits, or what to beware of.
    note: str = ""
    initial: np.ndarray = field(default_factory=_nothing)
    status_codes: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int8))
    #: The exponents, largest first: as many as were asked for, else one.
    spectra: np.ndarray = field(default_factory=lambda: np.zeros((0, 1)))
    #: The smallest SALI that each orbit reached.
    sali: np.ndarray = field(default_factory=_nothing)
    energy_errors: np.ndarray | None = None
    was_adaptive: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    history: History | None = None
    #: Kept for studies of up to `sweep.MOST_HISTORIES` orbits.
    histories: OrbitHistories | None = None
    #: What a watcher kept of each orbit.
    paths: tuple[np.ndarray, ...] = ()
    #: With a drive: when the orbits start, and its period if it has one. `time` is a duration.
    start_time: float | None = None
    period: float | None = None
    #: Whether it has no attractor, so that SALI tells chaos from order.
    is_conservative: bool = True
    #: A Hamiltonian flow shows chaos sooner than order. So over a given time, its share is of all
    #: counted orbits, and the undecided ones could only raise it.
    is_share_by_time: bool = False

    @property
    def orbits(self) -> int:
        return len(self.status_codes)

    @property
    def status(self) -> np.ndarray:
        return np.array(STATUSES)[self.status_codes]

    @property
    def counts(self) -> dict[str, int]:
        numbers = np.bincount(self.status_codes, minlength=len(STATUSES))
        return dict(zip(STATUSES, numbers.tolist(), strict=True))

    @property
    def is_counted(self) -> np.ndarray:
        return has_indicators(self.status_codes)

    @property
    def counted(self) -> int:
        return int(self.is_counted.sum())

    @property
    def decided(self) -> int:
        return self.counted - self.counts["undecided"]

    @property
    def in_share(self) -> int:
        """The number of orbits that the chaotic share is of."""
        return self.counted if self.is_share_by_time else self.decided

    @property
    def lyapunov(self) -> np.ndarray:
        return self.spectra[:, 0]

    @property
    def max_lyapunov(self) -> float:
        return float(self.history.max_lyapunov[-1]) if self.history else math.nan

    @property
    def min_sali(self) -> float:
        return float(self.history.min_sali[-1]) if self.history else math.nan

    @property
    def spectrum(self) -> np.ndarray:
        """The mean of each exponent."""
        return self.history.spectrum[-1] if self.history else np.full(self.spectra.shape[1], np.nan)

    @property
    def chaotic_fraction(self) -> float:
        return self.counts["chaotic"] / self.in_share if self.decided else math.nan

    @property
    def chaotic_fraction_error(self) -> float:
        """One standard error: half of Wilson's interval, which does not vanish at 0 or 1.

        Half of what the undecided orbits could change is added in quadrature.
        """
        n, share = self.in_share, self.chaotic_fraction
        doubt = (1 - self.decided / max(self.counted, 1)) / 2
        doubt *= 1.0 if self.is_share_by_time else max(share, 1 - share)
        return math.hypot(math.sqrt(n * share * (1 - share) + 0.25) / (n + 1), doubt)

    @property
    def caveats(self) -> list[str]:
        """What the share alone would hide."""
        found, undecided = [], self.counted - self.decided
        if 0 < 2 * self.counted < self.orbits:
            found.append(
                f"Only {self.counted:,} of {self.orbits:,} orbits could be followed to the end, "
                "and the share is of those survivors alone."
            )
        if 10 * undecided > self.counted:
            effect = "are left out of the share. Give a longer time"
            if self.is_share_by_time:
                effect = "may yet show chaos. Give a longer time, or none"
            found.append(f"{undecided:,} of {self.orbits:,} orbits had not settled, and {effect}.")
        return found

    @property
    def energy_error(self) -> float | None:
        """The worst relative drift of a counted orbit, at any step; None with no energy."""
        if self.energy_errors is None or not self.counted:
            return None
        return float(self.energy_errors[self.is_counted].max())

    def __repr__(self) -> str:
        counts = ", ".join(f"{count} {name}" for name, count in self.counts.items() if count)
        return f"<Run at {self.parameters}, energy {self.energy}: {counts or self.note}>"


ORBIT_ARRAYS = ("initial", "status_codes", "spectra", "sali", "energy_errors", "was_adaptive")


def _lags(ends: np.ndarray) -> np.ndarray:
    """By how many records each of these final times falls short of the longest."""
    return np.nan_to_num(np.rint(2 * np.log2(ends.max() / ends)), posinf=0).astype(int)


def _held(values: np.ndarray, lag: int) -> np.ndarray:
    """A shorter history at the times of a longer one. It keeps its last value."""
    return values[np.minimum(np.arange(len(values)) + lag, len(values) - 1)] if lag else values


def _joined(parts: Sequence[History], counted: Sequence[int], decided: Sequence[int]) -> History:
    if len(parts) == 1:
        return parts[0]
    lags = _lags(np.array([part.times[-1] for part in parts]))
    held = ([_held(values, lag) for values in part] for part, lag in zip(parts, lags, strict=True))
    times, largest, smallest, shares, spectra = map(np.array, zip(*held, strict=True))
    return History(
        np.average(times, 0, np.multiply(counted, lags == 0)),
        largest.max(axis=0),
        smallest.min(axis=0),
        np.average(np.nan_to_num(shares), 0, decided) if any(decided) else shares[0],
        np.average(spectra, 0, counted),
    )


def ensemble_history(
    times: np.ndarray,
    spectra: np.ndarray,
    cotangents: np.ndarray,
    chaotic: np.ndarray,
    is_decided: np.ndarray,
) -> History:
    """From the counted orbits' records, with the orbits along the last axis."""
    lags, parts, counted, decided = _lags(times[-1]), [], [], []
    for lag in np.unique(lags):
        which = lags == lag if lags.any() else slice(None)
        counted.append(len(lags[which]))
        decided.append(int(is_decided[which].sum()))
        shares = (chaotic & is_decided)[:, which].sum(axis=1) / (decided[-1] or math.nan)
        largest, smallest = spectra[:, 0, which].max(axis=1), sali(cotangents[:, which].max(axis=1))
        means = times[:, which].mean(axis=1), spectra[..., which].mean(axis=2)
        parts.append(History(means[0], largest, smallest, shares, means[1]))
    return _joined(parts, counted, decided)


def merged(pieces: Sequence[Run]) -> Run:
    """One run from its pieces, in their order."""
    first = pieces[0]
    if len(pieces) == 1:
        return first
    joined = {
        name: np.concatenate([getattr(piece, name) for piece in pieces])
        for name in ORBIT_ARRAYS
        if getattr(first, name) is not None
    }
    history = histories = None
    if parts := [piece.history for piece in pieces if piece.history]:
        counted = [piece.counted for piece in pieces if piece.history]
        history = _joined(parts, counted, [piece.in_share for piece in pieces if piece.history])
    if each := [piece.histories for piece in pieces if piece.histories]:
        histories = OrbitHistories(*map(np.concatenate, zip(*each, strict=True)))
    paths = tuple(path for piece in pieces for path in piece.paths)
    time = max((piece.time for piece in pieces if piece.history), default=first.time)
    return replace(first, **joined, time=time, history=history, histories=histories, paths=paths)  # type: ignore[arg-type]
