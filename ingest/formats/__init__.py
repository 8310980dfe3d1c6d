"""The table of log formats. A format is a module with any of these pairs of functions:

- ``is_document(value)`` and ``read_document(row, source)``: a JSON object that holds whole runs.
- ``is_row(value)`` and ``read_rows(rows, source)``: objects, listed or a line each, that add up to runs.
- ``is_text(head)`` and ``read_text(source)``: anything that is not JSON.

Each reader yields ``Run`` records, and a ``LogError`` for a run that cannot be read.
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from ..errors import TrajdebugError
from ..values import Object

ENTRY_POINT_GROUP = "trajdebug.formats"


class Format(NamedTuple):
    name: str
    module: str
    keys: str = ""
    """The module is imported only for an object that has one of these keys. Empty: for any."""
    json: bool = True
    text: bool = False
    magic: tuple[bytes, ...] = ()
    """For a binary format, read by ``read_binary(source)``: how its files start."""
    nests: bool = False
    """Whether one row can hold the rows below it, and so be a whole run."""

    @property
    def reader(self) -> Any:
        return _load(self.module)


_SPAN_KEYS = "resourceSpans resource_spans batches spanId span_id spanID traceId context context.span_id"
_SPAN_KEYS += " resourceLogs resource_logs eventName event_name"
TEXT_KEYS = "traj trajectory trace transcript scratchpad log history steps"
# The most particular come first: many formats hold a list of chat messages.
FORMATS = (
    Format("skill-state", ".skill_state"),
    Format("recording", ".skill_state", keys="trajdebug_recording"),
    Format("trajdebug", ".native", "trajdebug run"),
    Format("atif", ".atif", "schema_version"),
    Format("mini-swe-agent", ".mini_swe_agent", "trajectory_format"),
    Format("swe-agent", ".swe_agent", "environment"),
    Format("inspect", ".inspect_ai", "eval epoch", magic=(b"PK\x03\x04",)),
    Format("tau2-bench", ".tau2", "simulations termination_reason"),
    Format("pi", ".pi", "cwd"),
    Format("droid", ".droid", "title sessionTitle owner cwd"),
    Format("gemini-cli", ".gemini_cli", "projectHash"),
    Format("copilot-cli", ".copilot_cli", "parentId"),
    Format("opencode", ".opencode", "sessionID info", magic=(b"SQLite format 3",)),
    Format("cursor", ".cursor", "session_id message"),
    Format("vscode-chat", ".vscode_chat", "responderUsername v"),
    Format("goose", ".goose", "working_dir created"),
    Format("cline", ".cline", "role"),
    Format("claude-code", ".claude_code", "sessionId parentUuid session_id"),
    Format("codex", ".codex", "payload record_type item thread_id"),
    Format("openhands", ".openhands", "source history events trajectory items"),
    Format("smolagents", ".smolagents", "step_number task_images plan"),
    Format("langsmith", ".langsmith", "run_type dotted_order", nests=True),
    Format("langfuse", ".langfuse", "observations traceId trace_id"),
    Format("openai-agents", ".agents_sdk", "span_data"),
    Format("otel", ".otel", _SPAN_KEYS, nests=True),
    Format("langgraph-checkpoints", ".langgraph_checkpoints", "values channel_values checkpoint"),
    Format("langgraph-stream", ".langgraph_stream"),
    Format("api-calls", ".api_calls", "request"),
    Format("events", ".events", "type event event_type kind"),
    Format("openai-chat", ".chat"),
    Format("openai-responses", ".chat"),
    Format("anthropic-messages", ".chat"),
    Format("langgraph", ".chat"),
    Format("step-records", ".step_records"),
    Format("aider", ".aider", json=False, text=True),
    Format("table", ".table", json=False, text=True, magic=(b"PAR1",)),
    Format("langchain-text", ".langchain_text", json=False, text=True),
    Format("react-text", ".react", TEXT_KEYS, text=True),
)


@cache
def _load(module: str) -> Any:
    path, _, attribute = module.partition(":")
    try:
        loaded = import_module(path, __name__)
        return getattr(loaded, attribute) if attribute else loaded
    except Exception as error:
        if module.startswith("."):
            raise
        raise TrajdebugError(f"the format plugin {module} cannot be loaded: {error}") from error


@cache
def plugins() -> tuple[Format, ...]:
    """Formats of other packages. Finding them is slow, so they are asked only when ours do not fit."""
    from importlib.metadata import entry_points

    return tuple(
        Format(entry.name, entry.value, text=True) for entry in entry_points(group=ENTRY_POINT_GROUP)
    )


def format_names() -> list[str]:
    return sorted({entry.name for entry in (*FORMATS, *plugins())})


def format_named(name: str) -> Format:
    wanted = name.strip().lower()
    found = next((entry for entry in FORMATS if entry.name == wanted), None)
    found = found or next((entry for entry in plugins() if entry.name.lower() == wanted), None)
    if not found:
        raise TrajdebugError(f"there is no format {name!r}; choose from {', '.join(format_names())}")
    return found


def unknown_format(name: str | None) -> str:
    """What is wrong with the name that a user gave for a format; empty if nothing is."""
    try:
        format_named(name or FORMATS[0].name)
    except TrajdebugError as error:
        return str(error)
    return ""


def matching(formats: tuple[Format, ...], test: str, value: Object) -> Iterator[Format]:
    """The formats whose ``is_document`` or ``is_row`` accepts this object."""
    for entry in formats:
        if entry.json and (not entry.keys or not value.keys().isdisjoint(entry.keys.split())):
            accepts = getattr(entry.reader, test, None)
            if accepts and accepts(value):
                yield entry
