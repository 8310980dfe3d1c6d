"""A patch that could not be parsed, or that the runtime refused."""

from collections.abc import Iterator

from trajdebug.analysis.quotes import quote_action, quote_span
from trajdebug.diagnosis.detectors.state.habits import Habits
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.suspicion import CERTAIN, POSSIBLE, Suspicion, quote_turn, said
from trajdebug.ingest import Step

_RESENT_WITHIN = 4


def detect(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    accepted: Step | None = None
    for step in reversed(ledger.run.steps):
        if is_refused(step):
            yield _suspicion(ledger, step, accepted)
        elif step.state and not step.state.rejected:
            accepted = step


def is_refused(step: Step) -> bool:
    """A patch that was only rolled back with its failed action is not at fault itself."""
    reason = step.state.rejected if step.state else None
    if not step.state or not reason:
        return False
    return not (step.state.edits and any(call.error and reason in (call.result or "") for call in step.calls))


def _suspicion(ledger: Ledger, step: Step, accepted: Step | None) -> Suspicion:
    assert step.state is not None and step.state.rejected is not None
    run, words, reason = ledger.run, ledger.words, step.state.rejected
    named = words.things(words.scan(step.state.text).terms)
    stakes = frozenset(term for term in named if ledger.sources(step.step, [term]))
    following = quote_turn(run, accepted.step) if accepted else None
    anchor = ledger.rarest(stakes)
    repair = next(ledger.touching(anchor, step.step + 1), None) if stakes else following
    # Much later, a write to the same thing is more likely news of its own than the lost patch.
    prompt = repair is not None and (not stakes or repair.step <= step.step + _RESENT_WITHIN)
    unparsed = reason == step.state.text.strip()
    why = "is not valid JSON" if unparsed else f"was rejected ({said(reason)})"
    return Suspicion(
        detector="state.rejected",
        kind="task",
        object="rejected patch",
        commitment=quote_turn(run, step.step),
        reference=quote_action(step)
        if unparsed and step.calls
        else quote_span(step.step, "state.rejected", reason),
        explanation=f"The reply {why} and its patch was rolled back"
        + ("." if prompt else "; what it held was never written again."),
        advice=f"After a rejection such as {said(reason)}, correct the reply and send the whole patch again.",
        strength=CERTAIN if stakes else POSSIBLE,
        stakes=stakes or words.things(words.scan(reason).terms),
        repair=repair if prompt else None,
        end=repair,
        use=ledger.next_action(anchor, step.step),
    )
