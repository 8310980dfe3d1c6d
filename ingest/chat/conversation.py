"""A whole list of messages as a run."""

from collections import Counter
from collections.abc import Iterable

from ..files.source import Source
from ..records import Run
from ..values import Row
from .dialects import ROLES, parse_message
from .message import Message
from .textcalls import mark_runtimes, resolve_text_calls
from .transcript import Transcript

_DIALECTS = ("langgraph", "openai-responses", "anthropic-messages")


def read_messages(rows: Iterable[Row], transcript: Transcript) -> list[Message]:
    """Parse rows as messages, each with its position. Rows that are none are counted as skipped."""
    messages = []
    for index, row in enumerate(rows):
        message = parse_message(row.value)
        if message is None:
            transcript.skip_row(row.value)
            continue
        message.index, message.place, message.rows = index, row.place, [row.value]
        messages.append(message)
        # Results are messages too, so only a list far past the limit can be refused this early.
        transcript.source.limits.check_steps(len(messages) // 20)
    return messages


def read_conversation(
    rows: Iterable[Row], source: Source, run: Run | None = None, *, agents: Iterable[str] = ()
) -> Run:
    """Read messages of any dialect into ``run``. ``agents`` names speakers that are known to be agents."""
    transcript = Transcript(source, run)
    messages = read_messages(rows, transcript)
    dialects = Counter(message.dialect for message in messages)
    run = transcript.run
    run.format = run.format or next((name for name in _DIALECTS if dialects[name]), "openai-chat")
    add_conversation(messages, transcript, agents=agents)
    return transcript.finish()


def add_conversation(
    messages: list[Message], transcript: Transcript, *, agents: Iterable[str] = (), runs_text: bool = False
) -> None:
    """Work out who speaks and what was run, then add the messages as steps."""
    run = transcript.run
    if _name_speakers(messages):
        mark_runtimes(messages, set(agents))
    resolve_text_calls(messages, run.instructions, assume=runs_text)
    opening = next((message for message in messages if message.role != "system"), None)
    if opening and opening.role == "agent" and not opening.calls and _is_brief(opening, messages):
        run.task = run.task or opening.text
    for message in messages:
        transcript.add(message)


def _name_speakers(messages: list[Message]) -> bool:
    """In a team's log each speaker sees the others as "user", so there a name means an agent."""
    speakers = [message for message in messages if message.role in ("user", "agent")]
    if not any(message.name for message in speakers):
        return False
    for message in speakers:
        if message.dialect == "titled":
            message.name = "Assistant"
    if any(message.role == "agent" and not message.name for message in speakers):
        return False
    for message in speakers:
        if message.name:
            message.role = "user" if ROLES.get(message.name.lower()) == "user" else "agent"
    return True


def _is_brief(opening: Message, messages: list[Message]) -> bool:
    """Whether an agent's opening message sets the task, because no user ever does."""
    return bool(opening.name) and not any(message.role == "user" for message in messages)
