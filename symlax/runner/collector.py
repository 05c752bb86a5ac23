"""Keeping Python's collector of cycles out of the way while symlax loads or works."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

NEW_OBJECTS = 200_000  # between two collections, where Python's own default is 700
_LARGE_IMPORT = 20_000  # new objects


@contextmanager
def collecting_seldom(*, is_loading: bool = False) -> Iterator[None]:
    """sympy, numba and the exact rings make many objects that stay alive.

    Scanning them again and again takes a fifth of a short run, in pauses of over 0.1 s. The
    caller's own setting is back afterwards. What a large import made counts as old, unscanned.
    """
    usual = gc.get_threshold()
    if not 0 < usual[0] < NEW_OBJECTS:
        yield
        return
    try:
        gc.set_threshold(NEW_OBJECTS)
        yield
    finally:
        if is_loading and gc.get_count()[0] > _LARGE_IMPORT and not gc.get_freeze_count():
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*usual)
