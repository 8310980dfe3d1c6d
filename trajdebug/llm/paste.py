"""A person as the messenger: one prompt to copy into any chat window, and one reply pasted back."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from trajdebug.config import Config
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.profiles import judge
from trajdebug.diagnosis.judge.questions import Question, R, UnusableReplyError
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.llm.errors import AwaitingRepliesError
from trajdebug.llm.messages import Reply, parse, to_request

PASTED = "A chat model"
# A chat window reads its reply as Markdown, which eats backslashes anywhere but in a code block.
_LAST_LINE = "Put the JSON object in a code block."
_STRAIGHT_QUOTES = str.maketrans("“”", '""')


class Paste:
    """``room`` is the most tokens that the prompt may have; a longer run is shown in excerpts."""

    def __init__(
        self,
        run: Run,
        *,
        room: int,
        expected: str = "",
        config: Config | None = None,
        passing: Sequence[Run] = (),
    ) -> None:
        self._options: dict[str, Any] = {
            "room": room,
            "expected": expected,
            "config": config,
            "passing": passing,
        }
        self._run = run
        self._reply: str | None = None
        self.prompt = ""
        """Empty when there is nothing to ask, as when the checker broke."""
        case = Case(run, self, **self._options)
        with suppress(AwaitingRepliesError):
            judge(case, "single")
        self.warnings = case.warnings

    def diagnose(self, reply: str) -> Diagnosis:
        """Raises UnusableReplyError, in words that can be passed on to the chat."""
        # Someone who copies the whole conversation brings the log along, and that is no reply.
        self._reply = reply.rpartition(_LAST_LINE)[2]
        diagnosis = judge(Case(self._run, self, **self._options), "single")
        diagnosis.model, diagnosis.profile = PASTED, "single"
        return diagnosis

    def ask(self, questions: Sequence[Question[R]]) -> list[R | UnusableReplyError]:
        (question,) = questions
        if self._reply is None:
            self.prompt = f"{to_request(question, question.name).text}\n\n{_LAST_LINE}"
            raise AwaitingRepliesError("waiting for the pasted reply")
        try:
            return [parse(question, Reply(content=self._reply))]
        except ValueError as error:
            problem = str(error)
        try:
            return [parse(question, Reply(content=_mended(self._reply)))]
        except ValueError:
            return [UnusableReplyError(f"That reply could not be used: {problem}.")]


def _mended(text: str) -> str:
    """Another round costs a person time, so slips of syntax are mended. Half a reply is not completed."""
    from json_repair import repair_json

    if not re.search(r'\{\s*"', text):
        text = text.translate(_STRAIGHT_QUOTES)
    found = re.search(r"""\{\s*["'].*\}""", text.replace("\xa0", " "), re.DOTALL)
    return str(repair_json(found[0])) if found and found[0].count("{") <= found[0].count("}") else ""
