"""The command line. `commands/<verb>.py` defines `command`, and is found by its name."""

from symlax.cli.app import main, run

__all__ = ["main", "run"]
