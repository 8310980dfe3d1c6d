"""The shapes of the model's replies. Nothing in them is trusted until it has passed the quote gate.

They have no docstrings on purpose: pydantic would put those into the schema that the model is sent.
"""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from trajdebug.diagnosis.records import TriggerKind
from trajdebug.ingest import Record

MOST_EDITS = 8


def _as_fraction(number: float) -> float:
    if not 0 <= number <= 100:
        raise ValueError("must be between 0 and 1")
    return number / 100 if number > 1 else number


def _words_of(quote: object) -> object:
    """Models often give this quote a step too, like all the others."""
    return quote.get("text") if isinstance(quote, dict) else quote


def _at_most(items: int, *, at_least: int = 0) -> Any:
    """Stops a small model that loops, where the server enforces the schema. A longer list is still read."""
    return Field(json_schema_extra={"minItems": at_least, "maxItems": items})


class Citation(Record):
    step: int
    text: str


class Conflict(Record):
    step: int
    kind: TriggerKind
    object: str = ""
    commitment: Annotated[str, BeforeValidator(_words_of)]
    reference: Citation | None = None
    explanation: str = ""


class Fate(Record):
    resolution: Citation | None
    mark: Citation | None


class TracedConflict(Conflict):
    resolution: Citation | None = None
    mark: Citation | None = None
    follows: int | None = None


class Review(Record):
    needed: str = ""
    ending: str = ""
    errors: Annotated[list[TracedConflict], _at_most(6)]
    reasoning: str = ""
    suspects: Annotated[list[int], _at_most(3)] = Field(default_factory=list)


class WindowReview(Record):
    errors: Annotated[list[TracedConflict], _at_most(6)]
    reasoning: str = ""
    risk: Annotated[float, AfterValidator(_as_fraction)] = 0.5


class LedgerEdit(Record):
    section: Literal["constraints", "facts", "commitments"]
    key: str
    quote: Citation | None


class LedgerPatch(Record):
    edits: Annotated[list[LedgerEdit], _at_most(MOST_EDITS)]


class Triggers(Record):
    triggers: Annotated[list[Conflict], _at_most(4)]


class Group(Record):
    object: str
    triggers: list[int]


class Groups(Record):
    groups: list[Group]


class Choice(Record):
    step: int = Field(json_schema_extra={"minimum": 1})
    probability: Annotated[float, AfterValidator(_as_fraction)]
    summary: str = ""


class Repair(Record):
    error: int
    resolution: Citation


class Verdict(Record):
    reasoning: str = ""
    ranking: Annotated[list[Choice], _at_most(3, at_least=1)]
    advice: str = ""
    applies_when: str = ""


class ProvenVerdict(Verdict):
    evidence: Conflict | None = None


class RevisedVerdict(ProvenVerdict):
    repaired: Annotated[list[Repair], _at_most(6)] = Field(default_factory=list)
