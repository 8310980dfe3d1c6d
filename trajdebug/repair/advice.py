"""Has a language model word the advice for a retry. The quoted evidence around it stays the log's own."""

from typing import TYPE_CHECKING

from trajdebug.analysis.masking import Masker
from trajdebug.analysis.values import extract_values
from trajdebug.diagnosis.judge.questions import render
from trajdebug.diagnosis.records import Candidate, Diagnosis
from trajdebug.ingest import Record, Run, render_step
from trajdebug.repair.guidance import LONGEST_ADVICE
from trajdebug.repair.planning import blamed
from trajdebug.text import clip, fence

if TYPE_CHECKING:
    from trajdebug.llm import ModelJob

_LEAD_UP = 12


class Advice(Record):
    advice: str


def ask_for_advice(
    job: "ModelJob", run: Run, diagnosis: Diagnosis, step: int | None = None, *, reveal_expected: bool = False
) -> str:
    """Empty when no step is blamed. Raises ModelError if the model gives no usable advice."""
    if not (candidate := blamed(run, diagnosis, step, reveal_expected=reveal_expected)):
        return ""
    masker = Masker(run, candidate)
    candidate = masker.mask(candidate)
    log = _excerpt(masker.run, candidate)
    quotes = [quote.text for quote in (candidate.commitment, candidate.reference) if quote]
    finding = "\n".join([candidate.summary, *quotes])

    def check(reply: Advice) -> None:
        if not 0 < len(reply.advice.strip()) <= LONGEST_ADVICE:
            raise ValueError(f"the advice must have between 1 and {LONGEST_ADVICE} characters")
        # Ids mix letters and digits. A bare number may be one that the model worked out.
        ids = (value for value in extract_values(reply.advice) if value[0].isalpha() and value[-1].isdigit())
        if invented := sorted(value for value in ids if value not in log and value not in finding):
            raise ValueError(f"{invented[0]} is not in the log")

    proved = candidate.basis == "evidence"
    prompt = render("advice", step=candidate.step, log=fence(log), finding=fence(finding), proved=proved)
    return job.ask(prompt, Advice, run=run.id, check=check).advice.strip()


def _excerpt(run: Run, candidate: Candidate) -> str:
    close = {candidate.step, candidate.reference.step if candidate.reference else 0}
    around = {*range(candidate.step - _LEAD_UP, candidate.step), len(run.steps)}
    parts = [f"{name.title()}: {clip(text, 6000)}" for name, text in run.opening()]
    parts += [
        clip(render_step(step, "high" if step.step in close else "medium"), 4000)
        for step in run.steps
        if step.step in close | around
    ]
    return "\n\n".join(parts)
