"""Builds a run from messages: numbers the steps and pairs each result with its call."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from typing import Self

from ..files.source import Source
from ..outcomes import give_result
from ..records import Call, Role, Run, Step
from ..skipping import row_type, skipped_rows
from ..values import Json, Row, as_time, joined
from .message import Message, Result

_INJECTED = re.compile(
    r"\s*+(?:<(?:environment_context|user_instructions|system-reminder|permissions instructions"
    r"|INSTRUCTIONS)>|# AGENTS\.md instructions)"
)
_LONGEST_TURN = 50_000
_THINK = re.compile(r"\s*+<(think|thinking|thought|reasoning)>")


@dataclass(slots=True)
class _Open:
    """A call that waits for its result."""

    step: Step
    call: Call
    answered: bool = False


class Transcript:
    """Add messages in order, then take ``finish()``. A sub-agent's are added to a ``branch``."""

    def __init__(self, source: Source, run: Run | None = None) -> None:
        self.source = source
        self.run = run or Run()
        self.actor = "assistant"
        self.parent: int | None = None
        self.last: Step | None = None
        """The latest step of this branch."""
        self.skipped: defaultdict[str, Counter[str]] = defaultdict(Counter)
        """Rows that gave no step, by the reason and then by type. Results without a call have no reason."""
        self._is_branch = False
        self._acted = False
        self._by_id: defaultdict[str, deque[_Open]] = defaultdict(deque)
        self._by_name: defaultdict[str, deque[_Open]] = defaultdict(deque)
        self._waiting: deque[_Open] = deque()
        self._replies: dict[str, Step] = {}
        self._growing: Step | None = None

    def branch(self, actor: str, parent: Step | None) -> Self:
        """A transcript for a sub-agent, whose steps go into the same run."""
        branch = type(self)(self.source, self.run)
        branch.actor, branch.parent, branch.skipped = actor, parent.step if parent else None, self.skipped
        branch._is_branch = True
        return branch

    def instruct(self, text: str) -> None:
        if text not in self.run.instructions:
            self.run.instructions = joined(self.run.instructions, text)

    def skip(self, kind: str, why: str) -> None:
        self.skipped[why][kind] += 1

    def skip_row(self, raw: Json, bookkeeping: str = "") -> None:
        """Count a row that gives no step. ``bookkeeping`` lists the types that are known to hold none."""
        kind = row_type(raw)
        self.skip(kind, "of bookkeeping" if kind in bookkeeping.split() else "of an unknown type")

    def fail(self, error: str, place: str) -> None:
        """The run crashed or was stopped, which is a failure unless a verdict says otherwise."""
        if self.run.outcome == "unknown":
            self.run.outcome = "failed"
        if not (self.run.steps and self.run.steps[-1].error == error):
            self.add(Message("environment", error=error, place=place, rows=[error]))

    def take(self, message: Message, row: Row, time: Json = None) -> Step | None:
        """Add the message that was read from this row."""
        message.place, message.rows = row.place, [row.value]
        message.time = as_time(time) or message.time
        return self.add(message)

    def add(self, message: Message) -> Step | None:
        """Take in a message. Returns the step that it opened or added to, if any."""
        if message.example:
            self.skip("demonstration", "from the prompt")
            return None
        self.instruct(message.instructions)
        step = self._add_agent(message) if message.role == "agent" else None
        for result in message.results:
            self.answer(result, message)
        if message.role == "agent" or not (
            message.text.strip() or message.calls or message.error or message.observation
        ):
            return step
        self._growing = None
        if self._opens(message):
            return None
        if message.role == "user" and not _INJECTED.match(message.text):
            return self._new_step(message, "user", message.name or "user")
        return self._new_step(message, "environment", message.name or "environment")

    def _opens(self, message: Message) -> bool:
        """Take a message as the task or the instructions, if that is what it is."""
        if self._acted or message.calls or message.role == "environment":
            return False
        if self._is_branch:
            return self.last is None  # its brief is already in the call that started it
        if message.role == "system" or _INJECTED.match(message.text):
            self.instruct(message.text)
        elif not self.run.task or (self.last is None and self.run.task.strip() in message.text):
            self.run.task, self._acted = message.text, bool(self.run.task or self.last)
        else:
            return False
        return True

    def _add_agent(self, message: Message) -> Step | None:
        _split_thinking(message)
        step = self._replies.get(message.reply) or (self._growing if message.fragment else None)
        if step:
            step.thought, step.text = (
                _extended(step.thought, message.thought),
                _extended(step.text, message.text),
            )
            step.error, step.usage = step.error or message.error, message.usage or step.usage
            step.stopped = step.stopped or message.stopped
            known = {
                (call.id, call.name, call.arguments) for call in step.calls[-20:] if call.id and message.reply
            }
            message.calls = [
                call for call in message.calls if (call.id, call.name, call.arguments) not in known
            ]
            self._attach(step, message)
        else:
            step = self._new_step(message, "agent", message.name or self.actor)
        if message.reply:
            self._replies[message.reply] = step
        answered = any(call.result is not None for call in message.calls)
        self._growing = step if message.fragment and not answered and has_room(step) else None
        self._acted = self._acted or bool(message.calls or self.run.task or self._is_branch)
        if message.model and not self.run.model:
            self.run.model = message.model
        return step

    def _new_step(self, message: Message, role: Role, actor: str) -> Step:
        self.source.limits.check_steps(len(self.run.steps) + 1)
        self.last = step = Step(
            step=len(self.run.steps) + 1,
            message=message.index,
            actor=actor,
            role=role,
            recipient=message.recipient,
            observation=message.observation,
            thought=message.thought,
            text=message.text,
            error=message.error,
            stopped=message.stopped,
            compaction=message.compaction,
            parent=self.parent,
            usage=message.usage,
            time=message.time,
            place=message.place,
        )
        self.run.steps.append(step)
        self._attach(step, message)
        return step

    def _attach(self, step: Step, message: Message) -> None:
        self.source.keep(step, *message.rows)
        step.calls.extend(message.calls)
        for call in message.calls:
            if call.result is None:
                waiting = _Open(step, call)
                self._waiting.append(waiting)
                self._by_name[call.name].append(waiting)
                if call.id:
                    self._by_id[call.id].append(waiting)

    def answer(self, result: Result, message: Message) -> Step:
        """Give a result to its call, and return that step. One that has no call becomes a step itself."""
        self._growing = None
        waiting = self._match(result)
        if waiting is None:
            self.skip(result.name or "result", "")
            orphan = Message("environment", result.text, index=message.index, place=message.place)
            orphan.rows, orphan.time = message.rows, message.time
            return self._new_step(orphan, "environment", result.name or "environment")
        waiting.answered = True
        give_result(waiting.call, result.text, result.error)
        waiting.call.result_message = message.index
        self.source.keep(waiting.step, *message.rows)
        return waiting.step

    def _match(self, result: Result) -> _Open | None:
        """By id, then by name, then by position."""
        if result.id and (found := _next_open(self._by_id.get(result.id))):
            return found
        found = _next_open(self._by_name.get(result.name)) or _next_open(self._waiting)
        # An id that names no call belongs to a lost call, unless the call simply has none or is the only one.
        if found and result.id and found.call.id:
            alone = found.step is self.last and len(found.step.calls) == 1 and result.id not in self._by_id
            return found if alone and result.name in ("", found.call.name) else None
        return found

    def finish(self) -> Run:
        self.run.warnings += [skipped_rows(kinds, why) for why, kinds in self.skipped.items() if why]
        if orphans := self.skipped.get("", Counter()).total():
            self.run.warnings.append(f"results without a call, shown as steps of the environment: {orphans}")
        return self.run


def _next_open(queue: deque[_Open] | None) -> _Open | None:
    """The earliest unanswered call of the latest step that has one: an older step's was abandoned."""
    while queue and queue[-1].answered:
        queue.pop()
    while queue and (queue[0].answered or queue[0].step is not queue[-1].step):
        queue.popleft()
    return queue[0] if queue else None


def has_room(step: Step) -> bool:
    """Whether more pieces may join a turn. Joining without end would take quadratic time."""
    return len(step.thought) + len(step.text) < _LONGEST_TURN


def _extended(text: str, more: str) -> str:
    """The rows of a streamed reply may each repeat what came before."""
    return more if more.startswith(text) else text if text.endswith(more) else joined(text, more)


def _split_thinking(message: Message) -> None:
    if opening := _THINK.match(message.text):
        thought, _, text = message.text[opening.end() :].partition(f"</{opening[1]}>")
        message.thought, message.text = joined(message.thought, thought.strip()), text.strip()
