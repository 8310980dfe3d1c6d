"""What failure memory is made of."""

import re
from typing import Literal

from pydantic import Field

from trajdebug.ingest import Record

Status = Literal["approved", "supported", "unproven", "contradicted", "repeated", "retired"]
Decision = Literal["approved", "retired"]

# Given as text, this would take pydantic 60 ms to compile.
_ID = re.compile(r"^[\w.-]{1,80}\Z")

STATUS_MEANINGS: dict[Status, str] = {
    "approved": "a person confirmed it",
    "supported": "its runs give grounds for it",
    "unproven": "a draft, with no grounds yet",
    "contradicted": "most runs that did the same passed, or a replay with it did worse",
    "repeated": "a better lesson gives the same advice",
    "retired": "a person took it out of use",
}
IN_USE: tuple[Status, ...] = ("approved", "supported")
LABELS = {"applies_when": "When", "advice": "Do", "mistake": "Why"}
"""The fields that a person can edit, as pages and exports head them."""


class Evidence(Record):
    """Words from a log, with secrets masked."""

    run: str
    step: int
    role: Literal["commitment", "reference"]
    text: str


class Replayed(Record):
    """What came of replaying runs with a lesson and without it."""

    effect: Literal["better", "worse", "unclear"]
    summary: str = ""
    """The figures, in one sentence."""


class Lesson(Record):
    """When it applies, what to do, and why. A snippet is a lesson as one run shows it."""

    id: str = Field(pattern=_ID)
    """The same for the same cause, in every store."""
    applies_when: str = ""
    mistake: str = ""
    advice: str
    example: str = ""
    """Words of a log that show the mistake, without the ids and names of its task."""
    evidence: list[Evidence] = Field(default_factory=list)
    tool: str = ""
    """The tool that the mistake concerns, if one does."""
    project: str | None = None
    """The folder that it belongs to. It is then exported and recalled only there."""
    requests: list[str] = Field(default_factory=list)
    """What was asked in the first of ``runs``, in their order, a line a request. Recall matches on these."""
    runs: list[str] = Field(default_factory=list)
    proven: int = Field(default=0, ge=0)
    """How many of those runs, counted from the first, give grounds for it."""
    times: int = Field(default=0, ge=0)
    """How often the user had to say it, for a lesson in their own words."""
    contradicted_by: list[str] = Field(default_factory=list)
    """Runs that did the same and passed."""
    status: Status = "supported"
    score: float = 0.5
    """From 0 to 1: rises with the runs behind it, and falls with those that contradict it."""
    replay: Replayed | None = None
    edited: list[str] = Field(default_factory=list)
    """The fields that a person worded."""
    generated: dict[str, str] = Field(default_factory=dict)
    """What those fields would say otherwise."""
    worded_by: str = ""
    """The model that worded it, if one did."""
    not_true_of: list[str] = Field(default_factory=list)
    """Runs with its cause that the model could not show it true of, and that it therefore does not cite."""
    merged: list[str] = Field(default_factory=list)
    """Ids of the lessons that were merged into this one."""
    originals: list["Lesson"] = Field(default_factory=list)
    """This lesson and those, each as it would stand once the merge is undone."""

    @property
    def in_use(self) -> bool:
        """Whether it is recalled and exported."""
        return self.status in IN_USE

    @property
    def is_curated(self) -> bool:
        """Whether it holds a person's words or decisions, which JSONL keeps even when it is out of use."""
        return bool(self.edited or self.merged or self.replay) or self.status in ("approved", "retired")


class Part(Record):
    """What one run gives to one lesson."""

    key: str
    role: Literal["grounds", "draft", "said", "passed", "seen"]
    """``said`` is a user's correction in a session, which gives grounds once another session has it too.

    ``passed`` and ``seen`` are an error that is not blamed, in a run that passed and in any other.
    """
    run: str
    step: int | None = None
    lesson: Lesson | None = None
    """None for an error that is not blamed."""
    session: str | None = None
    """Of a correction. Two copies of one session are no recurrence."""
    leads: bool = False
    """Whether it is the correction of the run's critical step, and so the run's snippet."""
    needs_failure: bool = False
    """Whether it can be found only by way of a failure, so that passing runs may well do the same unseen."""


class Revision(Record):
    """All that is known of a lesson beyond its runs. Nothing that happens to a run changes it."""

    wording: dict[str, str] = Field(default_factory=dict)
    """A person's words. An empty text sets aside those of the lessons that were merged into this one."""
    verdict: Decision | None = None
    draft: bool = False
    """Whether it was unproven when it was worded, which it then stays once its runs are gone."""
    project: str | None = None
    merged_into: str | None = None
    model_wording: dict[str, str] = Field(default_factory=dict)
    model: str = ""
    not_true_of: list[str] = Field(default_factory=list)
    replay: Replayed | None = None
