"""Reading a saved result."""

import json
import os
from contextlib import suppress
from os import PathLike
from typing import Any

from symlax.errors import InputError
from symlax.language import limits
from symlax.language.messages import located, printable
from symlax.proof.work import OutOfTime
from symlax.reading.files import decode, read_bytes
from symlax.results.base import result_from_dict
from symlax.workflows.inputs import keeps_inputs
from symlax.workflows.time_limit import obeys_time_limit, was_cut_short

_SAFETENSORS = b"\0\0\0\0{"  # eight bytes of length, then JSON


@keeps_inputs
@obeys_time_limit
def load(path: str | PathLike[str], *, time_limit: float | None = None) -> Any:
    """The result that `save` or `--out` wrote. A verdict is proved again, never read.

    If `time_limit` comes first, a verdict on a pair is the best one proved, and any other result
    is refused.
    """
    result = _read(path)
    if was_cut_short() and result.kind != "lax":
        raise OutOfTime
    return result


def _read(path: str | PathLike[str]) -> Any:
    with located(printable(str(path))):
        content = read_bytes(path, _most_bytes(path))
        if content[4:9] == _SAFETENSORS:
            from symlax.learning.storage import unpack

            return result_from_dict(unpack(content))
        text = decode(content)
        try:
            data = json.loads(text)
        except RecursionError:
            raise InputError("its lists are nested too deeply.") from None
        except ValueError as error:
            raise InputError(f"not a saved result, which is JSON: {error}.") from None
        return result_from_dict(data)


def _most_bytes(path: str | PathLike[str]) -> int:
    """Orbits are plain numbers, cheap to read, and there may be very many."""
    # A pipe can be read only once.
    if os.path.isfile(path):
        with suppress(OSError), open(path, "rb") as file:
            if b'"format": "symlax.chaos' in file.read(40):
                return limits.ORBIT_BYTES
    return limits.RESULT_BYTES


def is_saved(path: str | PathLike[str]) -> bool:
    """Whether a file holds a saved result, and not a system."""
    with located(printable(str(path))):
        content = read_bytes(path, limits.RESULT_BYTES)
    return content.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{" or content[4:9] == _SAFETENSORS


def load_source(source: Any) -> Any:
    """The model or result that a file holds. Anything else stays as it is."""
    is_file = isinstance(source, str | os.PathLike) and os.path.isfile(source)
    return load(source) if is_file and is_saved(source) else source
