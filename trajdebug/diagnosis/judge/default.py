"""The ``default`` profile: review the run, then read it again with that reasoning placed before it."""

from collections.abc import Iterator

from trajdebug.diagnosis.judge import stand_ins
from trajdebug.diagnosis.judge.case import Case, quoted_line
from trajdebug.diagnosis.judge.evidence import Proof, by_object, later_quote, prove, steps_of, to_instances
from trajdebug.diagnosis.judge.questions import ask_one
from trajdebug.diagnosis.judge.replies import RevisedVerdict, TracedConflict
from trajdebug.diagnosis.judge.review import Trace, review
from trajdebug.diagnosis.judge.transcript import within
from trajdebug.diagnosis.judge.verdict import conclude, ranks_only
from trajdebug.diagnosis.records import Diagnosis

_MOST_IN_FOCUS = 12


def judge_in_two_passes(case: Case, passes: int = 1) -> Diagnosis:
    traces = sorted(review(case, passes), key=lambda trace: -trace.risk)
    errors = [error for trace in traces for error in trace.errors]
    proven = {number: proof for number, error in enumerate(errors, 1) if (proof := prove(case, error))}
    proofs = list(proven.values())
    case.survivors["triggers"] = {error.step for error in errors}
    case.survivors["gate"] = {proof.trigger.step for proof in proofs}
    case.survivors["lifecycle"] = steps_of(i for i in to_instances(by_object(proofs)) if i.survives)
    verdict = None
    if case.run.outcome != "passed":
        verdict = _attribute(case, traces, proven)
        proofs += _revise(case, verdict, proven)
    instances = to_instances(by_object([*proofs, *_repaired_by_rules(case, proofs, verdict)]))
    return conclude(case, instances, verdict, [trace.suspects[0] for trace in traces if trace.suspects])


def _attribute(case: Case, traces: list[Trace], proven: dict[int, Proof]) -> RevisedVerdict:
    """Any step may be chosen here, so an error that the first pass missed is not lost."""
    lines = list(_notes(traces, proven))
    notes = within(case.room_left("verdict", notes="") // 3, lines)
    if notes != "\n".join(lines):
        case.warnings.append("The final question had room only for the notes on the riskiest steps.")
    suspects = [step for trace in traces for step in trace.suspects]
    unresolved = [error.step for trace in traces for error in trace.errors if not error.resolution]
    focus = case.real_steps([*suspects, *unresolved])[: min(_MOST_IN_FOCUS, case.room // 1000)]
    digest = case.transcript.digest(case.room_left("verdict", notes=notes), focus)
    case.disclose(digest, "the first pass read every step in full, but the final question")
    question = case.question(
        "verdict",
        RevisedVerdict,
        check=ranks_only(range(1, len(case.run.steps) + 1)),
        stand_in=lambda: stand_ins.verdict(1),
        notes=notes,
        log=digest.text,
    )
    return ask_one(case.asker, question)


def _notes(traces: list[Trace], proven: dict[int, Proof]) -> Iterator[str]:
    number = 0
    for trace in traces:
        yield f"From {trace.title}:"
        yield from (quoted_line(paragraph, 1200) for paragraph in trace.reasoning if paragraph.strip())
        for error in trace.errors:
            number += 1
            yield f"- error {number}, step {error.step}: {_describe(error, proven.get(number))}"
        if trace.suspects:
            yield f"Suspected steps, most likely first: {', '.join(map(str, trace.suspects))}"


def _describe(error: TracedConflict, proof: Proof | None) -> str:
    parts = [quoted_line(error.explanation, 300)]
    if proof:
        commitment, reference = quoted_line(proof.trigger.commitment.text), proof.trigger.reference
        parts.append(f"{commitment} against step {reference.step} {quoted_line(reference.text)}")
    else:
        parts.append("not proved by quotes")
    if error.resolution:
        parts.append(f"put right at step {error.resolution.step}")
    if error.mark:
        parts.append(f"marks the outcome at step {error.mark.step}")
    if error.follows:
        parts.append(f"follows from step {error.follows}")
    return "; ".join(parts)


def _revise(case: Case, verdict: RevisedVerdict, proven: dict[int, Proof]) -> list[Proof]:
    """Take in the repairs that the second pass saw, and return the conflict that it proved, if new."""
    for repair in verdict.repaired:
        proof = proven.get(repair.error)
        if proof and (resolution := later_quote(case, repair.resolution, proof.trigger.step)):
            proof.resolution, proof.mark = resolution, None
    if verdict.evidence is None or verdict.evidence.step in case.survivors["gate"]:
        return []
    return [proof] if (proof := prove(case, verdict.evidence)) else []


def _repaired_by_rules(case: Case, proofs: list[Proof], verdict: RevisedVerdict | None) -> list[Proof]:
    """The harmless errors that the rules proved: the model is told not to spend its reply on them."""
    judged = {proof.trigger.step for proof in proofs}
    judged.update(choice.step for choice in (verdict.ranking if verdict else []))
    return [
        Proof(trigger=finding.trigger, object=finding.object, resolution=finding.resolution)
        for finding in case.rule_findings
        if finding.resolution and not finding.mark and finding.trigger.step not in judged
    ]
