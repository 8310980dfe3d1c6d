"""Cuts a session into its requests, and tells which of them went wrong."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from trajdebug.analysis import remarks, shell
from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding, failing_tests
from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import Quote, quote_span
from trajdebug.analysis.remarks import Sign
from trajdebug.analysis.words import topic_words
from trajdebug.ingest import Run, Step

_SAID_ON_REJECTING = re.compile(
    r"(?i)(?:the user said|following feedback|reason for the rejection):\s*(?=\S)"
)
_ABORTED = re.compile(r"(?i)[\w ]{0,30}(?:aborted|cancell?ed)\.?")
_BUILD_CHECK = re.compile(
    r"(?m)^(?:(?:npx|uv run|pnpm exec) )?(?:tsc|mypy|pyright|eslint|ruff check"
    r"|make(?: (?:all|build|check|lint))?$"
    r"|(?:npm|pnpm|yarn|bun|cargo|go|dotnet)(?: run)? (?:build|check|lint|typecheck|clippy|vet))\b"
)


class _Part(Run):
    """Some steps of a run, under their own numbers, with one request as the task."""

    whole: Run

    def step(self, number: int) -> Step:
        return self.whole.step(number)


class Said(NamedTuple):
    """A correction, with what its finder made of it."""

    quote: Quote
    step: int | None = None
    """The step that it is about."""
    why: str = ""


@dataclass
class Request:
    """One episode, before it is diagnosed."""

    context: Context
    """Of its steps alone."""
    first: int
    in_session: bool = True
    sign: Sign | None = None
    correction: Said | None = None
    accepted: bool = False

    @property
    def is_whole(self) -> bool:
        """Whether it is the run's only episode."""
        return not isinstance(self.context.run, _Part)

    @property
    def stopped(self) -> Step | None:
        """The first step that the user stopped or took back."""
        # A notice that is "reverted" stands for other turns, which were left out.
        marked = (step for step in self.context.run.steps if step.stopped)
        return next((step for step in marked if step.role == "agent" or step.stopped != "reverted"), None)

    @cached_property
    def work(self) -> list[Step]:
        """The steps in which the agent got as far as saying or doing something."""
        return [
            step
            for step in self.context.agent_steps
            if step.calls
            or step.thought
            or (step.text and not (step.stopped and _ABORTED.fullmatch(step.text)))
        ]


def is_session(run: Run) -> bool:
    """Whether a person works with a coding agent here. A trial or a conversation has one verdict instead."""
    if run.task_id or run.outcome == "passed":
        return False
    if run.session or run.project:
        return True
    # In a plain chat a harness may speak as the user, so it takes a person's voice and a shell.
    calls = (call for step in run.steps for call in step.calls)
    if run.outcome == "failed" or not any(map(shell.command_of, calls)):
        return False
    return any(remarks.is_retort(turn.text) for turn in prompts(run))


def prompts(run: Run) -> list[Step]:
    """The user's requests after the first, which is the task."""
    return [step for step in run.steps[1:] if step.role == "user" and not step.parent and not step.compaction]


def requests(context: Context, corrections: Mapping[int, Said] | None = None) -> list[Request]:
    """A run's episodes. ``corrections``, by the user's step, take the place of those that the rules find."""
    run = context.run
    if not run.steps or not is_session(run):
        return [Request(context, 1, in_session=False)]
    turns = prompts(run)
    bounds = pairwise([1, *(turn.step for turn in turns), len(run.steps) + 1])
    found = [Request(_part(context, first, end) if turns else context, first) for first, end in bounds]
    worked = None
    for request, reply in zip(found, [*turns, None], strict=True):
        if request.work:
            worked = request
            _read_marks(request, reply)
        if reply and worked:
            if corrections is None:
                said = _correction(worked, reply, stopped=bool(request.work and request.stopped))
            else:
                said = corrections.get(reply.step)
            # Of two messages in a row, the second still speaks of the work before the first.
            judged = request if worked.correction else worked
            if said:
                judged.sign, judged.correction = "corrected", said
            judged.accepted = remarks.approves(reply.text)
    return found


def _part(context: Context, first: int, end: int) -> Context:
    run = context.run
    task = run.step(first).text if first > 1 else run.task
    part = _Part(task=task, steps=run.steps[first - 1 : end - 1], tools=run.tools, whole=run)
    return Context(part, context.config)


def _read_marks(request: Request, reply: Step | None) -> None:
    stopped = request.stopped
    if stopped and not (stopped.stopped == "interrupted" and reply and remarks.only_goes_on(reply.text)):
        request.sign = stopped.stopped
        request.correction = next(_said_on_rejecting(request), None)
    elif request.context.shared(failed_check):
        request.sign = "failed_check"


def _said_on_rejecting(request: Request) -> Iterator[Said]:
    for call in request.context.shared(attempts):
        if (
            call.turn.stopped == "rejected"
            and call.failed
            and (said := _SAID_ON_REJECTING.search(call.result))
        ):
            end = call.result.find("\n\n", said.end())
            field = f"calls.{call.index}.result"
            yield Said(quote_span(call.step, field, call.result, said.end(), end if end > 0 else None))


def failed_check(context: Context) -> Attempt | None:
    """The last test or build, if it failed after a change and nothing was changed since."""
    coding, calls = context.shared(Coding), context.shared(attempts)
    checks = (
        call
        for call in reversed(calls)
        if call in coding.tests or (call.command and _BUILD_CHECK.search(shell.skeleton(call.command)))
    )
    check, edit = next(checks, None), coding.last_edit(context.last + 1)
    if not check or not edit or edit.step > check.step or coding.is_excused(check):
        return None
    return check if check.failed or failing_tests(check) else None


def _correction(request: Request, reply: Step, *, stopped: bool) -> Said | None:
    context = request.context
    changed = context.shared(_changed_topics)
    words = remarks.correction_in(
        reply.step,
        reply.text,
        stopped=stopped,
        asked="?" in request.work[-1].text[-200:],
        changed=bool(changed),
        same_subject=not changed.isdisjoint(topic_words(reply.text[:700])) or _quotes_back(context, reply),
    )
    return Said(words) if words else None


def _quotes_back(context: Context, reply: Step) -> bool:
    """Whether the message opens with words that the agent wrote, pasted from a diff perhaps."""
    words = " ".join(reply.text[:200].lstrip("+->0123456789 ").split()[:4])
    written = (call.call.arguments for call in context.shared(attempts) if call.changes)
    return words.count(" ") == 3 and any(words in text for text in written)


def _changed_topics(context: Context) -> frozenset[str]:
    """The words of the request and of the files that were changed for it; none if nothing was."""
    changes = [call for call in context.shared(attempts) if call.changes]
    files = (path.rpartition("/")[2] for call in changes for path in call.resources)
    return topic_words(" ".join([context.run.task[:700], *files])) if changes else frozenset()
