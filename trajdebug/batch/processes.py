"""Workers on this machine's cores."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

from trajdebug.batch.pool import WorkerLost
from trajdebug.batch.work import Content, Item, Recipe, work

_WINDOWS_LIMIT = 61


class ProcessPool:
    def __init__(self, recipe: Recipe, size: int) -> None:
        self.size = min(size, _WINDOWS_LIMIT) if sys.platform == "win32" else size
        self._recipe = recipe
        self._executor = self._start()

    def submit(self, contents: list[Content]) -> Future[list[list[Item]]]:
        try:
            return self._executor.submit(work, self._recipe, contents)
        except BrokenProcessPool:
            self.close()
            self._executor = self._start()
            return self._executor.submit(work, self._recipe, contents)

    def result(self, ticket: Future[list[list[Item]]]) -> list[list[Item]]:
        try:
            return ticket.result()
        except BrokenProcessPool as error:
            raise WorkerLost from error

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)

    def _start(self) -> ProcessPoolExecutor:
        context = multiprocessing.get_context("fork" if _can_fork() else "spawn")
        return ProcessPoolExecutor(self.size, context, initializer=_prepare)


def _can_fork() -> bool:
    """A fork needs no second start-up, but is only safe on Linux and without other threads."""
    return sys.platform == "linux" and threading.active_count() == 1


def _prepare() -> None:
    """A worker leaves Ctrl-C to its parent, and ends with it even if that is killed."""
    gc.set_threshold(150_000)  # a diagnosis makes many objects and few cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
