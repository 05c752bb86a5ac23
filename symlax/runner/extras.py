"""Optional dependencies."""

from importlib import import_module
from typing import Any

from symlax.errors import MissingExtraError

_EXTRA_OF = {"torch": "torch", "safetensors": "torch", "distributed": "cluster"}


def import_extra(module: str, feature: str) -> Any:
    """Import `module`, or say that `feature` needs it and how to get it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(feature, _EXTRA_OF[module.partition(".")[0]]) from error
