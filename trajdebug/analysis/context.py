"""What detectors are given: the run, and what is worked out once about it."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast

from trajdebug.analysis.graph import DependencyGraph
from trajdebug.config import Config
from trajdebug.ingest import Run, Step

T = TypeVar("T")


class Context:
    def __init__(self, run: Run, config: Config | None = None, passing: Sequence[Run] = ()) -> None:
        self.run = run
        self.config = config or Config()
        self.passing = passing
        """Runs that did the same task and passed."""
        self._shared: dict[Callable[..., Any], Any] = {}

    @cached_property
    def graph(self) -> DependencyGraph:
        return DependencyGraph(self.run, self.config)

    @cached_property
    def agent_steps(self) -> list[Step]:
        return [step for step in self.run.steps if step.role == "agent"]

    @property
    def last(self) -> int:
        """The number of the last step. An episode's steps keep the numbers that they have in the run."""
        return self.run.steps[-1].step if self.run.steps else 0

    def shared(self, compute: "Callable[[Context], T]") -> T:
        """Return ``compute(self)``, worked out once however many detectors ask."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return cast(T, self._shared[compute])
