"""The ``direct`` profile: the whole run in one question, which asks only for the step."""

from trajdebug.diagnosis.judge import stand_ins
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.evidence import prove
from trajdebug.diagnosis.judge.questions import ask_one
from trajdebug.diagnosis.judge.replies import ProvenVerdict
from trajdebug.diagnosis.judge.verdict import conclude, ranks_only, to_instances
from trajdebug.diagnosis.records import Diagnosis


def judge_directly(case: Case) -> Diagnosis:
    if case.run.outcome == "passed":
        case.warnings.append("The run passed, so the model was not asked for a critical step.")
        return conclude(case, [], None)
    digest = case.transcript.digest(case.room_left("direct"))
    case.disclose(digest)
    question = case.question(
        "direct",
        ProvenVerdict,
        check=ranks_only(range(1, len(case.run.steps) + 1)),
        stand_in=lambda: stand_ins.verdict(1),
        log=digest.text,
    )
    verdict = ask_one(case.asker, question)
    findings = prove(case, [verdict.evidence] if verdict.evidence else [])
    return conclude(case, to_instances(case, findings, verdict), verdict)
