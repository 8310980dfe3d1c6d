"""One message, whichever dialect it was written in."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from ..records import Call, Stop, Usage
from ..values import Json

Speaker = Literal["system", "user", "agent", "tool", "environment"]


@dataclass(slots=True)
class Result:
    """What came back from a call."""

    text: str
    id: str | None = None
    name: str = ""
    error: bool | None = None
    """None where the log has no flag, so that the text decides."""


@dataclass(slots=True)
class Message:
    role: Speaker
    text: str = ""
    thought: str = ""
    observation: str = ""
    instructions: str = ""
    """A system prompt that came inside this message."""
    name: str = ""
    recipient: str | None = None
    calls: list[Call] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)
    error: str = ""
    stopped: Stop | None = None
    compaction: bool = False
    usage: Usage | None = None
    time: datetime | None = None
    model: str = ""
    reply: str = ""
    """Shared by the rows of one model reply."""
    fragment: bool = False
    """Part of a reply that nothing but adjacency ties to the rest."""
    example: bool = False
    """A demonstration in the prompt, not something that happened."""
    dialect: str = ""
    index: int | None = None
    place: str = ""
    rows: list[Json] = field(default_factory=list)
    """The raw rows it was read from."""
