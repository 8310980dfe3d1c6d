"""A progress bar on stderr, for jobs that turn out to take a while."""

import glob
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from trajdebug.text import count

if TYPE_CHECKING:
    from rich.progress import Progress

_DELAY_SECONDS = 0.7
_REDRAW_SECONDS = 0.1


class ProgressBar:
    """Counts files, since the number of runs is not known until all are read."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._enabled = sys.stderr.isatty()
        self._due = 0.0
        self._bar: Progress | None = None
        self._file = ""
        self._files = 0

    def __enter__(self) -> None:
        self._due = time.monotonic() + _DELAY_SECONDS

    def __exit__(self, *_: object) -> None:
        self.hide()

    def advance(self, file: str, runs: int) -> None:
        """Note the file that is being worked on, and the runs done so far."""
        self._files += file != self._file
        self._file = file
        if self._enabled and time.monotonic() >= self._due:
            self._due = time.monotonic() + _REDRAW_SECONDS
            self._draw(runs)

    def hide(self) -> None:
        """Make way for other output. The bar returns at a later ``advance``."""
        if self._bar:
            self._bar.stop()

    def _draw(self, runs: int) -> None:
        bar = self._bar = self._bar or _new_bar(_count_files(self._paths))
        task = bar.tasks[0]
        if task.total is not None and self._files > task.total:
            task.total = None  # an archive holds more files than were counted
        bar.update(task.id, completed=self._files, description=count(runs, "run"))
        bar.start()
        bar.refresh()


def _new_bar(files: int) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=files if files > 1 else None)
    return bar


def _count_files(paths: Sequence[str]) -> int:
    return sum(
        sum(len(names) for _, _, names in os.walk(path))
        if Path(path).is_dir()
        else len(glob.glob(path, recursive=True)) or 1  # noqa: PTH207 - Path.glob takes no absolute pattern
        for path in paths
    )
