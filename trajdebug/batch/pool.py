"""What a set of workers offers, on this machine or on a cluster."""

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
