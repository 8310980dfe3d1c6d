"""Chooses how a run is put to the model."""

from trajdebug.diagnosis.judge import Profile
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.default import judge_in_two_passes
from trajdebug.diagnosis.judge.direct import judge_directly
from trajdebug.diagnosis.judge.paper import judge_as_published
from trajdebug.diagnosis.judge.verdict import conclude
from trajdebug.diagnosis.records import Diagnosis


def judge(case: Case, profile: Profile, passes: int = 1) -> Diagnosis:
    if not case.run.steps:
        case.warnings.append("The run has no steps, so the model was not asked.")
        return conclude(case, [], None)
    if profile == "direct":
        return judge_directly(case)
    return judge_as_published(case) if profile == "paper" else judge_in_two_passes(case, passes)
