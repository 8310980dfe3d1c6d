"""LangGraph checkpoint histories, from ``get_state_history``, a saver's ``list`` or the server's API.

Each checkpoint repeats the whole state. Its new messages become steps, and other changes their patches.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from ..chat import Transcript, is_message, parse_message
from ..files.source import Source
from ..outcomes import outcome_of
from ..records import Run, StateChange, Step
from ..state.patches import apply_edit, state_diff
from ..syntax.pyrepr import read_repr
from ..values import Json, Object, Row, as_list, as_number, as_object, as_text, as_time, as_word, dig, first
from .langgraph_stream import message_id

_BRANCH = "branch:to:"
_START = "__start__"
_INTERNAL = ("__", "branch:", "start:", "join:")
_PRINTED_FIELD = re.compile(r" ?(\w+)=")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")
_TASK_NAME, _TASK_ERROR = 1, 3


@dataclass
class _Checkpoint:
    row: Row
    id: str
    parent: str
    thread: str
    namespace: str
    order: tuple[float, str]
    values: Object
    upcoming: list[str]
    """The nodes that run next."""


def is_row(value: Object) -> bool:
    if "channel_values" in value or "channel_values" in as_object(value.get("checkpoint")):
        return True
    return isinstance(value.get("values"), dict) and not value.keys().isdisjoint(
        ("next", "config", "checkpoint")
    )


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    threads: dict[str, list[_Checkpoint]] = {}
    for row in rows:
        if is_row(as_object(row.value)):
            checkpoint = _checkpoint(row)
            threads.setdefault(checkpoint.thread, []).append(checkpoint)
        elif "skipped rows that are not checkpoints" not in source.warnings:
            source.warnings.append("skipped rows that are not checkpoints")
    for checkpoints in threads.values():
        history = _History(source)
        line = _main_line(checkpoints)
        if left_out := len(checkpoints) - len(line):
            history.run.warnings.append(f"skipped checkpoints of subgraphs or abandoned forks ({left_out})")
        for checkpoint in line:
            history.add(checkpoint)
        yield history.finish(line[-1])


def _checkpoint(row: Row) -> _Checkpoint:
    fields = row.value
    saved = as_object(fields.get("checkpoint")) or fields
    address = saved | as_object(dig(fields, "config", "configurable"))
    parent = dig(fields, "parent_config", "configurable") or fields.get("parent_checkpoint")
    channels = as_object(saved.get("channel_values")) or as_object(fields.get("values"))
    upcoming = as_list(fields.get("next")) or [
        key.removeprefix(_BRANCH) for key in channels if key.startswith(_BRANCH)
    ]
    upcoming += [_START] if _START in channels else []
    name = as_word(first(address, "checkpoint_id", "id"))
    return _Checkpoint(
        row=row,
        id=name,
        parent=as_word(dig(parent, "checkpoint_id") or fields.get("parent_checkpoint_id")),
        thread=as_text(address.get("thread_id") or dig(fields, "metadata", "thread_id")),
        namespace=as_word(address.get("checkpoint_ns")),
        order=(
            as_number(dig(fields, "metadata", "step")) or 0,
            as_word(fields.get("created_at") or saved.get("ts")) + name,
        ),
        values={key: value for key, value in channels.items() if not key.startswith(_INTERNAL)},
        upcoming=[node for node in upcoming if isinstance(node, str)],
    )


def _main_line(checkpoints: list[_Checkpoint]) -> list[_Checkpoint]:
    """The outermost graph's checkpoints, oldest first. After a fork, those that led to the newest one."""
    outermost = min((checkpoint.namespace for checkpoint in checkpoints), key=len)
    own = sorted(
        (found for found in checkpoints if found.namespace == outermost), key=lambda found: found.order
    )
    by_id = {checkpoint.id: checkpoint for checkpoint in own}
    parents = [checkpoint.parent for checkpoint in by_id.values() if checkpoint.parent]
    if len(parents) == len(set(parents)):
        return own
    line = [by_id.pop(max(own, key=lambda found: found.order[1]).id)]
    while line[-1].parent in by_id:
        line.append(by_id.pop(line[-1].parent))
    return line[::-1]


