"""Words what one run gives to the lessons, so that it fits other tasks and gives no answer away."""

import re

from trajdebug.analysis.episodes import is_session
from trajdebug.analysis.masking import Masker
from trajdebug.analysis.quotes import code_span
from trajdebug.analysis.terms import terms_of
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Call, Run
from trajdebug.memory.generalising import QUOTED, Generaliser
from trajdebug.memory.mistakes import NAME, Mistake, digest, mistakes_of, mistakes_survived
from trajdebug.memory.records import Evidence, Lesson, Part
from trajdebug.memory.repeats import corrections_in
from trajdebug.memory.situation import opening_of, request_before
from trajdebug.text import one_line

# When a lesson applies, for the detectors whose mistake is not in the call that they quote.
_MOMENTS = {
    ("failure.edit", "coding."): "You have changed code or files, and are about to finish.",
    ("failure.never_made",): "The task asks for a file or another result to be left behind.",
    ("failure.garbled", "garbled."): "You write a command, a path or a file's text in a tool call.",
    ("failure.answer", "failure.statement"): "You are about to state an answer.",
    ("failure.missing_call", "passing.missing_call"): "You are about to decline, hand over or finish.",
    ("state.",): "You are about to update your state.",
}
_CHECKED_IN_EVERY_RUN = ("wrong_argument", "extra_call", "missing_call", "garbled")
_OBJECTIONS = [f"failure.{kind}" for kind in ("named", "corrected", "interrupted", "rejected", "reverted")]
_OPENING_WORDS = 3
_CLIPPED = 30
"""A tool's name that is longer than this may have been cut short in a sentence."""


def parts_of(run: Run, diagnosis: Diagnosis) -> list[Part]:
    """One part for each lesson that a run bears on, that of its critical step first."""
    parts: dict[str, Part] = {}
    said = list(corrections_in(run, diagnosis))
    leading = [part for part in said if part.leads]
    if mistakes := _mistakes(run, diagnosis, is_worded=bool(leading)):
        masker = Masker(run, diagnosis, emails=True)
        for mistake in mistakes:
            if (key := mistake.key(run)) not in parts:
                kind = mistake.detector.removeprefix("failure.")
                parts[key] = Part(
                    key=key,
                    role="grounds" if mistake.grounded else "draft",
                    run=run.id,
                    step=mistake.step,
                    lesson=_lesson(run, diagnosis, mistake, masker),
                    needs_failure=kind != mistake.detector and kind not in _CHECKED_IN_EVERY_RUN,
                )
    for key in (mistake.key(run) for mistake in mistakes_survived(diagnosis)):
        parts.setdefault(
            key, Part(key=key, role="passed" if diagnosis.outcome == "passed" else "seen", run=run.id)
        )
    if run.project and is_session(run):
        for part in parts.values():
            part.key = digest(run.project, part.key)
            if part.lesson:
                part.lesson.id, part.lesson.project = part.key, run.project
    return [*leading, *parts.values(), *(part for part in said if not part.leads)]


def _mistakes(run: Run, diagnosis: Diagnosis, *, is_worded: bool) -> list[Mistake]:
    """What the user objects to in a session is a lesson once it recurs, and in their own words."""
    if not is_session(run):
        return mistakes_of(diagnosis)
    return [
        mistake._replace(grounded=False) if mistake.detector in _OBJECTIONS else mistake
        for place, mistake in enumerate(mistakes_of(diagnosis))
        if mistake.detector not in _OBJECTIONS or not (place or is_worded)
    ]


def make_snippet(run: Run, diagnosis: Diagnosis) -> Lesson | None:
    """The lesson of one run's critical step, with its words as they stand. None when no step is blamed."""
    snippet = parts_of(run, diagnosis)[0].lesson if diagnosis.critical else None
    if snippet:
        quotes = snippet.evidence[: 1 + snippet.proven]
        snippet.example = " [against] ".join(one_line(quote.text, 290) for quote in quotes)
    return snippet


