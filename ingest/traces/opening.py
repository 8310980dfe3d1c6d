"""What a trace's agent was told before its first step: the task, the instructions and the tools."""

from itertools import takewhile

from ..chat import parse_tools
from ..records import Run
from ..values import Json, decoded, dig, joined
from .payloads import input_messages, parsed, task_of
from .span import Span

_PERSONA_LENGTH = 60


def read_opening(run: Run, spans: list[Span]) -> tuple[Span | None, str]:
    """Fill these in. Returns the first real model call, which a planning call may precede, and its prompt."""
    models = [span for span in spans if span.kind == "model"]
    opening = next((span for span in models[:3] if span.tools or persona_of(span)), next(iter(models), None))
    outer = [span for span in spans[:3] if span.kind in ("agent", "other")]
    asked = run.task or next(filter(None, (task_of(span.input) for span in outer)), "")
    messages = parsed(input_messages(opening.input)) if opening else []
    unanswered = list(takewhile(lambda message: message.role != "agent", messages))
    prompts = [message.text for message in unanswered if message.role == "user"]
    continues = len(unanswered) < len(messages)
    if prompts and (continues or not any(asked and asked in prompt for prompt in prompts)):
        asked = prompts[0]
    given = [message for span in outer for message in parsed(input_messages(span.input)[:1])]
    system = [
        message.text if message.role == "system" else message.instructions for message in given + messages
    ]
    run.task = asked
    run.instructions = joined(
        *dict.fromkeys([opening.instructions if opening else "", *system]),
        *(prompt for prompt in prompts if len(prompt.replace(asked, "").strip()) > 10),
    )
    run.tools = parse_tools([tool for span in models for tool in _declared(span)])
    return opening, prompts[-1] if prompts else ""


def persona_of(span: Span) -> str:
    """The start of a model call's system prompt."""
    system = [message.text for message in parsed(input_messages(span.input)[:1]) if message.role == "system"]
    return (span.instructions or "".join(system))[:_PERSONA_LENGTH]


def _declared(span: Span) -> list[Json]:
    tools = decoded(span.tools) or dig(decoded(span.input), "config", "tools")
    return tools if isinstance(tools, list) else []
