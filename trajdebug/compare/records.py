"""What a comparison is made of."""

from typing import Any, Literal

from pydantic import Field

from trajdebug.analysis.effects import Effect
from trajdebug.ingest import Record

CAVEAT = "This is a distance from known good runs, not a verdict: a run can be far from them and still right."

Status = Literal["same", "changed", "extra", "missing"]


class Side(Record):
    """One action of one of the two runs."""

    step: int
    message: int | None
    action: str
    """The call or the message, on one line."""
    effect: Effect
    failed: bool


class Difference(Record):
    """An argument that two matched actions do not share. None: that side has no such argument."""

    argument: str
    run: str | None
    reference: str | None


class Row(Record):
    """A line of the side-by-side view."""

    status: Status
    """``extra``: only the run has it. ``missing``: only the passing run has it."""
    run: Side | None = None
    reference: Side | None = None
    differences: list[Difference] = Field(default_factory=list)
    decisive: bool = False
    """Whether the action changes the world or gives the answer."""
    chat: bool = False
    """Whether it is only a message on the way, which views may leave out."""


class Match(Record):
    """The run set against one passing run."""

    run: str
    file: str
    distance: float
    rows: list[Row]


class Divergence(Record):
    """The first place where the run parts from the passing runs in a way that matters."""

    step: int
    message: int | None
    kind: Literal["changed", "extra", "missing", "reordered"]
    summary: str
    differences: list[Difference] = Field(default_factory=list)
    decisive: bool
    """False when the runs differ only in how they gathered information."""


class Comparison(Record):
    """A run set against passing runs: how far it is from them, and where it parts."""

    run: str
    file: str
    distance: float
    """To the nearest passing run, from 0 (the same actions and dependencies) to 1."""
    divergence: Divergence | None
    against: list[Match]
    """Nearest first."""
    warnings: list[str] = Field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The object that ``compare --json`` prints."""
        return self.model_dump(mode="json")
