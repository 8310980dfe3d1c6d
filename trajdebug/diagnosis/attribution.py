"""Stage four: rank the steps that may have started the chain to the failure."""

from collections.abc import Mapping
from operator import itemgetter

from trajdebug.analysis.context import Context
from trajdebug.diagnosis.findings import PROOF
from trajdebug.diagnosis.ranking.errors import leading_trigger
from trajdebug.diagnosis.ranking.model import Weights, confidences, shipped_weights, step_signals
from trajdebug.diagnosis.ranking.signals import MEANINGS, Signals
from trajdebug.diagnosis.ranking.suspects import request_behind, suspicion
from trajdebug.diagnosis.ranking.traces import with_traces
from trajdebug.diagnosis.records import Candidate, Grounds, Instance, Signal, Trigger

LONGEST_RANKING = 5
_FAINTEST_SIGNAL = 0.05


def attribute(
    context: Context, instances: list[Instance], hints: Mapping[int, str], weights: Weights | None = None
) -> list[Candidate]:
    run = context.run
    is_blameless = run.outcome == "passed" or (run.failure and run.failure.kind == "infrastructure")
    if is_blameless or not context.agent_steps:
        return []
    weights = weights or shipped_weights()
    signals = step_signals(context, instances)
    for step in hints.keys() & signals.keys():
        signals[step]["hinted"] = 1.0
    errors = _errors_by_step(instances)
    ranking = []
    for step, confidence in with_traces(confidences(signals, weights), instances)[:LONGEST_RANKING]:
        candidate = _candidate(context, step, signals.get(step, {}), errors.get(step), hints.get(step))
        candidate.confidence = round(confidence, 3)
        candidate.signals = _explain(signals.get(step, {}), weights)
        ranking.append(candidate)
    return ranking


def _errors_by_step(instances: list[Instance]) -> dict[int, tuple[Instance, Trigger]]:
    """For each step, the trigger that best speaks for it: surviving, traced, leading, then strong."""
    standing = [(each, leading_trigger(each)) for each in instances if each.state != "repaired"]
    weighed = [
        ((instance.survives, trigger.is_traced, trigger is lead, trigger.strength), instance, trigger)
        for instance, lead in standing
        for trigger in instance.triggers
    ]
    return {trigger.step: (instance, trigger) for _, instance, trigger in sorted(weighed, key=itemgetter(0))}


def _candidate(
    context: Context, number: int, signals: Signals, error: tuple[Instance, Trigger] | None, hint: str | None
) -> Candidate:
    step = context.run.step(number)
    candidate = Candidate(
        step=number, message=step.message, actor=step.actor, confidence=0, basis="suspect", summary=""
    )
    if error:
        instance, trigger = error
        candidate.basis = "evidence" if instance.survives and trigger.strength >= PROOF else "suspect"
        candidate.summary, candidate.advice = trigger.explanation, trigger.advice
        unproven: Grounds = "comparison" if trigger.detector.startswith("passing.") else "position"
        candidate.grounds = "conflict" if candidate.basis == "evidence" else unproven
        candidate.instance, candidate.cause = instance.id, trigger.cause
        candidate.commitment, candidate.reference = trigger.commitment, trigger.reference
    else:
        summary, candidate.advice, commitment = suspicion(context, step, signals)
        candidate.summary = hint or summary
        candidate.commitment = commitment if commitment.text else None
        candidate.reference = request_behind(context, step)
    return candidate


def _explain(signals: Signals, weights: Weights) -> list[Signal]:
    effects = sorted(((weights[name] * value, name) for name, value in signals.items()), reverse=True)
    return [
        Signal(name=name, description=MEANINGS[name].description, weight=round(effect, 2))
        for effect, name in effects
        if abs(effect) >= _FAINTEST_SIGNAL
    ]


def chain_from(context: Context, step: int) -> list[int]:
    """The steps that lead from one step to the end of the run."""
    graph, last = context.graph, context.last
    furthest = max(graph.descendants(step), default=step)
    return sorted({*graph.path(step, furthest), step, last})
