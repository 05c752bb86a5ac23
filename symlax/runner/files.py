"""Writing a file so that a reader sees all of it or none of it."""

import os
import uuid
from os import PathLike
from pathlib import Path

from symlax.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` in one step. A killed writer leaves the old file as it was."""
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}.tmp")
    try:
        draft.write_bytes(content)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def save_bytes(path: str | PathLike[str], content: bytes) -> None:
    try:
        write_atomically(Path(path), content)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot write {path}: {getattr(error, 'strerror', error)}.") from None
