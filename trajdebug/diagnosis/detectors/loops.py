"""Doing the same thing again and expecting another result."""

from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.failed_calls import failure_by_call, object_of
from trajdebug.analysis.garbling import garbled
from trajdebug.analysis.quotes import Quote, cite, quote_words
from trajdebug.analysis.words import overlap, topic_words
from trajdebug.diagnosis.detectors.wording import tool_of
from trajdebug.diagnosis.findings import Finding
from trajdebug.ingest import Step

_LONGEST_CYCLE = 8
_SAME_REQUEST = 0.7


def retry(context: Context) -> Iterator[Finding]:
    """A failed call sent again unchanged. A fault of the environment may be tried three times."""
    for streak in context.shared(_streaks):
        first, failure = streak[0], context.shared(failure_by_call).get(streak[-1])
        if not first.failed or (failure and failure.cause == "environment" and len(streak) < 4):
            continue
        resolution, mark = _aftermath(context, first.step, streak[-1].step)
        if failure:
            resolution = failure.resolution
        for again in streak[1:]:
            yield Finding.of(
                "loops.retry",
                "history",
                again.quote(),
                first.complaint,
                object=object_of(first),
                explanation=_explain(streak, first.complaint),
                cause=f"repeats {tool_of(first)} unchanged after it failed",
                advice=f"When {tool_of(first)} fails, change the arguments or the approach first.",
                strength=0.7,
                resolution=resolution,
                mark=mark,
            )


def repeat(context: Context) -> Iterator[Finding]:
    """The same call with the same result, three times or more."""
    for streak in context.shared(_streaks):
        first = streak[0]
        if first.failed or len(streak) < 3:
            continue
        resolution, mark = _aftermath(context, first.step, streak[-1].step)
        for again in streak[1:]:
            yield Finding.of(
                "loops.repeat",
                "history",
                again.quote(),
                first.quote_result(),
                object=f"repeating {first.label} from step {first.step}",
                explanation=_explain(streak, first.quote_result()),
                cause=f"repeats {tool_of(first)} though its result does not change",
                advice=f"When {tool_of(first)} gives the same result twice, try something else.",
                strength=0.7 if len(streak) > 3 else 0.55,
                resolution=resolution,
                mark=mark,
            )


def request(context: Context) -> Iterator[Finding]:
    """Nearly the same request to the same sub-agent, three times or more."""
    for requests in _request_series(context):
        first = requests[0]
        resolution, mark = _aftermath(context, first.step, requests[-1].step)
        for again in requests[2:]:
            yield Finding.of(
                "loops.request",
                "history",
                quote_words(again),
                quote_words(first),
                object=f"the request of step {first.step} to {first.recipient}",
                explanation=f"{first.actor} gave {first.recipient} nearly the same request {len(requests)} "
                f"times: {cite(first.text, 100)}.",
                cause="gives a sub-agent the same request again and again",
                advice="When a sub-agent has twice not delivered, name another source or a smaller step.",
                strength=0.5,
                resolution=resolution,
                mark=mark,
            )


def _explain(streak: list[Attempt], result: Quote) -> str:
    first = streak[0]
    times = "twice" if len(streak) == 2 else f"{len(streak)} times"
    returned = cite(result, 100) if first.result.strip() else "nothing"
    return f"The agent ran {first.label} {times} unchanged, though step {first.step} had returned {returned}."


def _streaks(context: Context) -> list[list[Attempt]]:
    """Identical calls with identical results, close together and with nothing changed in between."""
    streaks: list[list[Attempt]] = []
    open_streaks: dict[tuple[str, str, str], tuple[int, list[Attempt]]] = {}
    edits = context.shared(Coding).edits
    for position, attempt in enumerate(context.shared(attempts)):
        if attempt.call.result is None or attempt in context.shared(garbled):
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


def _aftermath(context: Context, first: int, last: int) -> tuple[Quote | None, Quote | None]:
    """How the agent got out of a loop, and its mark if it ended the run or used up most of it."""
    end = context.agent_steps[-1].step
    ends_run = last >= end - 1
    resolution = None if ends_run else quote_words(context.run.step(last + 2))
    fills_run = last - first >= (end - context.run.steps[0].step + 1) / 2
    return resolution, context.shared(last_words) if ends_run or fills_run else None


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
