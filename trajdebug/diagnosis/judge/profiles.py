"""Chooses how a run is put to the model."""

from trajdebug.diagnosis.judge import Profile
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.direct import judge_directly
from trajdebug.diagnosis.judge.paper import judge_as_published
from trajdebug.diagnosis.judge.review import judge_by_review
from trajdebug.diagnosis.judge.sessions import is_session, judge_session
from trajdebug.diagnosis.judge.verdict import conclude
from trajdebug.diagnosis.records import Diagnosis

_LEAST_ROOM_FOR_A_REVIEW = 4000


def judge(case: Case, profile: Profile, passes: int = 1) -> Diagnosis:
    if reason := nothing_to_ask(case):
        case.warnings.append(reason)
        return conclude(case, [], None)
    if is_session(case):
        return judge_session(case, at_once=profile == "single")
    if profile == "direct":
        return judge_directly(case)
    if profile == "paper":
        return judge_as_published(case)
    if case.room < _LEAST_ROOM_FOR_A_REVIEW:
        case.warnings.append("The context window is too small for a review, so only the step was asked for.")
        return judge_directly(case)
    return judge_by_review(case, passes, investigate=profile == "default")


def nothing_to_ask(case: Case) -> str:
    """Why no model is asked about this run, if so."""
    if not case.run.steps:
        return "The run has no steps, so no model is asked."
    if case.rules.failure and case.rules.failure.kind == "infrastructure":
        return "The checker or the machine broke, so no model is asked and no step is blamed."
    return ""
