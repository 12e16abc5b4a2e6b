"""Progress bars on standard error, shared by everything that runs side by side."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
_bars = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    TaskProgressColumn(),
    TimeRemainingColumn(),
    console=console,
    transient=True,
    disable=not console.is_terminal,
    refresh_per_second=2,
)
_lock = threading.Lock()


class _AboveTheBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(self.format(record))


LOG_HANDLER = _AboveTheBars()


@contextmanager
def progress_bar(title: str, total: float | None, done: float = 0) -> Iterator[Callable[[float], None]]:
    """Show a bar with the time left while the block runs. Yields a function that advances it."""
    with _lock:
        _bars.start()
        task = _bars.add_task(title, total=total, completed=int(done))
    try:
        yield lambda amount: _bars.advance(task, amount)
    finally:
        with _lock:
            _bars.remove_task(task)
            if not _bars.tasks and not _bars.disable:
                _bars.stop()
