"""What failure memory is made of."""

from typing import Literal

from pydantic import Field

from trajdebug.ingest import Record

Status = Literal["approved", "supported", "unproven", "contradicted", "retired"]
Decision = Literal["approved", "retired"]

STATUS_MEANINGS: dict[Status, str] = {
    "approved": "a person confirmed it",
    "supported": "two quotes prove the mistake, or it recurred",
    "unproven": "a suspect in one run, with no conflict proved",
    "contradicted": "most runs that did the same passed",
    "retired": "a person took it out of use",
}
IN_USE: tuple[Status, ...] = ("approved", "supported")
LABELS = {"applies_when": "When", "mistake": "What went wrong", "advice": "Do"}
"""The fields that a person can edit, as pages and exports head them."""


class Evidence(Record):
    """Words from a log, with secrets masked."""

    run: str
    step: int
    role: Literal["commitment", "reference"]
    text: str


class Lesson(Record):
    """What to do differently, and why. One run's snippet is a lesson that keeps its ids and values."""

    id: str = Field(pattern=r"^[\w.-]{1,80}$")
    """The same for the same mistake, in every store."""
    applies_when: str = ""
    mistake: str = ""
    advice: str
    evidence: list[Evidence] = Field(default_factory=list)
    tool: str = ""
    """The tool that the mistake concerns, if one does."""
    requests: list[str] = Field(default_factory=list)
    """What was asked in the runs behind it. Recall matches new tasks against these."""
    runs: list[str] = Field(default_factory=list)
    proven: int = Field(default=0, ge=0)
    """How many of those runs, counted from the first, have the mistake proved or confirmed."""
    contradicted_by: list[str] = Field(default_factory=list)
    """Runs that did the same and passed."""
    status: Status = "supported"
    score: float = 0.5
    """From 0 to 1: rises with the runs behind it, and falls with those that contradict it."""
    edited: list[str] = Field(default_factory=list)
    """The fields that a person worded."""
    merged: list[str] = Field(default_factory=list)
    """Ids of the lessons that a person merged into this one."""

    @property
    def in_use(self) -> bool:
        """Whether it is recalled and exported."""
        return self.status in IN_USE


class Revision(Record):
    """What a person decided about a lesson or a snippet. It is kept apart from what is derived."""

    wording: dict[str, str] = Field(default_factory=dict)
    verdict: Decision | None = None
