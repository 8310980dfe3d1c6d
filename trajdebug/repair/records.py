"""What a repair is made of."""

from typing import Any, Literal

from pydantic import Field

from trajdebug.diagnosis.records import Basis, Grounds
from trajdebug.foresight.actions import PlannedCall
from trajdebug.ingest import Record

Message = dict[str, Any]
RetryResult = Literal["fixed", "same_error", "new_error", "unconfirmed"]

VERDICT_TITLES: dict[RetryResult, str] = {
    "fixed": "Fixed",
    "same_error": "The same error again",
    "new_error": "A new error",
    "unconfirmed": "Not confirmed",
}


class Change(Record):
    """Something that a step to be redone did to the world."""

    step: int
    action: str
    irreversible: bool


class Scope(Record):
    """A sub-agent's turn or a plan item, which is redone as a whole."""

    title: str
    steps: list[int]


class Savings(Record):
    """What is kept, and so saved against starting over. Tokens are those of the steps' prompts."""

    steps: int
    of_steps: int
    tokens: int
    of_tokens: int
    estimated: bool
    """True when the log reports no usage for some step, so that its tokens were guessed from the text."""

    def __str__(self) -> str:
        about = "about " if self.estimated else ""
        tokens = f"{about}{self.tokens:,} of {self.of_tokens:,} prompt tokens"
        return f"{self.steps:,} of {self.of_steps:,} steps and {tokens}"


class WayOut(Record):
    """Calls that lead from the state the run ended in to the goal, under a model of its actions."""

    calls: list[PlannedCall] | None
    """None when no way was found; empty when the goal holds already."""
    explanation: str
    states: int = 0
    """How many distinct states the search looked at."""


class Repair(Record):
    """What to tell the agent on a retry, and which steps to keep, undo and redo."""

    run: str
    file: str
    step: int | None
    """The step to put right. None when there is none, and then everything is kept."""
    basis: Basis | None = None
    grounds: Grounds | None = None
    """With ``position``, the step is only a place to start from."""
    guidance: str = ""
    keep: list[int] = Field(default_factory=list)
    undo: list[int] = Field(default_factory=list)
    """The steps among ``redo`` with an irreversible effect."""
    redo: list[int] = Field(default_factory=list)
    changes: list[Change] = Field(default_factory=list)
    """Every change that the ``redo`` steps made, latest first, which is the order to undo them in."""
    scope: Scope | None = None
    """The part of the run that the repair was raised to."""
    stages: list[list[int]] = Field(default_factory=list)
    """The steps of one stage do not depend on each other, and could have run side by side."""
    edges: list[tuple[int, int]] = Field(default_factory=list)
    """(a, b): step b rests on step a. Edges that a chain of others implies are left out."""
    saved: Savings
    resume: list[Message] = Field(default_factory=list)
    """OpenAI chat messages for the steps before ``resumes_at``, then the guidance."""
    resumes_at: int | None = None
    """The first step to redo, or the main agent's step that it ran under."""
    way_out: WayOut | None = None
    warnings: list[str] = Field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``repair --json`` prints."""
        return self.model_dump(mode="json")


class Retry(Record):
    """The link from a run to a later attempt at it."""

    run: str
    retry: str
    verdict: RetryResult
    explanation: str
