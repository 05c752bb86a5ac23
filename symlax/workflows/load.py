"""Reading a saved result."""

import json
import pkgutil
import re
from importlib import import_module
from os import PathLike
from typing import Any

from symlax import results
from symlax.errors import InputError, SymlaxError
from symlax.results.base import KINDS, Result
from symlax.systems import limits
from symlax.systems.files import decode, read_bytes
from symlax.systems.messages import located, printable, quoted

_FORMAT = re.compile(r"symlax\.(([a-z_]+)(?:\.[a-z_]+)?)/([1-9][0-9]{0,5})")
_SAFETENSORS = b"\0\0\0\0{"  # eight bytes of length, then JSON


def load(path: str | PathLike[str]) -> Any:
    """The result that `save` or `--out` wrote. A verdict is proved again, never read."""
    with located(printable(str(path))):
        content = read_bytes(path, limits.RESULT_BYTES)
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


def is_saved(path: str | PathLike[str]) -> bool:
    """Whether a file holds a saved result, and not a system."""
    with located(printable(str(path))):
        content = read_bytes(path, limits.RESULT_BYTES)
    return content.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"{" or content[4:9] == _SAFETENSORS


def result_from_dict(data: object) -> Result:
    """The inverse of `Result.to_dict`."""
    match = _FORMAT.fullmatch(str(data.get("format"))) if isinstance(data, dict) else None
    if not (match and isinstance(data, dict)):
        raise InputError("not a saved result: it has no 'format' such as \"symlax.lax/1\".")
    kind, module, version = match[1], match[2], int(match[3])
    if module in {found.name for found in pkgutil.iter_modules(results.__path__)}:
        import_module(f"{results.__name__}.{module}")
    if kind not in KINDS or version > KINDS[kind].version:
        raise InputError(f"this release cannot read the format {quoted(match[0])}. Upgrade symlax.")
    try:
        return KINDS[kind].from_data(data, version)
    except SymlaxError:
        raise
    except KeyError as error:
        raise InputError(f"the result is damaged: {quoted(error.args[0])} is missing.") from error
    except (AttributeError, IndexError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"the result is damaged: {quoted(error)}.") from error
