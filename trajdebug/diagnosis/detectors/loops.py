"""Doing the same thing again and expecting another result."""

from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.failed_calls import failures, object_of
from trajdebug.analysis.quotes import Quote, cite, quote_first_line, quote_words
from trajdebug.analysis.voices import reports
from trajdebug.analysis.words import overlap, topic_words
from trajdebug.diagnosis.findings import Finding
from trajdebug.ingest import Step

_LONGEST_CYCLE = 8
_SAME_REQUEST = 0.7
_SERVED = 0.3


def detect(context: Context) -> Iterator[Finding]:
    yield from _repeated_calls(context)
    yield from _repeated_requests(context)
    yield from _unserved_requests(context)


def _streaks(context: Context) -> list[list[Attempt]]:
    """Identical calls with identical results, close together and with nothing changed in between."""
    streaks: list[list[Attempt]] = []
    open_streaks: dict[tuple[str, str, str], tuple[int, list[Attempt]]] = {}
    edits = context.shared(Coding).edits
    for position, attempt in enumerate(context.shared(attempts)):
        if attempt.call.result is None:
            continue
        key = (attempt.name, "".join(attempt.call.arguments.split()), attempt.result)
        seen_at, streak = open_streaks.get(key, (position, []))
        # An agent that idles while the world sends news is not looping.
        news = streak and not attempt.failed and attempt.turn.observation != streak[-1].turn.observation
        # A loop that carries state must act at every step, so a bare action that works is how it waits.
        waits = attempt.turn.state and not attempt.failed and key[1] in ("", "{}")
        if news or waits or position - seen_at > _LONGEST_CYCLE:
            streak = []
        streak.append(attempt)
        if len(streak) == 2:
            streaks.append(streak)
        if attempt.changes or attempt in edits or (attempt.turn.state and attempt.turn.state.edits):
            open_streaks.clear()
        open_streaks[key] = (position, streak)
    return streaks


def _repeated_calls(context: Context) -> Iterator[Finding]:
    known = {failure.attempt: failure for failure in context.shared(failures)}
    for streak in _streaks(context):
        first, failure = streak[0], known.get(streak[-1])
        passing_fault = failure is not None and failure.cause == "environment"
        if len(streak) < (4 if passing_fault else 2 if first.failed else 3):
            continue
        resolution, mark = _aftermath(context, first.step, streak[-1].step)
        if failure:
            resolution = failure.repair.quote() if failure.repair else None
        result = first.complaint if first.failed else first.quote_result()
        for repeat in streak[1:]:
            yield Finding.of(
                "loops.retry" if first.failed else "loops.repeat",
                "history",
                repeat.quote(),
                result,
                object=object_of(first)
                if first.failed
                else f"repeating {first.label} from step {first.step}",
                explanation=f"The agent ran {first.label} {len(streak)} times unchanged, though step "
                f"{first.step} had already returned {cite(result, 100)}.",
                advice=f"Once {first.label} returns {cite(result, 80)}, change the arguments or the approach "
                "instead of running it again.",
                strength=0.7 if first.failed or len(streak) > 3 else 0.55,
                resolution=resolution,
                mark=mark,
            )


def _aftermath(context: Context, first: int, last: int) -> tuple[Quote | None, Quote | None]:
    """How the agent got out of a loop, and its mark if it ended the run or used up most of it."""
    steps = context.run.steps
    ends_run = last >= len(steps) - 1
    resolution = None if ends_run else quote_words(steps[last + 1])
    return resolution, context.shared(last_words) if ends_run or last - first >= len(steps) / 2 else None


def _request_series(context: Context) -> list[list[Step]]:
    """Each series of nearly the same request to the same sub-agent."""
    series: list[list[Step]] = []
    latest: dict[str, tuple[frozenset[str], list[Step]]] = {}
    for step in context.agent_steps:
        if step.recipient and step.text.strip():
            topic = topic_words(step.text[:1000])
            before, requests = latest.get(step.recipient, (frozenset(), []))
            if overlap(topic, before) < _SAME_REQUEST:
                requests = []
            requests.append(step)
            if len(requests) == 2:
                series.append(requests)
            latest[step.recipient] = (topic, requests)
    return series


def _repeated_requests(context: Context) -> Iterator[Finding]:
    for requests in context.shared(_request_series):
        first = requests[0]
        resolution, mark = _aftermath(context, first.step, requests[-1].step)
        for repeat in requests[2:]:
            yield Finding.of(
                "loops.request",
                "history",
                quote_words(repeat),
                quote_words(first),
                object=f"the request of step {first.step} to {first.recipient}",
                explanation=f"{first.actor} gave {first.recipient} nearly the same request {len(requests)} "
                f"times without getting further: {cite(first.text, 100)}.",
                advice=f"When {first.recipient} has twice not delivered on {cite(first.text, 80)}, "
                "name another source or a smaller step instead of asking again.",
                strength=0.5,
                resolution=resolution,
                mark=mark,
            )


def _unserved_requests(context: Context) -> Iterator[Finding]:
    """A page or search so far from what was asked that the request had to be made again."""
    relayed = context.shared(reports)
    for requests in context.shared(_request_series):
        request, again = requests[:2]
        reply = next((relayed[step] for step in range(request.step, again.step) if step in relayed), None)
        wanted = topic_words(request.text[:1000])
        if reply is None or len(wanted & topic_words(reply.text[:400])) >= _SERVED * len(wanted):
            continue
        did = quote_first_line(reply)
        # One move towards a request that takes several is no error.
        if wanted.isdisjoint(topic_words(did.text)):
            yield Finding.of(
                "results.unserved",
                "task",
                did,
                quote_words(request),
                object=f"the reply to step {request.step}",
                explanation=f"Asked {cite(request.text, 100)}, {reply.actor} answered {cite(did, 80)}, "
                "and had to be asked again.",
                advice=f"Act on what the request names, as in {cite(request.text, 80)}, not on whatever "
                "the current page offers.",
                strength=0.4,
            )
