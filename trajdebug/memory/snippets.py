"""Words the snippet of one diagnosis, from that run's own request, tool, rule and error."""

from collections.abc import Iterator

from trajdebug.analysis.effects import effect_of
from trajdebug.analysis.masking import Masker
from trajdebug.analysis.terms import terms_of
from trajdebug.diagnosis.records import Candidate, Diagnosis
from trajdebug.ingest import Call, Run
from trajdebug.memory.generalising import Generaliser
from trajdebug.memory.mistakes import call_concerned, files_changed, mistake_key
from trajdebug.memory.records import Evidence, Lesson
from trajdebug.memory.situation import arguments_mended, opening_of, request_before, rule_for
from trajdebug.text import in_quotes, one_line

_ECHO = 20
"""A summary that repeats this much of an error is about that error."""


def make_snippet(run: Run, diagnosis: Diagnosis) -> Lesson | None:
    """The lesson of one run, in its own ids and values. None when the diagnosis blames no step."""
    critical, key = diagnosis.critical, mistake_key(run, diagnosis)
    if critical is None or key is None:
        return None
    masker = Masker(run, diagnosis, emails=True)
    run, critical = masker.run, masker.mask(critical)
    call = call_concerned(run, critical.step, critical.commitment.field if critical.commitment else "")
    said = critical.commitment.text if critical.commitment else ""
    request = request_before(run, critical.step, terms_of(call.name if call else said))
    proven = critical.basis == "evidence" or bool(diagnosis.correction and diagnosis.correction.critical)

    def tidy(text: str, limit: int = 900) -> str:
        return one_line(text, limit)

    return Lesson(
        id=key,
        applies_when=tidy(masker.mask(diagnosis.applies_when) or _applies_when(critical, call, request)),
        mistake=tidy(critical.summary),
        advice=tidy(_advice(run, critical, call, request)),
        evidence=_evidence(run, critical),
        tool=tidy(call.name, 100) if call else "",
        requests=[tidy(text, 400) for text in dict.fromkeys((request, opening_of(run.task))) if text],
        runs=[run.id],
        proven=int(proven),
        status="supported" if proven else "unproven",
    )


def generalise(snippet: Lesson, run: Run, step: int) -> Lesson:
    """The snippet with placeholders for the run's ids and dates. The evidence stays word for word."""
    general = Generaliser(run, step)
    return snippet.model_copy(
        update={
            "applies_when": general(snippet.applies_when),
            "mistake": general(snippet.mistake),
            "advice": general(snippet.advice),
            "requests": [general(request) for request in snippet.requests],
        }
    )


def _applies_when(critical: Candidate, call: Call | None, request: str) -> str:
    if call:
        files = files_changed(call)
        action = f"change {in_quotes(files[0], 100)}" if files else f"call {in_quotes(call.name, 100)}"
    elif critical.commitment and critical.commitment.field.startswith("state."):
        action = "update your state"
    else:
        return f"The request is like {in_quotes(request, 160)}" if request else "You are about to answer."
    asked = f", and the request is like {in_quotes(request, 160)}" if request else "."
    return f"You are about to {action}{asked}"


def _advice(run: Run, critical: Candidate, call: Call | None, request: str) -> str:
    """The diagnosis's own advice, then what the run adds to it."""
    parts = [critical.advice] if critical.advice else []
    if call and (critical.reference is None or critical.reference.field != "instructions"):
        parts += filter(None, _about_call(run, critical, call, request))
    if not parts:
        against = critical.reference.text if critical.reference else request
        subject = f"the arguments of {in_quotes(call.name, 100)}" if call else "each claim in your answer"
        parts.append(f"Check {subject} against {in_quotes(against, 200) if against else 'the tool results'}")
    return " ".join(parts)


def _about_call(run: Run, critical: Candidate, call: Call, request: str) -> Iterator[str]:
    """For a refused call, what mended it; for an unproven change, the rule that it may have broken."""
    reference, rule = critical.reference, ""
    is_error = reference and call.error and reference.text in (call.result or "")
    if reference and is_error and one_line(reference.text)[:_ECHO] in critical.summary:
        if mended := arguments_mended(run, critical.step, call):
            yield f"It went through with a different {' and '.join(in_quotes(key, 40) for key in mended)}."
        rule = rule_for(run, call.name, request, about=reference.text)
    elif critical.basis == "suspect" and effect_of(call) != "read" and not files_changed(call):
        rule = rule_for(run, call.name, f"{request} {call.arguments[:600]}")
    if rule:
        yield f"The instructions say: {in_quotes(rule, 360)}"


def _evidence(run: Run, critical: Candidate) -> list[Evidence]:
    return [
        Evidence(run=run.id, step=quote.step, role=role, text=quote.text)
        for role, quote in (("commitment", critical.commitment), ("reference", critical.reference))
        if quote and quote.text
    ]
