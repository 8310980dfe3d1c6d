"""What a diagnosis is made of. Both engines return these records."""

import json
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from trajdebug.analysis.quotes import Quote
from trajdebug.analysis.remarks import Sign
from trajdebug.ingest import Failure, Outcome, Record

TriggerKind = Literal["task", "history", "intra_step", "environment"]
State = Literal["repaired", "costly", "dormant", "active"]
Basis = Literal["evidence", "suspect"]
Grounds = Literal["correction", "replay", "conflict", "model", "comparison", "position"]
"""Why a step is named, strongest first. ``comparison`` is a difference from the passing runs of the task.

Position alone gives a step worth reading, never a finding.
"""

STATE_MEANINGS: dict[State, str] = {
    "active": "never put right, and the outcome rests on it",
    "costly": "put right later, but it left a lasting effect or used up most of the run",
    "repaired": "put right later, and left no mark",
    "dormant": "never put right, but nothing came of it",
}


class Trigger(Record):
    """A wrong commitment and the reference that it violates."""

    step: int
    kind: TriggerKind
    commitment: Quote
    reference: Quote
    detector: str = ""
    explanation: str = ""
    """What went wrong, in this run's own terms. It may give away what a checker expected."""
    cause: str = ""
    """The mistake in words that hold for any task. Runs with the same cause form one pattern."""
    advice: str = ""
    """One sentence that tells the agent what to do instead. It never gives away what a checker expected."""
    strength: float = 0.5
    """How sure the detector is that this is a real error, from 0 to 1."""

    @property
    def is_traced(self) -> bool:
        """Whether it was found by working back from the failure or from passing runs."""
        return self.detector.startswith(("failure.", "passing."))


class Instance(Record):
    """The triggers that violate one concrete object, followed to the end of the run."""

    id: str
    object: str
    state: State
    triggers: list[Trigger]
    resolution: Quote | None = None
    """The words that show it was put right."""
    mark: Quote | None = None
    """The words that show its mark on the outcome."""
    downstream_of: str | None = None
    """Id of the instance that this one follows from."""

    @property
    def origin(self) -> int:
        return self.triggers[0].step

    @property
    def survives(self) -> bool:
        """Whether it can have caused the failure."""
        return self.state in ("active", "costly")


class Signal(Record):
    """One reason for a step's rank."""

    name: str
    description: str
    weight: float
    """What it adds to the step's score; negative when it speaks against."""


class Candidate(Record):
    """A step that may have caused the failure."""

    step: int
    message: int | None
    actor: str
    confidence: float
    basis: Basis
    """``evidence``: two quotes prove a conflict. ``suspect``: the outcome rests on it, unproven."""
    grounds: Grounds = "position"
    summary: str
    cause: str = ""
    advice: str = ""
    instance: str | None = None
    commitment: Quote | None = None
    reference: Quote | None = None
    signals: list[Signal] = Field(default_factory=list)


class Episode(Record):
    """The steps from one request of the user's to the next."""

    first: int
    last: int
    task: str
    outcome: Outcome
    critical: int | None = None
    correction: Quote | None = None
    """The user's words that show it went wrong."""
    sign: Sign | None = None
    """What shows that it went wrong. Only the episodes of a session have one."""


class Spending(Record):
    """What a model diagnosis used."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """In US dollars; None when the model's price is unknown."""


class DismissedError(Record):
    """Names an error by its first step and its object, since a new analysis may change its id."""

    step: int
    object: str


class Correction(Record):
    """A person's last word on a run. It names steps, which no new analysis renumbers."""

    critical: int | None = None
    """The real critical step."""
    dismissed: list[int] = Field(default_factory=list)
    """Steps that are not errors."""
    note: str = ""
    """With ``critical``, it becomes that step's summary."""
    dismissed_errors: list[DismissedError] = Field(default_factory=list)
    """Single errors that are none. The other errors of their steps stand."""
    other_notes: dict[int, str] = Field(default_factory=dict)
    """Notes that were written while another step was the critical one, by that step; 0 while none was."""


class Diagnosis(Record):
    """One engine's answer for one run."""

    run: str
    file: str
    engine: str = "rules"
    outcome: Outcome
    steps: int
    task_id: str | None = None
    failure: Failure | None = None
    """How the run failed, summed up with what its log adds. With ``infrastructure`` no step is blamed."""
    episodes: list[Episode] = Field(default_factory=list)
    ranking: list[Candidate] = Field(default_factory=list)
    """Best first. Empty when there is no step to blame. With several episodes: the critical step of each."""
    instances: list[Instance] = Field(default_factory=list)
    chain: list[int] = Field(default_factory=list)
    """The steps that lead from the critical one to the end of the run."""
    warnings: list[str] = Field(default_factory=list)
    rejected_quotes: int = 0
    """Triggers dropped because a quote was not in the log."""
    version: str = ""
    """Version of the detectors or prompts that made it."""
    model: str | None = None
    profile: str | None = None
    applies_when: str = ""
    """When the lesson applies, where a model worded it."""
    spending: Spending | None = None
    correction: Correction | None = None
    """Set when a person's correction has been applied to the ranking and the instances."""

    @model_validator(mode="after")
    def _state_grounds(self) -> Self:
        """Diagnoses that were stored by 0.1.0 name no grounds."""
        for candidate in self.ranking:
            if "grounds" not in candidate.model_fields_set:
                proved: Grounds = "conflict" if candidate.basis == "evidence" else "position"
                candidate.grounds = "model" if self.engine == "model" else proved
        return self

    @property
    def critical(self) -> Candidate | None:
        return self.ranking[0] if self.ranking else None

    def to_dict(self) -> dict[str, Any]:
        """The object that ``analyze --json`` prints."""
        details = {"tests", "expected_calls", "expected_answers"}
        record = self.model_dump(mode="json", exclude={"failure": details})
        return {"schema": 1, **record, "critical": next(iter(record["ranking"]), None)}

    def to_json(self) -> str:
        return json.dumps(self.to_dict())
