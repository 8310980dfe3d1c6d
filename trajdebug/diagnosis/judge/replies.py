"""The shapes of the model's replies. Nothing in them is trusted until it has passed the quote gate.

They have no docstrings on purpose: pydantic would put those into the schema that the model is sent.
"""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from trajdebug.diagnosis.records import TriggerKind
from trajdebug.ingest import Record

MOST_ERRORS = 5
MOST_LOOKS = 12


def _as_fraction(number: float) -> float:
    if not 0 <= number <= 100:
        raise ValueError("must be between 0 and 1")
    return number / 100 if number > 1 else number


def _words_of(quote: object) -> object:
    """Models often give this quote a step too, like all the others."""
    return quote.get("text") if isinstance(quote, dict) else quote


def _as_span(steps: object) -> object:
    """Models often give one step as a bare number."""
    return {"first": steps, "last": steps} if isinstance(steps, int) else steps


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
    contradicts: bool = False


class Fate(Record):
    resolution: Citation | None
    mark: Citation | None


class TracedConflict(Conflict):
    resolution: Citation | None = None
    mark: Citation | None = None
    follows: int | None = None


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


class Verdict(Record):
    reasoning: str = ""
    ranking: Annotated[list[Choice], _at_most(3, at_least=1)]
    cause: str = ""
    advice: str = ""
    applies_when: str = ""


class ProvenVerdict(Verdict):
    evidence: Conflict | None = None


class Errors(Record):
    errors: Annotated[list[TracedConflict], _at_most(MOST_ERRORS)]


class _Findings(Record):
    needed: str = ""
    ending: str = ""
    errors: Annotated[list[TracedConflict], _at_most(MOST_ERRORS)] = Field(default_factory=list)


# The fields of the last base come first, so that a model finds the errors before it chooses.
class Review(Verdict, _Findings):
    pass


class Span(Record):
    first: int
    last: int


class Inquiry(Review):
    open: Annotated[list[Annotated[Span, BeforeValidator(_as_span)]], _at_most(MOST_LOOKS)] = Field(
        default_factory=list
    )
    search: Annotated[list[str], _at_most(MOST_LOOKS)] = Field(default_factory=list)
    follow: Annotated[list[str], _at_most(MOST_LOOKS)] = Field(default_factory=list)
