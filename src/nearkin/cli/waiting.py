"""Progress on standard error: a bar for each task that lasts, and only on a terminal."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from nearkin import progress
from nearkin.cli import messages

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table

_PATIENCE_SECONDS = 0.6
_SECONDS_BETWEEN_LOOKS = 0.1
_COMPILING = "Compiling for this processor. It is done once; later runs start at once."


@dataclass(eq=False)
class _Task:
    description: str
    total: int | None
    done: int = 0
    began: float = field(default_factory=time.monotonic)

    def advance(self, steps: int) -> None:
        self.done += steps

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.began


class _Display:
    """Listens to the library's tasks. A thread of its own draws them, so they pay nothing."""

    def __init__(self, has_bars: bool) -> None:
        self._has_bars, self._told_of_compiling = has_bars, False
        self._tasks: list[_Task] = []
        self._live: Live | None = None
        self._lock = threading.Lock()

    @contextmanager
    def __call__(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        task = _Task(description, total)
        with self._lock:
            if description == progress.COMPILING:
                self._tell_of_compiling()
            elif self._has_bars:
                self._tasks.append(task)
        try:
            yield task.advance
        finally:
            with self._lock:
                self._tasks = [other for other in self._tasks if other is not task]
                if not self._tasks:
                    self._clear()  # now, before the caller prints its results

    def draw_until(self, ended: threading.Event) -> None:
        while not ended.wait(_SECONDS_BETWEEN_LOOKS):
            with self._lock:
                if lasting := [task for task in self._tasks if task.seconds > _PATIENCE_SECONDS]:
                    self._live = self._live or _start_live()
                    self._live.update(_bars(lasting), refresh=True)

    def _tell_of_compiling(self) -> None:
        if not self._told_of_compiling:
            self._told_of_compiling = True
            self._clear()
            messages.say(_COMPILING)

    def _clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def _start_live() -> Live:
    from rich.console import Console
    from rich.live import Live

    console = Console(stderr=True)
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
    live.start()
    return live


def _bars(tasks: list[_Task]) -> Table:
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 1))
    for task in tasks:
        count = f"{task.done:,}" if task.done else ""
        share = f"{min(task.done / task.total, 1):.0%}" if task.total else count
        bar = ProgressBar(task.total, task.done, width=30)
        grid.add_row(Text(task.description), bar, share, Text(f"{task.seconds:.0f} s", "dim"))
    return grid


@contextmanager
def showing_progress() -> Iterator[None]:
    """Shows nothing unless standard error is a terminal."""
    if not sys.stderr.isatty():
        yield
        return
    display, ended = _Display(has_bars=True), threading.Event()
    threading.Thread(target=display.draw_until, args=[ended], daemon=True).start()
    try:
        with progress.listening(display):
            yield
    finally:
        ended.set()


@contextmanager
def telling_of_compiling() -> Iterator[None]:
    """Says when compiling starts, even where standard error is no terminal."""
    if sys.stderr.isatty():
        yield
        return
    with progress.listening(_Display(has_bars=False)):
        yield
