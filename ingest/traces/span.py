"""One span, whichever tool recorded it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ..records import Usage
from ..values import Json

Kind = Literal["model", "tool", "agent", "other"]


@dataclass(slots=True, eq=False)
class Span:
    id: str
    parent: str
    kind: Kind
    name: str
    start: datetime | None = None
    end: datetime | None = None
    input: Json = None
    """A model's messages or a tool's arguments, in whichever shape the framework gave them."""
    output: Json = None
    error: str = ""
    call_id: str = ""
    instructions: str = ""
    """The system prompt, where it is recorded apart from the messages."""
    tools: Json = None
    model: str = ""
    usage: Usage | None = None
    place: str = ""
    raw: Json = None
