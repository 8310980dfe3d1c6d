"""A timeout or a crash: where the time, the steps or the context went."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from trajdebug.analysis.calls import Attempt, attempts, attempts_by_step
from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import quote_action
from trajdebug.diagnosis.backtrace.wording import quote_failure, traced
from trajdebug.diagnosis.findings import CLEAR, PROOF, Finding
from trajdebug.ingest import Failure
from trajdebug.text import count

_LARGE_SHARE = 0.3
_SECONDS_A_TURN = 60
_LIMIT = re.compile(r"after (\d{2,6})(?:\.\d+)? ?s(?:ec|\b)")
_KILLED = re.compile(r"(?i)\bkilled\b|memory|\boom\b|segmentation|\bsig(?:kill|segv)|code 13[79]")
_OUT_OF_CONTEXT = re.compile(r"(?i)context.?(?:window|length|limit)|too many tokens|prompt is too long")


def trace(context: Context, failure: Failure) -> Iterator[Finding]:
    if found := _longest_wait(context, failure) or _commonest_call(context, failure):
        yield found


def trace_crash(context: Context, failure: Failure) -> Iterator[Finding]:
    calls = context.shared(attempts)
    total = sum(len(call.result) for call in calls)
    if total and _OUT_OF_CONTEXT.search(failure.text):
        largest = max(calls, key=lambda call: len(call.result))
        if len(largest.result) >= _LARGE_SHARE * total:
            yield traced(
                "context",
                largest.quote(),
                quote_failure(failure),
                f"The run outgrew its context. {largest.label} at step {largest.step} returned "
                f"{len(largest.result):,} characters, {len(largest.result) / total:.0%} of all its results.",
                object="the context window",
                cause="fills its context with one huge result",
                advice="Limit the output of a call that may be large: filter it, or read it in parts.",
                strength=CLEAR,
            )
    elif calls and calls[-1].call.result is None and _KILLED.search(failure.text):
        yield traced(
            "crash",
            calls[-1].quote(),
            quote_failure(failure),
            f"The run died during {calls[-1].label} at step {calls[-1].step}, which never returned.",
            object="the last call",
            cause="dies during a call",
            advice="Guard a call that may bring the run down with a time and memory limit.",
            strength=PROOF,
            trigger="environment",
        )


def _longest_wait(context: Context, failure: Failure) -> Finding | None:
    timed = [(step.time.timestamp(), step) for step in context.run.steps if step.time]
    waits = [(later - time, step) for (time, step), (later, _) in pairwise(timed)]
    total = sum(max(wait, 0) for wait, _ in waits)
    wait, step = max(waits, key=lambda each: each[0], default=(0, context.agent_steps[-1]))
    calls = context.shared(attempts)
    if calls and calls[-1].call.result is None and not calls[-1].finishes and calls[-1].step >= step.step:
        last = calls[-1]
        commitment = last.quote()
        story = f"Time ran out while {last.label} at step {last.step} was still running."
    elif wait >= max(60, _LARGE_SHARE * total) and step.step in context.shared(attempts_by_step):
        commitment = quote_action(step)
        label = context.shared(attempts_by_step)[step.step][-1].label
        story = f"{label} at step {step.step} took {wait / 60:.0f} of the run's {total / 60:.0f} minutes."
    elif (limit := _LIMIT.search(failure.text)) and _went_quiet(context, total, float(limit[1])):
        return _silence(context, failure, float(limit[1]))
    else:
        return None
    return traced(
        "time",
        commitment,
        quote_failure(failure),
        story,
        object="the time limit",
        cause="spends its time waiting for one call",
        advice="Give a slow command a time limit or run it in the background, and try it small first.",
        strength=CLEAR,
    )


def _went_quiet(context: Context, logged: float, limit: float) -> bool:
    """Whether the turns logged, by their times or else by their number, leave most of the time unspent."""
    turns = context.agent_steps
    spent = logged if turns[0].time and turns[-1].time else len(turns) * _SECONDS_A_TURN
    return spent < _LARGE_SHARE * limit


def _silence(context: Context, failure: Failure, limit: float) -> Finding:
    last = next(reversed(context.shared(attempts)), None)
    commitment = last.quote() if last else quote_action(context.agent_steps[-1])
    return traced(
        "time",
        commitment,
        quote_failure(failure),
        f"The agent took only {count(len(context.agent_steps), 'turn')} in {limit / 60:.0f} minutes. "
        f"After step {commitment.step}, time ran out with no further reply from the model.",
        object="the time limit",
        cause="gets no reply from its model until time runs out",
        advice="Give each model request a time limit and a retry, and keep large attachments out of it.",
        strength=CLEAR,
        trigger="environment",
    )


def _commonest_call(context: Context, failure: Failure) -> Finding | None:
    calls = [calls[0] for calls in context.shared(attempts_by_step).values()]
    counts = Counter(_kind(call) for call in calls)
    if not calls or counts.most_common(1)[0][1] < max(5, _LARGE_SHARE * len(calls)):
        return None
    kind = counts.most_common(1)[0][0]
    same = [call for call in calls if _kind(call) == kind]
    return traced(
        "time",
        same[1].quote(),
        quote_failure(failure),
        f"The run hit its limit after spending {len(same)} of its {len(calls)} turns with a tool on {kind}, "
        f"one at a time from step {same[0].step} to step {same[-1].step}.",
        object="the run's limit",
        cause=f"runs out of time or steps calling {kind} one item at a time",
        advice=f"Call {kind} only for what the task needs, and handle many items in one call or one script.",
        strength=0.7,
    )


def _kind(call: Attempt) -> str:
    return f"`{call.name}`" if call.command is None else f"{call.label.partition(' ')[0].rstrip('`')}`"
