"""What the sessions of all coding tools share: injected context, and the ways a user stops the agent."""

import re
from collections.abc import Callable, Iterable, Iterator

from ..records import Step, Stop
from ..values import Json, Object, Row, as_object, as_word, joined
from .message import Message, Result
from .transcript import Transcript

_INJECTED = re.compile(
    r"^[ \t]*+<(system[-_](?:reminder|notification)|environment_(?:details|context)|(?:session|hook)_context"
    r"|ide_(?:selection|opened_file|diagnostics)|user-prompt-submit-hook|current_datetime|info-msg"
    r"|explicit_instructions|skill)(?: [^<>\n]{0,500})?>",
    re.MULTILINE,
)
_RULES_FILE = re.compile(r"\b(?:AGENTS|CLAUDE|GEMINI|copilot-instructions)(?:\.local)?\.md\b|\.clinerules")
_INTERRUPTION = re.compile(
    r"\s*+\[?Request (?:interrupted|cancelled)(?: by user(?: for tool use)?)?[.\]]?\s*+"
)
_STOPPED_CALL = re.compile(
    r"""\s*+(?:Error:\ |Wall\ time[^\n]{0,40}\n|\[Operation\ Cancelled\]\ (?:Reason:\ )?)?(?:
        (?P<rejected>(?:The\ )?user\ (?:doesn't\ want\ to\ (?:proceed|take)|did\ not\ allow
                                       |(?:has\ )?(?:rejected|denied|declined)\ (?:th|to|permission|exec)
                                       |chose\ to\ skip)
                    |(?:patch|exec\ command|tool\ (?:call|execution))\ (?:was\ )?rejected\ by\ (?:the\ )?user)
      | (?:\[?request\ |tool\ (?:call|execution)\ (?:was\ )?)?
        (?:aborted|cancell?ed|interrupted)\ by\ (?:the\ )?user
      | (?:command|operation|tool\ execution)\ aborted\.?\s*+$ | user\ cancell?ed\ (?:the|tool)
    )""",
    re.VERBOSE | re.IGNORECASE,
)


def sessions(rows: Iterable[Row], is_header: Callable[[Object], bool]) -> Iterator[list[Row]]:
    """The rows of each session in a file. Rows that are no objects become empty ones."""
    found: list[Row] = []
    for row in rows:
        if is_header(as_object(row.value)) and found:
            yield found
            found = []
        found.append(Row(as_object(row.value), row.place))
    yield found


class Session(Transcript):
    """A transcript in which only what a person typed has the user's role."""

    def identify(self, session: Json, project: Json = None) -> None:
        """The first of each stands, since a session may change folders as it goes."""
        self.run.session = self.run.session or as_word(session) or None
        self.run.project = self.run.project or as_word(project) or None

    def context(self, text: str) -> Message:
        """What the tool told the model in the user's name: instructions at first, and later a notice."""
        return Message("environment" if self.last else "system", text)

    def add(self, message: Message) -> Step | None:
        if message.role in ("user", "environment", "system") and _INTERRUPTION.fullmatch(message.text):
            if self.last and self.last.role == "environment" and self.last.stopped == "interrupted":
                message.text = ""
            message.role, message.name, message.stopped = "environment", "user", "interrupted"
        elif message.role == "user":
            self._keep_typed(message)
        if message.role in ("environment", "system") and _holds_rules(message):
            self.instruct(message.text)
        return super().add(message)

    def _keep_typed(self, message: Message) -> None:
        typed, injected = split_injected(message.text)
        if injected and not typed:
            message.role = self.context(message.text).role
        elif injected:
            message.text = typed
            if not (self.run.task or self.last) or _RULES_FILE.search(injected):
                self.instruct(injected)
            else:
                self.skip("context", "that the tool added to a prompt")

    def answer(self, result: Result, message: Message) -> Step:
        stop = _STOPPED_CALL.match(result.text)
        result.error = True if stop else result.error
        step = super().answer(result, message)
        if stop:
            step.stopped = "rejected" if stop["rejected"] else step.stopped or "interrupted"
        return step

    def stop(self, how: Stop, row: Row, said: str) -> None:
        """Mark the turn under way as stopped. If the agent has not replied yet, a notice holds the mark."""
        if self.last and self.last.role == "agent":
            self.last.stopped = self.last.stopped or how
        else:
            self.take(Message("environment", said, stopped=how), row)

    def turn_start(self) -> int:
        """How many steps there were once the latest prompt was in."""
        return next((step.step for step in reversed(self.run.steps) if step.role == "user"), 0)

    def revert(self, kept: int) -> None:
        """Mark all but the first steps as taken back by the user."""
        for step in self.run.steps[kept:]:
            step.stopped = "reverted"

    def left_out(self, prompts: int, row: Row) -> None:
        """Note that the tool dropped turns from the conversation here, at the user's wish."""
        said = f"The user took back {prompts} turn{'s' * (prompts != 1)}, which the model no longer saw."
        self.run.warnings.append(f"{row.place}: turns that the user took back are left out ({prompts})")
        if self.run.task:
            self.take(Message("environment", said, stopped="reverted"), row)


def split_injected(text: str) -> tuple[str, str]:
    """A user message as the words that were typed, and the tagged context that the tool put around them."""
    typed, injected, position = [], [], 0
    while (opening := _INJECTED.search(text, position)) and (
        close := text.find(f"</{opening[1]}>", opening.end())
    ) >= 0:
        typed.append(text[position : opening.start()].strip())
        position = close + len(opening[1]) + 3
        injected.append(text[opening.start() : position])
    return joined(*typed, text[position:].strip()), joined(*injected)


def _holds_rules(message: Message) -> bool:
    head = message.text[:400]
    return head.startswith("# AGENTS.md instructions") or (
        bool(_RULES_FILE.search(head)) and ("Contents of " in head or "Instructions from:" in head)
    )
