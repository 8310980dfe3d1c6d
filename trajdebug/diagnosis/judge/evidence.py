"""From the conflicts that a model reports to error instances, by way of the quote gate."""

from collections.abc import Iterable
from dataclasses import dataclass

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.gate import check_trigger
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.replies import Citation, Conflict, TracedConflict
from trajdebug.diagnosis.judge.snapping import snap, snap_anywhere
from trajdebug.diagnosis.lifecycle import state_of
from trajdebug.diagnosis.records import Instance, Trigger
from trajdebug.text import one_line


@dataclass(kw_only=True)
class Proof:
    """A conflict whose quotes are in the log, with what is known of its later life."""

    trigger: Trigger
    object: str
    resolution: Quote | None = None
    mark: Quote | None = None
    follows: int | None = None
    """The step of the earlier error that this one is a symptom of."""


def prove(case: Case, conflict: Conflict) -> Proof | None:
    """Check a reported conflict against the log. One that cites words which are not there is counted."""
    if conflict.reference is None:
        return None
    commitment = snap(case.run, conflict.step, conflict.commitment)
    reference = snap_anywhere(case.run, conflict.reference.step, conflict.reference.text)
    trigger = None
    if commitment and reference and commitment != reference:
        proposed = Trigger(
            step=conflict.step,
            kind=conflict.kind,
            commitment=commitment,
            reference=reference,
            detector="model",
            explanation=one_line(conflict.explanation, 500),
        )
        trigger = check_trigger(case.run, proposed)
    if trigger is None:
        case.rejected_quotes += 1
        return None
    proof = Proof(trigger=trigger, object=one_line(conflict.object or trigger.reference.text, 80))
    if isinstance(conflict, TracedConflict):
        proof.resolution = later_quote(case, conflict.resolution, conflict.step)
        proof.mark = later_quote(case, conflict.mark, conflict.step)
        proof.follows = conflict.follows
    return proof


def later_quote(case: Case, citation: Citation | None, step: int) -> Quote | None:
    """The words cited for an error's later life, if they are in the log and not before the error."""
    if citation is None:
        return None
    quote = snap_anywhere(case.run, citation.step, citation.text)
    if quote and quote.step >= step:
        return quote
    case.warnings.append(
        f"Ignored a quote on what became of the error at step {step}: it is not in the log after that step."
    )
    return None


def by_object(proofs: Iterable[Proof]) -> list[list[Proof]]:
    """Group by violated object. Passes that report the same conflict count once."""
    groups: dict[str, list[Proof]] = {}
    seen: set[tuple[object, ...]] = set()
    for proof in sorted(proofs, key=lambda proof: proof.trigger.step):
        name, step, reference = proof.object.casefold(), proof.trigger.step, proof.trigger.reference
        marks = {(step, name), (step, reference.step, reference.text)}
        if seen.isdisjoint(marks):
            groups.setdefault(name, []).append(proof)
        seen |= marks
    return list(groups.values())


def to_instances(groups: list[list[Proof]]) -> list[Instance]:
    instances: list[Instance] = []
    owners: dict[int | None, str] = {}
    for number, group in enumerate(groups, 1):
        resolution = group[-1].resolution
        mark = next((proof.mark for proof in group if proof.mark), None)
        instances.append(
            Instance(
                id=f"E{number}",
                object=group[0].object,
                state=state_of(resolved=bool(resolution), marks_outcome=bool(mark)),
                triggers=[proof.trigger for proof in group],
                resolution=resolution,
                mark=mark,
                downstream_of=owners.get(group[0].follows),
            )
        )
        owners = {proof.trigger.step: f"E{number}" for proof in group} | owners
    return instances


def steps_of(instances: Iterable[Instance]) -> set[int]:
    return {trigger.step for instance in instances for trigger in instance.triggers}
