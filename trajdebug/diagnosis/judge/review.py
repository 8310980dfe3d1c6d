"""The ``default`` and ``single`` profiles: one question finds the errors and chooses the critical step.

Any further question has the last reply placed before the run as notes, and its reply replaces them. So each
reply is a whole answer, and a question stays the same size however many came before it.
"""

from collections.abc import Iterator, Sequence
from functools import partial

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.judge import stand_ins
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.evidence import prove
from trajdebug.diagnosis.judge.looking import follow_value, search
from trajdebug.diagnosis.judge.pooling import pooled
from trajdebug.diagnosis.judge.questions import Question, UnusableReplyError, ask_one
from trajdebug.diagnosis.judge.replies import MOST_ERRORS, MOST_LOOKS, Errors, Inquiry, Review
from trajdebug.diagnosis.judge.transcript import Digest, quoted_line, shorten, within
from trajdebug.diagnosis.judge.verdict import conclude, ranks_only, to_instances
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.text import count

MOST_ROUNDS = 3
SURE = 0.6
"""From this confidence on, an answer is not read again."""
_MOST_HINTS = 12


def judge_by_review(case: Case, passes: int, *, investigate: bool) -> Diagnosis:
    if case.run.outcome == "passed":
        return _errors_only(case)
    question, digest = review_question(case, may_look=investigate)
    review, rounds = ask_one(case.asker, question), 1
    try:
        while isinstance(review, Inquiry) and (review.open or review.search or review.follow):
            question = _closer_look(case, review, rounds + 1)
            review, rounds = ask_one(case.asker, question), rounds + 1
        for reading in range(1, passes):
            if review.ranking[0].probability < SURE:
                review = ask_one(case.asker, review_question(case, rounds + reading, review)[0])
    except UnusableReplyError as error:
        case.warnings.append(f"A further question failed, so the answer before it stands: {error}")
    case.disclose(digest, ", then read those that it asked for" if rounds > 1 else "")
    return conclude_review(case, review, pool=True)


def conclude_review(case: Case, review: Review, *, pool: bool = False) -> Diagnosis:
    findings = prove(case, review.errors)
    review = pooled(case, review, findings) if pool else review
    judged = {choice.step for choice in review.ranking} | case.survivors["triggers"]
    return conclude(case, to_instances(case, [*findings, *_repaired(case, judged)], review), review)


def review_question(
    case: Case,
    number: int = 1,
    earlier: Review | None = None,
    *,
    may_look: bool = False,
    steps: Sequence[int] | None = None,
    found: str = "",
) -> tuple[Question[Review], Digest]:
    """The question, and how much of the run it holds. ``steps`` and ``found`` answer an inquiry."""
    values = _values(case) | {"notes": _notes(case, earlier), "found": found, "closer": steps is not None}
    focus = _leads(case) if earlier is None else case.real_steps(choice.step for choice in earlier.ranking)
    digest = case.transcript.digest(case.room_left("review", **values), focus, steps)
    if digest.shortened or digest.omitted:
        values |= {"folded": True, "may_look": may_look}
        digest = case.transcript.digest(case.room_left("review", **values), focus, steps)
    question = case.question(
        f"review-{number}",
        Inquiry if values["may_look"] else Review,
        check=ranks_only(range(1, len(case.run.steps) + 1)),
        stand_in=partial(stand_ins.inquiry if values["may_look"] else stand_ins.review, case.run),
        log=digest.text,
        **values,
    )
    return question, digest


def _errors_only(case: Case) -> Diagnosis:
    values = _values(case) | {"passing": ""}
    digest = case.transcript.digest(case.room_left("review", **values), _leads(case))
    case.disclose(digest)
    errors = Errors(errors=stand_ins.review(case.run).errors)
    question = case.question("review", Errors, stand_in=lambda: errors, check=None, log=digest.text, **values)
    findings = prove(case, ask_one(case.asker, question).errors)
    findings += _repaired(case, case.survivors["triggers"])
    return conclude(case, to_instances(case, findings, None), None)


def _closer_look(case: Case, inquiry: Inquiry, number: int) -> Question[Review]:
    """The steps that were asked for, the suspects, and the results of the searches."""
    last = len(case.run.steps)
    spans = (range(max(1, span.first), min(last, span.last) + 1) for span in inquiry.open[:MOST_LOOKS])
    steps = [*(choice.step for choice in inquiry.ranking), *(step for span in spans for step in span)]
    results = {f"Search for {quoted_line(w)}": list(search(case.run, w)) for w in inquiry.search[:MOST_LOOKS]}
    for value in inquiry.follow[:MOST_LOOKS]:
        results[f"The path of {quoted_line(value)}"] = follow_value(case.context, value)
    found = (within(2 * case.aside // len(results), _listed(*result)) for result in results.items())
    return review_question(
        case,
        number,
        inquiry,
        may_look=number < MOST_ROUNDS,
        steps=sorted(case.real_steps(steps)),
        found="\n".join(found),
    )[0]


def _listed(title: str, quotes: list[Quote]) -> Iterator[str]:
    steps = list(dict.fromkeys(str(quote.step) for quote in quotes))
    numbers = ", ".join(steps if len(steps) <= 30 else [*steps[:15], "…", *steps[-15:]])
    yield f"{title}: {count(len(steps), 'step')} ({numbers or 'none'})"
    # From both ends, since there may be room for only a few.
    for index in sorted(range(len(quotes)), key=lambda index: min(index, len(quotes) - 1 - index)):
        yield f"- step {quotes[index].step}: {quoted_line(quotes[index].text)}"


def _values(case: Case) -> dict[str, object]:
    unset = dict.fromkeys(("notes", "found", "closer", "folded", "may_look"), "")
    return {"hints": _hints(case), "passing": case.passing_run(), "most_errors": MOST_ERRORS, **unset}


def _notes(case: Case, earlier: Review | None) -> str:
    if earlier is None:
        return ""
    kept = {"needed", "ending", "errors", "reasoning", "ranking"}
    notes = earlier.model_dump_json(include=kept, exclude_none=True).replace("</", "<\\/")
    return shorten(notes, 2 * case.aside)


def _hints(case: Case) -> str:
    """The rules' strongest findings. Their ranking is withheld, so as not to anchor."""
    instances = sorted(case.rules.instances, key=lambda i: (not i.survives, -i.triggers[0].strength))
    lines = [
        f"- step {instance.origin}: {quoted_line(instance.triggers[0].explanation)}"
        + (f" (seems put right at step {instance.resolution.step})" if instance.resolution else "")
        for instance in instances[:_MOST_HINTS]
    ]
    return within(case.aside // 2, dict.fromkeys(lines)) or "(nothing)"


def _leads(case: Case) -> list[int]:
    """The steps to fold least when the run is too long."""
    origins = (instance.origin for instance in case.rules.instances if instance.survives)
    steps = [*(candidate.step for candidate in case.rules.ranking), len(case.run.steps), *origins]
    return case.real_steps(steps)[:_MOST_HINTS]


def _repaired(case: Case, judged: set[int]) -> list[Finding]:
    """The harmless errors that the rules proved: the model is told not to spend its reply on them."""
    return [
        Finding(trigger=trigger, object=instance.object, resolution=instance.resolution)
        for instance in case.rules.instances
        if instance.state == "repaired" and judged.isdisjoint(trigger.step for trigger in instance.triggers)
        for trigger in instance.triggers
    ]
