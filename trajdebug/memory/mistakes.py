"""Finds the mistakes in a diagnosis, and decides when two are the same. Lessons and patterns share this."""

import hashlib
import re
from typing import NamedTuple

from trajdebug.analysis.effects import effect_of
from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.findings import PROOF
from trajdebug.diagnosis.records import Candidate, Diagnosis, Trigger
from trajdebug.ingest import Call, Run
from trajdebug.memory.generalising import QUOTED, shape_of

NAME = re.compile(r"`[^`\n]+`")


class Mistake(NamedTuple):
    step: int
    grounded: bool
    cause: str
    advice: str
    summary: str
    """In the run's own terms. It may give away what a checker expected."""
    commitment: Quote | None
    reference: Quote | None
    detector: str = ""

    @classmethod
    def of(cls, trigger: Trigger) -> "Mistake":
        words = (trigger.cause, trigger.advice, trigger.explanation)
        quotes = (trigger.commitment, trigger.reference)
        return cls(trigger.step, trigger.strength >= PROOF, *words, *quotes, trigger.detector)

    def key(self, run: Run) -> str:
        """The id of its lesson. Nothing that a person types is part of it."""
        if self.cause:
            # A name that the advice does not depend on splits no cause, and a rule that it quotes does.
            cause = NAME.sub(lambda name: name[0] if name[0] in self.advice else "", self.cause)
            rules = (shape_of(words) for words in QUOTED.findall(self.advice) if words.startswith("“"))
            return digest(" ".join(cause.casefold().split()), *rules)
        if self.detector and self.reference:
            call = self.call(run)
            return digest(self.detector, call.name if call else "", shape_of(self.reference.text))
        return digest(run.id, str(self.step))

    def call(self, run: Run) -> Call | None:
        return call_concerned(run, self.step, self.commitment.field if self.commitment else "")


def mistakes_of(diagnosis: Diagnosis) -> list[Mistake]:
    """The critical step's mistake, then the others that the failure was traced to."""
    top = diagnosis.critical
    if top is None:
        return []
    failure = diagnosis.failure
    blameless = diagnosis.outcome == "passed" or (failure is not None and failure.kind == "infrastructure")
    trigger = trigger_of(diagnosis, top)
    grounded = top.grounds != "position" and not blameless
    quotes, detector = (top.commitment, top.reference), trigger.detector if trigger else ""
    first = Mistake(top.step, grounded, top.cause, top.advice, top.summary, *quotes, detector)
    standing = (each for instance in diagnosis.instances if instance.survives for each in instance.triggers)
    # At the critical step, a model or a person may have put the same mistake in other words.
    others = (Mistake.of(each) for each in standing if each.is_traced and each.step != top.step)
    # After a wrong turn, calls that the checker did not expect mostly just follow from it.
    others = (other for other in others if other.grounded and not other.detector.endswith(".extra_call"))
    return [first] if blameless else [first, *others]


def mistakes_survived(diagnosis: Diagnosis) -> list[Mistake]:
    """The mistakes that a run made and never put right, whether they are blamed or not."""
    standing = (instance for instance in diagnosis.instances if instance.state != "repaired")
    return [Mistake.of(trigger) for instance in standing for trigger in instance.triggers]


def trigger_of(diagnosis: Diagnosis, candidate: Candidate) -> Trigger | None:
    """The error behind a candidate."""
    instance = next((found for found in diagnosis.instances if found.id == candidate.instance), None)
    if instance is None:
        return None
    return max(
        instance.triggers, key=lambda each: (each.step == candidate.step, each.cause == candidate.cause)
    )


def call_concerned(run: Run, number: int, field: str = "") -> Call | None:
    """The call of a step that is quoted in ``field``, else the change that it made, else its last call."""
    if field.startswith("state.") or not number:
        return None  # a bad write to state has nothing to do with the call beside it
    calls = run.step(number).calls
    if field.startswith("calls.") and (index := int(field.split(".")[1])) < len(calls):
        return calls[index]
    return next((call for call in calls if effect_of(call) != "read"), calls[-1]) if calls else None


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]