def _lesson(run: Run, diagnosis: Diagnosis, mistake: Mistake, masker: Masker) -> Lesson:
    general, call = Generaliser(run, mistake.step), mistake.call(run)
    is_critical = diagnosis.critical is not None and mistake.step == diagnosis.critical.step
    tool = _tool(mistake, call)
    request = request_before(run, mistake.step, terms_of(tool or mistake.cause))
    requests = (one_line(general(masker.mask(text)), 400) for text in (request, opening_of(run.task)))
    quotes = {"commitment": mistake.commitment, "reference": mistake.reference}
    note = diagnosis.correction.note if is_critical and diagnosis.correction else ""

    def worded(text: str) -> str:
        return one_line(general(masker.mask(_set_off(text, run))), 600)

    return Lesson(
        id=mistake.key(run),
        applies_when=worded((diagnosis.applies_when if is_critical else "") or _when(mistake, tool)),
        advice=worded(mistake.advice or "Check this step against the request and the tool results."),
        mistake=masker.mask(note) if note and note == mistake.summary else worded(_why(mistake, diagnosis)),
        example=one_line(general.anonymous(masker.mask(_example(mistake, diagnosis, call))), 110),
        evidence=[
            Evidence.model_validate({"run": run.id, "step": quote.step, "role": role, "text": quote.text})
            for role, quote in masker.mask(quotes).items()
            if quote and quote.text and quote.field != "failure"
        ],
        tool=one_line(masker.mask(tool), 100),
        requests=["\n".join(dict.fromkeys(requests))],
        runs=[run.id],
        proven=int(mistake.grounded),
        score=0.5 if mistake.grounded else 0.333,
        status="supported" if mistake.grounded else "unproven",
    )


def _tool(mistake: Mistake, call: Call | None) -> str:
    """A call that is missing is named by the cause alone."""
    if mistake.detector.endswith(".missing_call") and (name := NAME.search(mistake.cause)):
        return name[0].strip("`")
    return call.name if call else ""


def _when(mistake: Mistake, tool: str) -> str:
    name = code_span(tool)
    moment = next((words for kinds, words in _MOMENTS.items() if mistake.detector.startswith(kinds)), "")
    return moment or (f"You are about to call {name}." if tool else "You are about to reply or decide.")


def _why(mistake: Mistake, diagnosis: Diagnosis) -> str:
    """Once a failure is known, the run's own summary may tell what the checker expected."""
    if mistake.cause:
        is_phrase = diagnosis.engine != "model" or any(
            each.cause == mistake.cause for instance in diagnosis.instances for each in instance.triggers
        )
        return f"The agent {mistake.cause}." if is_phrase else mistake.cause[0].upper() + mistake.cause[1:]
    may_tell = diagnosis.failure and (diagnosis.engine != "rules" or mistake.detector.startswith("failure."))
    return "The failure was traced to this step." if may_tell else mistake.summary


def _example(mistake: Mistake, diagnosis: Diagnosis, call: Call | None) -> str:
    """Only words in which the mistake can be seen. A traced error's quote often just marks its place."""
    commitment, reference = mistake.commitment, mistake.reference
    if commitment is None or (diagnosis.failure and diagnosis.failure.expected_answers):
        return ""
    if call and call.error and reference and reference.field.endswith(".result"):
        return reference.text
    leaves = list(argument_leaves(parse_json(call.arguments))) if call else []
    for name, value in leaves:
        if f"`{name}`" in mistake.cause and isinstance(value, int):
            return f"{name}={value}"
    if "garbled" in mistake.detector:
        text = next((value for _, value in leaves if isinstance(value, str) and value[:1] in ":>,"), "")
        opening = " ".join(text.split()[:_OPENING_WORDS])
        return opening if any(map(str.isalpha, opening)) else ""
    is_prose = commitment.field in ("text", "thought")
    return commitment.text if is_prose and not mistake.detector.startswith("failure.") else ""


def _set_off(text: str, run: Run) -> str:
    """Put the run's tool names into code spans. One that is a plain word cannot be told from ours."""
    names = {call.name for step in run.steps for call in step.calls}
    names |= {" ".join(name.split()) for name in names}
    bare = [name for name in names if name.strip() and not name.isalpha() and name[:_CLIPPED] in text]
    if not bare:
        return text
    forms = [re.escape(name) for name in sorted(bare, key=len, reverse=True)]
    forms += [re.escape(name[:_CLIPPED]) + ".{0,200}?…" for name in sorted(bare) if len(name) > _CLIPPED]
    pattern = rf"({QUOTED.pattern})|(?<!\w)(?:{'|'.join(forms)})(?!\w)"
    return re.sub(pattern, lambda match: match[1] or code_span(match[0]), text)
