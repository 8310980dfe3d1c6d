"""One run before the model: what it may be shown, and the account of what became of its answers."""

import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from trajdebug.analysis.context import Context
from trajdebug.config import Config
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.gate import admit
from trajdebug.diagnosis.judge.privacy import masked_run
from trajdebug.diagnosis.judge.questions import Asker, Question, R, UnusableReplyError, render
from trajdebug.diagnosis.judge.transcript import Digest, Transcript, shorten
from trajdebug.diagnosis.pipeline import detect
from trajdebug.ingest import Run
from trajdebug.text import count, estimate_tokens, mask, one_line


class Case:
    def __init__(
        self, run: Run, asker: Asker, *, room: int, expected: str = "", config: Config | None = None
    ) -> None:
        """``room`` is the most tokens that one question may hold."""
        self.original = run
        self.run = masked_run(run)
        self.asker = asker
        self.room = room
        self.context = Context(self.run, config)
        self.transcript = Transcript(self.run)
        self.warnings: list[str] = []
        self.rejected_quotes = 0
        self.survivors: dict[str, set[int]] = {}
        """For each stage in order, the steps still in question after it."""
        self._system = render("system", suffix=self.transcript.suffix)
        self._shared = {
            "suffix": self.transcript.suffix,
            "opening": self._opening(),
            "expected": self._expected(mask(expected.strip())),
            "passed": run.outcome == "passed",
            "last": len(run.steps),
        }

    @cached_property
    def rule_findings(self) -> list[Finding]:
        findings, failures = detect(self.context)
        self.warnings += failures
        return admit(self.run, findings)[0]

    def question(
        self,
        name: str,
        reply: type[R],
        *,
        stand_in: Callable[[], R],
        check: Callable[[R], None] | None = None,
        **values: object,
    ) -> Question[R]:
        """A question from the template that ``name`` starts with: ``review-2`` uses ``review``."""
        return Question(
            name=name,
            system=self._system,
            prompt=render(name.partition("-")[0], **self._shared, **values),
            reply=reply,
            check=check,
            stand_in=stand_in,
            last_step=len(self.run.steps),
            hints=str(values.get("hints", "")),
        )

    def room_left(self, template: str, **values: object) -> int:
        """The tokens left for steps once a template holds these values."""
        return self.room - estimate_tokens(self._system + render(template, **self._shared, **values, log=""))

    def ask(self, questions: Sequence[Question[R]], subjects: Sequence[object]) -> list[R | None]:
        """Ask one round. A few unusable replies become warnings about their subjects; more fail the run."""
        replies = self.asker.ask(questions)
        failures = [reply for reply in replies if isinstance(reply, UnusableReplyError)]
        if len(failures) * 4 > len(replies):
            raise failures[0]
        for subject, reply in zip(subjects, replies, strict=True):
            if isinstance(reply, UnusableReplyError):
                self.warnings.append(f"Could not check {subject}: {reply}")
        return [None if isinstance(reply, UnusableReplyError) else reply for reply in replies]

    def disclose(self, digest: Digest, reader: str) -> None:
        """Say so when a question could not hold the run whole."""
        if digest.shortened or digest.omitted:
            self.warnings.append(
                f"The run does not fit the model's context window: {reader} saw "
                f"{count(digest.shortened, 'step')} in excerpts and left out {digest.omitted:,}."
            )

    def real_steps(self, numbers: Iterable[int]) -> list[int]:
        return [number for number in dict.fromkeys(numbers) if 1 <= number <= len(self.run.steps)]

    def _opening(self) -> str:
        opening, complete = self.transcript.opening(self.room // 3)
        if not complete:
            self.warnings.append(
                "The task and instructions are too long for the model's context window; "
                "it saw their start and end."
            )
        return opening

    def _expected(self, expected: str) -> str:
        shown = shorten(expected, self.room // 12)
        if shown != expected:
            self.warnings.append("The expected result is too long; the model saw its start and end.")
        return shown


def quoted_line(text: str, limit: int = 200) -> str:
    """Words of the log or of a reply as one quoted line, which cannot pass for part of the prompt."""
    return json.dumps(one_line(text, limit), ensure_ascii=False).replace("</", "<\\/")
