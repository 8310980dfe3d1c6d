"""What foresight keeps of past calls, and what it says of planned ones."""

from typing import Literal, NamedTuple

from pydantic import Field

from trajdebug.ingest import Record

Layer = Literal["declared", "history", "learned", "model"]

WARNING_LEVEL = 0.6
"""Below this chance of failure nothing is predicted, because a wrong forecast is worse than none."""


class Circumstance(NamedTuple):
    """One circumstance of a call, in terms that carry over to other runs."""

    kind: str
    subject: str = ""
    value: str = ""


class Observation(Record):
    """A past call, its circumstances and how it ended."""

    run: str
    step: int
    case: str
    """A digest of the thing acted on, else of the task: calls of one case are not independent evidence."""
    arguments: str
    result: str
    failed: bool
    tokens: frozenset[str]
    """What similar calls are matched on."""
    facts: frozenset[Circumstance]
    yields: list[str]
    """The keys of its result, where that is JSON."""


class Reason(Record):
    """One ground for a forecast."""

    kind: str
    """Such as ``unknown_tool``, ``schema``, ``precondition``, ``missing_input``, ``rule`` or ``similar``."""
    layer: Layer
    text: str
    risk: float
    """The chance of failure on this ground alone."""
    observations: int = 0
    """How many stored calls stand behind it."""


class PastCall(Record):
    """A stored call like the planned one, and how it ended."""

    run: str
    step: int
    arguments: str
    result: str
    failed: bool


class Forecast(Record):
    """What will probably happen to one planned call."""

    call: int
    """Its place in the plan, counted from 1."""
    name: str
    verdict: Literal["fails", "works", "unsure"]
    risk: float | None = None
    """The estimated chance of failure; None when unsure."""
    reasons: list[Reason] = Field(default_factory=list)
    """Strongest first."""
    similar: list[PastCall] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    """What could not be checked."""
