"""Arrays and runs in JSON's types, for saved results and for checkpoints."""

from __future__ import annotations

import base64
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from symlax.dynamics.indicators import HISTORY, STATUSES
from symlax.dynamics.runs import History, OrbitHistories, Run

# These are listed only where there are some.
_RARE = ("unstable", "undecided")


def encode(array: np.ndarray, is_packed: bool) -> Any:
    """Nested lists or, packed, the base64 of its little-endian doubles. NaN in a list is null."""
    if is_packed or not array.size:
        content = np.ascontiguousarray(array, "<f8").tobytes()
        return {"shape": list(array.shape), "base64": base64.b64encode(content).decode()}
    return np.where(np.isfinite(array), array, None).tolist()  # type: ignore[call-overload]


def decode(data: Any, *shape: int | None) -> np.ndarray:
    """The inverse of `encode`. None in `shape` stands for any length."""
    if isinstance(data, Mapping):
        content = base64.b64decode(data["base64"], validate=True)
        array = np.frombuffer(content, "<f8").reshape(data["shape"]).astype(float)
    else:
        array = np.array(data, float)
    is_fit = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not is_fit or (not array.size and max(array.shape) > 10**6):
        raise ValueError(f"an array has the wrong shape, {array.shape}")
    return array


def run_to_data(run: Run, is_packed: bool) -> dict[str, Any]:
    data: dict[str, Any] = {
        "parameters": run.parameters,
        "energy": run.energy,
        "max_lyapunov": run.max_lyapunov,
        "min_sali": run.min_sali,
        "chaotic_fraction": run.chaotic_fraction,
        "chaotic_fraction_error": run.chaotic_fraction_error,
        "energy_error": run.energy_error,
        "spectrum": run.spectrum.tolist() if run.spectra.shape[1] > 1 else None,
        "counts": {name: n for name, n in run.counts.items() if n or name not in _RARE},
        "time": run.time,
        "method": run.method,
        "measure": run.measure,
        "note": run.note,
    }
    if run.caveats:
        data["caveats"] = run.caveats
    if run.is_share_by_time:
        data["is_share_by_time"] = True
    if run.orbits and run.is_conservative and run.energy_errors is None:
        data["is_conservative"] = True
    if run.start_time is not None:
        data |= {"start_time": run.start_time, "period": run.period}
    if not run.orbits:
        return data

    def encoded(arrays: Mapping[str, Any], is_packed: bool = is_packed) -> dict[str, Any]:
        return {name: a if a is None else encode(a, is_packed) for name, a in arrays.items()}

    names = ("initial", "spectra", "sali", "energy_errors")
    return data | {
        "history": run.history and encoded(run.history._asdict(), False),
        "orbits": {
            # One letter for each orbit: its status's, in capitals if it was adaptive.
            "status": _LETTERS[run.was_adaptive.astype(int), run.status_codes].tobytes().decode(),
            **encoded({name: getattr(run, name) for name in names}),
            "histories": run.histories and encoded(run.histories._asdict()),
            "paths": [encode(path, is_packed) for path in run.paths],
        },
    }


_LETTERS = np.array([list("rcesiud"), list("RCESIUD")], "S1")


def run_from_data(data: Mapping[str, Any], dimension: int) -> Run:
    texts = [str(data[name]) for name in ("method", "measure", "note")]
    parameters = {str(name): float(value) for name, value in data["parameters"].items()}
    energy = None if data["energy"] is None else float(data["energy"])
    time = math.nan if data["time"] is None else float(data["time"])
    if "orbits" not in data:
        return Run(parameters, energy, time, texts[0], texts[1], texts[2])
    orbits, past = data["orbits"], data["history"]
    matches = np.frombuffer(orbits["status"].encode(), "S1")[:, None] == _LETTERS.ravel()
    if not matches.any(axis=1).all():
        raise ValueError("an orbit has an unknown status")
    was_adaptive, codes = np.divmod(matches.argmax(axis=1), len(STATUSES))
    count, times = len(codes), len(HISTORY)
    spectra, errors = decode(orbits["spectra"], count, None), orbits["energy_errors"]
    if not 1 <= spectra.shape[1] <= dimension or len(orbits["paths"]) not in (0, count):
        raise ValueError("the orbits' arrays do not match")
    history = histories = None
    if past is not None:
        history = History._make(
            decode(past[name], times, *(spectra.shape[1:] if name == "spectrum" else ()))
            for name in History._fields
        )
    if each := orbits["histories"]:
        histories = OrbitHistories._make(
            decode(each[name], count, times, *(spectra.shape[1:] if name == "spectra" else ()))
            for name in OrbitHistories._fields
        )
    return Run(
        parameters, energy, time, texts[0], texts[1], texts[2],
        initial=decode(orbits["initial"], count, dimension),
        status_codes=codes.astype(np.int8),
        spectra=spectra,
        sali=decode(orbits["sali"], count),
        energy_errors=None if errors is None else decode(errors, count),
        was_adaptive=was_adaptive.astype(bool),
        history=history,
        histories=histories,
        paths=tuple(decode(path, None, dimension + 1) for path in orbits["paths"]),
        start_time=None if data.get("start_time") is None else float(data["start_time"]),
        period=None if data.get("period") is None else float(data["period"]),
        is_conservative=bool(data.get("is_conservative", errors is not None)),
        is_share_by_time=bool(data.get("is_share_by_time")),
    )  # fmt: skip