class _History:
    """Add checkpoints in order, then take ``finish``."""

    def __init__(self, source: Source) -> None:
        self.run = Run()
        self._source = source
        self._transcript = Transcript(source, self.run)
        self._state: Object = {}
        self._seen: set[tuple[str, int]] = set()
        self._nodes: list[str] = []
        self._written: dict[int, Object] = {}

    def add(self, checkpoint: _Checkpoint) -> None:
        fields = checkpoint.row.value
        node = "+".join(as_object(dig(fields, "metadata", "writes")) or self._nodes)
        is_input = node.startswith("__") or (self.run.initial_state is None and not node)
        self._transcript.actor = "assistant" if is_input or not node else node
        channels = {key: value for key, value in checkpoint.values.items() if _holds_messages(key, value)}
        state = {key: value for key, value in checkpoint.values.items() if key not in channels}
        spoke = self._add_messages(channels, checkpoint.row)
        if is_input and not any(step.state for step in self.run.steps):
            self.run.initial_state = state
        elif edits := list(state_diff(self._state, state)):
            step = (spoke and self._transcript.last) or self._new_step(node, checkpoint, by_user=is_input)
            step.state = step.state or StateChange()
            step.state.edits += edits
            written = self._written.setdefault(step.step, {})
            for edit in edits:
                apply_edit(written, edit.model_copy(update={"delete": False}))
            step.state.text = as_text(written)
        self._state, self._nodes = state, checkpoint.upcoming

    def _add_messages(self, channels: Object, row: Row) -> bool:
        """Add the messages that no earlier checkpoint had, and say whether there were any."""
        times: Counter[str] = Counter()
        before = len(self._seen)
        for raw in (raw for messages in channels.values() for raw in messages):
            raw = _from_printed(raw) if isinstance(raw, str) else raw
            name = message_id(raw) or as_text(raw)
            times[name] += 1
            if (name, times[name]) in self._seen:
                continue
            self._seen.add((name, times[name]))
            if message := parse_message(raw):
                message.index, message.time = len(self._seen) - 1, message.time or _time(row.value)
                self._transcript.take(message, Row(raw, row.place))
            else:
                self._transcript.skip_row(raw)
        return len(self._seen) > before

    def _new_step(self, node: str, checkpoint: _Checkpoint, *, by_user: bool = False) -> Step:
        self._source.limits.check_steps(len(self.run.steps) + 1)
        step = Step(
            step=len(self.run.steps) + 1,
            actor="user" if by_user else node or "graph",
            role="user" if by_user else "agent",
            time=_time(checkpoint.row.value),
            place=checkpoint.row.place,
        )
        self.run.steps.append(step)
        self._source.keep(step, checkpoint.row.value)
        return step

    def finish(self, last: _Checkpoint) -> Run:
        run = self._transcript.finish()
        opening = run.initial_state or {}
        run.task = run.task or as_text(
            first(opening, "task", "question", "goal", "input", "query", "objective")
        )
        run.initial_state = run.initial_state or None
        for node, error in _errors(last.row.value):
            self._new_step(node or "+".join(last.upcoming), last).error = error
            run.outcome = "failed"
        # A state that says "passed" may be the very claim that is wrong, so only a failure is believed.
        if outcome_of(self._state) == "failed":
            run.outcome = "failed"
        return run


def _time(fields: Object) -> datetime | None:
    return as_time(first(fields, "created_at", "ts") or dig(fields, "checkpoint", "ts"))


def _holds_messages(key: str, value: Json) -> bool:
    if not isinstance(value, list):
        return False
    opening = as_object(value[0] if value else None)
    spoken = is_message(opening) and not opening.keys().isdisjoint(("role", "type", "lc"))
    return key == "messages" or spoken or (not value and key.endswith(("messages", "chat_history")))


def _errors(fields: Object) -> Iterator[tuple[str, str]]:
    """The nodes that raised after this checkpoint, with their errors."""
    for task in as_list(fields.get("tasks")):
        if isinstance(task, list) and len(task) > _TASK_ERROR:
            task = {"name": task[_TASK_NAME], "error": task[_TASK_ERROR]}
        if error := dig(task, "error"):
            yield as_word(dig(task, "name")), as_text(error)
    for write in as_list(fields.get("pending_writes")):
        if isinstance(write, list) and write[1:2] == ["__error__"]:
            yield "", as_text(write[-1])


def _from_printed(text: str) -> Object:
    """A message as ``default=str`` leaves it: ``content='hi' additional_kwargs={} …``, without its class."""
    fields: Object = {}
    at = 0
    while text.startswith("content=") and (label := _PRINTED_FIELD.match(text, at)):
        try:
            fields[label[1]], at = _printed_value(text, label.end())
        except ValueError:
            break
    replies = "tool_calls" in fields or "usage_metadata" in fields or fields.get("response_metadata")
    kind = "tool" if "tool_call_id" in fields else "ai" if replies else "human"
    return {"content": text, **fields, "type": kind}


def _printed_value(text: str, start: int) -> tuple[Json, int]:
    if quoted := _QUOTED.match(text, start):
        return read_repr(f"[{quoted[0]}]")[0][0], quoted.end()
    return read_repr(text, start)
