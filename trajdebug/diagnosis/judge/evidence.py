"""Puts what a model reports through the quote gate: its conflicts, and the quotations in its prose."""

import re
from collections.abc import Iterable, Sequence

from trajdebug.analysis.quotes import Quote, cite
from trajdebug.diagnosis.findings import CLEAR, PROOF, Finding
from trajdebug.diagnosis.gate import check_trigger
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.replies import Citation, Conflict, TracedConflict
from trajdebug.diagnosis.judge.snapping import snap, snap_anywhere
from trajdebug.diagnosis.records import Instance, Trigger
from trajdebug.text import in_quotes, one_line

_MARKS = '"“”„«»「」『』'
_QUOTATION = re.compile(
    r"""`([^`]+)`|“([^“”]+)”|"([^"]+)"|[„«「『]([^“»」』]+)[“»」』]"""
    r"|(?<!\w)['‘](\S.*?)(?<!\s)['’](?!\w)"
    f"|[{_MARKS}]"
)


def prove(case: Case, conflicts: Sequence[Conflict]) -> list[Finding]:
    """The conflicts whose quotes are in the log. The others are counted."""
    findings: list[Finding] = []
    for conflict in sorted(conflicts, key=lambda conflict: conflict.step):
        if (trigger := _trigger(case, conflict)) is None:
            continue
        name = checked(case, conflict.object, 80) or one_line(trigger.reference.text, 80)
        name = next((other.object for other in findings if other.object.casefold() == name.casefold()), name)
        finding = Finding(trigger=trigger, object=name)
        if isinstance(conflict, TracedConflict):
            finding.resolution = later_quote(case, conflict.resolution, conflict.step)
            finding.mark = later_quote(case, conflict.mark, conflict.step)
            causes = (other.object for other in findings if other.trigger.step == conflict.follows)
            finding.caused_by = next(causes, None)
        findings.append(finding)
    case.survivors["triggers"] = {conflict.step for conflict in conflicts}
    case.survivors["gate"] = {finding.trigger.step for finding in findings}
    return findings


def _trigger(case: Case, conflict: Conflict) -> Trigger | None:
    if conflict.reference is None:
        return None
    commitment = snap(case.run, conflict.step, conflict.commitment)
    reference = snap_anywhere(case.run, conflict.reference.step, conflict.reference.text)
    if commitment is None:
        problem = f"{in_quotes(conflict.commitment, 80)} is not in that step"
    elif reference is None:
        problem = f"{in_quotes(conflict.reference.text, 80)} is not in step {conflict.reference.step}"
    else:
        # Words that hold or repeat one another cannot be at odds.
        repeats = commitment.text in reference.text or reference.text in commitment.text
        proposed = Trigger(
            step=conflict.step,
            kind=conflict.kind,
            commitment=commitment,
            reference=reference,
            detector="model",
            explanation=checked(case, conflict.explanation),
            strength=CLEAR if conflict.contradicts and not repeats else PROOF / 2,
        )
        if commitment != reference and (trigger := check_trigger(case.run, proposed)):
            return trigger
        problem = "it needs two different quotes, the first from one of the run's steps"
    case.rejected_quotes += 1
    case.rejections.append(f"The error at step {conflict.step} was dropped: {problem}.")
    return None


def later_quote(case: Case, citation: Citation | None, step: int) -> Quote | None:
    """The words cited for an error's later life, if they are in the log and not before the error."""
    if citation is None:
        return None
    quote = snap_anywhere(case.run, citation.step, citation.text)
    if quote and (quote.step >= step or quote.field == "failure"):
        return quote
    warning = (
        f"Ignored a quote on what became of the error at step {step}: it is not in the log after that step."
    )
    case.warnings.append(warning)
    case.rejections.append(warning)
    return None


def checked(case: Case, prose: str, limit: int = 500) -> str:
    """A model's sentence, in which only words of the log keep their quotation marks."""

    def gate(quotation: re.Match[str]) -> str:
        words = next(filter(None, quotation.groups()), "")
        bare = words.strip(" .,;…")
        fields = (text for number in range(len(case.run.steps) + 1) for _, text in case.run.fields(number))
        if bare and any(bare in text for text in fields):
            return quotation[0] if quotation[1] else cite(bare, limit) + words[len(words.rstrip(".,;")) :]
        if bare:
            case.warnings.append("Took the quotation marks off words of the model's that are not in the log.")
            case.rejections.append(
                f"{in_quotes(bare, 80)} is not in the log, so it lost its quotation marks."
            )
        return re.sub(f"[{_MARKS}]", "", words)

    return _QUOTATION.sub(gate, one_line(prose, limit))


def steps_of(instances: Iterable[Instance]) -> set[int]:
    return {trigger.step for instance in instances for trigger in instance.triggers}
