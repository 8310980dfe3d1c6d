"""The ``direct`` profile: the whole run in one question."""

from trajdebug.diagnosis.judge import stand_ins
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.evidence import prove, to_instances
from trajdebug.diagnosis.judge.questions import ask_one
from trajdebug.diagnosis.judge.replies import ProvenVerdict
from trajdebug.diagnosis.judge.verdict import conclude, ranks_only
from trajdebug.diagnosis.records import Diagnosis


def judge_directly(case: Case) -> Diagnosis:
    if case.run.outcome == "passed":
        case.warnings.append("The run passed, so the model was not asked for a critical step.")
        return conclude(case, [], None)
    digest = case.transcript.digest(case.room_left("direct"))
    case.disclose(digest, "the model")
    question = case.question(
        "direct",
        ProvenVerdict,
        check=ranks_only(range(1, len(case.run.steps) + 1)),
        stand_in=lambda: stand_ins.verdict(1),
        log=digest.text,
    )
    verdict = ask_one(case.asker, question)
    proof = prove(case, verdict.evidence) if verdict.evidence else None
    return conclude(case, to_instances([[proof]] if proof else []), verdict)
