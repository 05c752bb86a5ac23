"""A progress bar on standard error: only in a terminal or notebook, and only for a long run."""

from __future__ import annotations

import sys
import threading
from typing import Any

_QUIET_SECONDS = 1.0
# A run inside another run leaves the screen to the outer one.
_screen = threading.Lock()


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    """A context with a bar for `total` units of work, or a pulse if the total is unknown."""

    def __init__(self, title: str, total: float | None = None, enabled: bool = True) -> None:
        self.title, self.total, self.completed, self.status = title, total, 0.0, ""
        self._enabled = enabled
        self._finished = threading.Event()
        self._painter = threading.Thread(target=self._paint, daemon=True)

    def advance(self, amount: float = 1) -> None:
        self.completed += amount

    def update(self, completed: float | None = None, status: str | None = None) -> None:
        """Set how much is done, or the few words beside the bar."""
        self.completed = self.completed if completed is None else completed
        self.status = self.status if status is None else status

    def __enter__(self) -> Progress:
        self._enabled = self._enabled and _is_watched() and _screen.acquire(blocking=False)
        if self._enabled:
            self._painter.start()
        return self

    def __exit__(self, *_: Any) -> None:
        if self._enabled:
            self._finished.set()
            self._painter.join()
            _screen.release()

    def _paint(self) -> None:
        if self._finished.wait(_QUIET_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(bar_width=24),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn() if self.total else progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[status]}", markup=False),
        )
        task = bar.add_task(self.title, total=self.total, status="")
        # One line redrawn after a carriage return works in notebooks too, with no widgets.
        console = Console(stderr=True, force_terminal=True, force_jupyter=False)
        width = console.width - 1
        while True:
            bar.update(task, completed=self.completed, total=self.total, status=self.status)
            with console.capture() as drawn:
                console.print(bar.get_renderable(), width=width, no_wrap=True)
            print("\r" + drawn.get().partition("\n")[0], end="", file=sys.stderr, flush=True)
            if self._finished.wait(0.2):
                break
            print("\r" + " " * width, end="", file=sys.stderr)
        print("\r" + " " * width, end="\r", file=sys.stderr, flush=True)
