"""What a profile asks, and what it expects of whoever answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from pydantic import BaseModel

from trajdebug.ingest import TrajdebugError

if TYPE_CHECKING:
    from jinja2 import Environment

R = TypeVar("R", bound=BaseModel)


class ModelError(TrajdebugError):
    """The model could not be asked, or gave no usable answer."""


class UnusableReplyError(ModelError):
    """The model was reached, but refused or kept answering in a way that fails validation."""


@dataclass(frozen=True, kw_only=True)
class Question(Generic[R]):
    name: str
    """Its place in the profile, such as ``review-2``."""
    system: str
    prompt: str
    reply: type[R]
    check: Callable[[R], None] | None = None
    """Raises ValueError, in words that the model can act on, to have the question asked again."""
    stand_in: Callable[[], R] | None = None
    """Makes a reply of typical size, so that later questions can be priced without asking this one."""
    last_step: int | None = None
    """Servers that enforce the schema hold step numbers to this."""
    hints: str = ""
    """The part of the prompt that comes from the rules. A reply stays valid when only this changes."""


class Asker(Protocol):
    def ask(self, questions: Sequence[Question[R]]) -> list[R | UnusableReplyError]:
        """Answer one round of independent questions, in order."""


class Nobody:
    """The asker of a case whose question and reply are carried by someone else, as over MCP."""

    def ask(self, questions: Sequence[Question[R]]) -> list[R | UnusableReplyError]:
        raise ModelError("there is no model to ask")


def ask_one(asker: Asker, question: Question[R]) -> R:
    (reply,) = asker.ask([question])
    if isinstance(reply, UnusableReplyError):
        raise reply
    return reply


def render(template: str, **values: object) -> str:
    """Fill a file of ``prompts/``. A missing value is an error."""
    return _templates().get_template(f"{template}.jinja").render(values).strip()


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    return Environment(
        loader=PackageLoader("trajdebug.diagnosis.judge", "prompts"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
