"""What a set of workers offers, on this machine or on a cluster."""

import gc
from typing import Any, Protocol

from trajdebug.batch.work import Content, Item


class WorkerLost(Exception):
    """The process that had a chunk died."""


class Pool(Protocol):
    @property
    def size(self) -> int: ...

    def submit(self, contents: list[Content]) -> Any:
        """Start ``work`` on these, and return a ticket for ``result``."""

    def result(self, ticket: Any) -> list[list[Item]]:
        """Wait for the work. Raises WorkerLost."""

    def close(self) -> None: ...


def collect_garbage_rarely() -> None:
    """For a process that only runs a batch: a diagnosis makes many objects and few cycles."""
    gc.set_threshold(50_000)
