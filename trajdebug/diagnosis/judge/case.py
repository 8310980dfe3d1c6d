"""One run before the model: what it may be shown, and the account of what became of its answers."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from trajdebug.analysis.calls import attempts_by_step
from trajdebug.analysis.context import Context
from trajdebug.analysis.masking import Masker
from trajdebug.config import Config
from trajdebug.diagnosis.judge.questions import Asker, Question, R, UnusableReplyError, render
from trajdebug.diagnosis.judge.transcript import Digest, Transcript, quoted_line, shorten
from trajdebug.diagnosis.pipeline import diagnose
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.text import count, estimate_tokens

_LONGEST_ASIDE = 4000


class Case:
    def __init__(
        self,
        run: Run,
        asker: Asker,
        *,
        room: int,
        expected: str = "",
        config: Config | None = None,
        passing: Sequence[Run] = (),
    ) -> None:
        """``room`` is the most tokens that one question may hold; ``passing`` has runs of the same task."""
        self.original = run
        self.masker = Masker(run, expected, *passing, numbered=True)
        self.run = self.masker.run
        self.asker = asker
        self.room = room
        self.aside = min(room // 12, _LONGEST_ASIDE)
        """The most tokens for each thing that is shown beside the steps, such as the failure."""
        self.expected = self.masker.mask(expected).strip()
        self.context = Context(self.run, config, self.masker.mask(list(passing)))
        self.transcript = Transcript(self.run)
        self.warnings: list[str] = []
        self.rejected_quotes = 0
        """Triggers dropped because a quote was not in the log."""
        self.rejections: list[str] = []
        """What was refused of the replies and why, for their author. It repeats words that no log holds."""
        self.survivors: dict[str, set[int]] = {}
        """For each stage in order, the steps still in question after it."""
        self._system = render("system", suffix=self.transcript.suffix)

    @cached_property
    def rules(self) -> Diagnosis:
        """What the rules make of the masked run."""
        return diagnose(self.run, config=self.context.config, passing=self.context.passing)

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

    def disclose(self, digest: Digest, then: str = "") -> None:
        """Say so when a question could not hold the run whole."""
        if digest.shortened or digest.omitted:
            unseen = f" and did not see {digest.omitted:,}" if digest.omitted else ""
            self.warnings.append(
                "The run does not fit the model's context window: the model saw "
                f"{count(digest.shortened, 'step')} in excerpts{unseen}{then}."
            )

    def real_steps(self, numbers: Iterable[int]) -> list[int]:
        return [number for number in dict.fromkeys(numbers) if 1 <= number <= len(self.run.steps)]

    def passing_run(self) -> str:
        """What the shortest passing run changed, and its last words."""
        run = min(self.context.passing, key=lambda run: len(run.steps), default=None)
        if run is None:
            return ""
        attempts = Context(run, self.context.config).shared(attempts_by_step)
        deeds = [f"{a.name} {a.call.arguments}" for step in attempts.values() for a in step if a.changes]
        deeds += [step.text for step in run.steps if step.role == "agent" and step.text][-1:]
        limit = max(200, 3 * self.aside // max(1, len(deeds)))
        return shorten("\n".join(f"- {quoted_line(deed, limit)}" for deed in deeds), self.aside)

    @cached_property
    def _shared(self) -> dict[str, object]:
        opening, complete = self.transcript.opening(self.room // 3)
        if not complete:
            self.warnings.append(
                "The task and instructions are too long for the model's context window; "
                "it saw their start and end."
            )
        failure = self.run.failure
        evidence = (
            "\n".join(f"{quoted_line(e.source)}: {e.text}" for e in failure.evidence) if failure else ""
        )
        return {
            "suffix": self.transcript.suffix,
            "opening": opening,
            "failure": self._fitted(f"{quoted_line(failure.summary, 400)}\n{evidence}") if failure else "",
            "expected": "" if self.expected in evidence else self._fitted(self.expected),
            "passed": self.run.outcome == "passed",
            "last": len(self.run.steps),
        }

    def _fitted(self, account: str) -> str:
        shown = shorten(account, self.aside)
        if shown != account:
            self.warnings.append("The account of the failure is too long; the model saw its start and end.")
        return shown.strip()
