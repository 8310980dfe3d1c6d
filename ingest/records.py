"""What every log format is read into. Raw dicts end here."""

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Outcome = Literal["failed", "passed", "unknown"]
Role = Literal["agent", "user", "environment"]
Stop = Literal["interrupted", "rejected", "reverted"]
FailureKind = Literal["tests", "actions", "answer", "timeout", "crash", "reported", "infrastructure"]


class Record(BaseModel):
    """Base of all records. Validators are built on first use, to keep start-up short."""

    model_config = ConfigDict(defer_build=True)


class Call(Record):
    """One action and what came back."""

    name: str
    arguments: str = ""
    """As the log wrote them, broken JSON included; an object becomes JSON text."""
    result: str | None = None
    """None when no result came back."""
    error: bool = False
    """Whether the log marks the call as failed: a flag, an exit code, or a result that is an error."""
    id: str | None = None
    result_message: int | None = None
    """Position of the message that held the result, counted like ``Step.message``."""


class Usage(Record):
    """Tokens as the log reports them for one model reply."""

    prompt: int | None = None
    """The whole prompt, cached tokens included."""
    completion: int | None = None
    cached: int | None = None


class StateEdit(Record):
    """One change to the agent's state: a value set, or a key deleted."""

    path: list[str]
    value: JsonValue = None
    delete: bool = False
    extend: bool = False
    """Whether ``value`` lists items to add to the list there, so that a growing list is stored once."""


class StateChange(Record):
    """What a step did to the agent's explicit state."""

    text: str = ""
    """The patch as written, which is what evidence quotes."""
    edits: list[StateEdit] = Field(default_factory=list)
    """What the patch asks for."""
    rejected: str | None = None
    """Why the runtime rolled the patch back, if it did."""
    recorded: list[StateEdit] | None = None
    """Where the log records the state too: how it differs from the state before the step."""


class Step(Record):
    """One turn of one actor."""

    step: int
    """Counts from 1, the same on every page, command and export."""
    message: int | None = None
    """0-based position, in the log's own list of messages, of the message that opens the step."""
    actor: str
    role: Role = "agent"
    recipient: str | None = None
    """The actor that this turn addresses, where the log says so."""
    observation: str = ""
    """What the step was shown before it acted, unless an earlier call's result already holds it."""
    thought: str = ""
    text: str = ""
    calls: list[Call] = Field(default_factory=list)
    state: StateChange | None = None
    error: str = ""
    """Why the turn itself failed, such as a model call that timed out."""
    stopped: Stop | None = None
    """The user cut this turn short, refused one of its calls, or later took it back.

    A tool's notice may hold the mark. A notice that is ``reverted`` stands for turns that were left out.
    """
    compaction: bool = False
    """Whether the text is a summary that replaced the earlier steps in the model's context."""
    parent: int | None = None
    """For a sub-agent's step, the step that delegated to it."""
    usage: Usage | None = None
    time: datetime | None = None
    place: str = ""
    """Where the step is in the file, such as ``line 40`` or ``messages[12]``."""

    def fields(self) -> Iterator[tuple[str, str]]:
        """Yield each non-empty quotable field as (name, text), in reading order."""
        if self.observation:
            yield "observation", self.observation
        if self.thought:
            yield "thought", self.thought
        if self.text:
            yield "text", self.text
        if self.state and self.state.text:
            yield "state.text", self.state.text
        if self.state and self.state.rejected:
            yield "state.rejected", self.state.rejected
        for index, call in enumerate(self.calls):
            for part, text in (("name", call.name), ("arguments", call.arguments), ("result", call.result)):
                if text:
                    yield f"calls.{index}.{part}", text
        if self.error:
            yield "error", self.error


class Tool(Record):
    """A tool as it was declared to the agent."""

    name: str
    description: str = ""
    parameters: dict[str, JsonValue] | None = None
    """JSON Schema of the arguments."""


class Evidence(Record):
    """Words that show how a run failed, exactly as their source has them."""

    source: str
    """A file of the job, such as ``verifier/ctrf.json``, or who said it."""
    text: str


class FailedTest(Record):
    name: str
    message: str = ""
    """The assertion or error, where the report gives it."""
    trace: str = ""
    """The report's longer account: the test's source, the traceback and what was printed."""
    passed_before: bool = False
    """Whether it passed before the run, so that the agent broke it."""


class Failure(Record):
    """How a run failed. A harness's files, the user and the log's own ending all give this record."""

    kind: FailureKind
    summary: str
    evidence: list[Evidence] = Field(default_factory=list)
    """Holds each test's name and message, each expected call's arguments and each expected answer."""
    tests: list[FailedTest] = Field(default_factory=list)
    expected_calls: list[Call] | None = None
    """What the agent should have called. Empty when it should have changed nothing."""
    expected_answers: list[str] = Field(default_factory=list)
    """What the agent should have said; all of them, where there are several."""

    @property
    def text(self) -> str:
        """What a quote of the failure is looked up in."""
        return "\n".join(evidence.text for evidence in self.evidence)


class Run(Record):
    """One attempt of an agent at one task. Only ``failure`` may hold a benchmark's answer."""

    id: str = ""
    """Derived from the content, so the same run gets the same id from any file name."""
    id_seed: str = ""
    """Takes the outcome's place in the making of ``id``, so that an outcome told later keeps the id."""
    file: str = ""
    index: int = 0
    """0-based position among the runs of its file."""
    format: str = ""
    task: str = ""
    instructions: str = ""
    """The system prompt or policy."""
    outcome: Outcome = "unknown"
    task_id: str | None = None
    """Shared by all tries at one task. Like ``failure``, it is no part of ``id``."""
    failure: Failure | None = None
    session: str | None = None
    """A coding tool's own id for the session. Unlike ``id``, it stays the same as the log grows."""
    project: str | None = None
    """The folder that a coding tool worked in."""
    model: str | None = None
    tools: list[Tool] = Field(default_factory=list)
    initial_state: dict[str, JsonValue] | None = None
    state_schema: dict[str, JsonValue] | None = None
    steps: list[Step] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    """What was skipped or guessed while reading, and why."""

    def step(self, number: int) -> Step:
        """Return the step with this number, counted from 1."""
        if not 1 <= number <= len(self.steps):
            raise IndexError(f"run {self.id} has no step {number}")
        return self.steps[number - 1]

    def fields(self, number: int) -> Iterator[tuple[str, str]]:
        """Yield the quotable fields of a step. Step 0 is the task, the instructions and the failure."""
        if number:
            return self.step(number).fields()
        failure = self.failure.text if self.failure else ""
        return chain(self.opening(), [("failure", failure)] if failure else [])

    def opening(self) -> Iterator[tuple[str, str]]:
        """Yield what the agent was told before its first step, as (name, text)."""
        opening = (("task", self.task), ("instructions", self.instructions))
        return ((name, text) for name, text in opening if text)

    @property
    def call_count(self) -> int:
        return sum(len(step.calls) for step in self.steps)
