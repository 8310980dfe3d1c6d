"""What mangled calls had to do with a failure."""

from trajdebug.analysis.calls import Attempt
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled, is_crippling, unrecovered
from trajdebug.diagnosis.backtrace.names import Complaint
from trajdebug.diagnosis.backtrace.wording import closing, traced
from trajdebug.diagnosis.detectors.garbled import ADVICE, CAUSE, extent
from trajdebug.diagnosis.findings import CLEAR, Finding


def breakdown(context: Context) -> Attempt | None:
    """The call from which on the agent could not work, because its calls kept arriving mangled."""
    stuck = [call for call in unrecovered(context) if not call.is_structured or call.effect != "read"]
    if len(stuck) < 2 or not is_crippling(context):
        return None
    return next((call for call in stuck if context.shared(garbled)[call].meant_to_act), stuck[0])


def in_view_of_garbling(context: Context, finding: Finding) -> Finding:
    """Add how many calls were mangled. After a breakdown that is the cause, whichever step is blamed."""
    trigger = finding.trigger
    trigger.explanation = f"{trigger.explanation} {extent(context)}".strip()
    if context.shared(breakdown):
        trigger.cause, trigger.advice, trigger.strength = CAUSE, ADVICE, max(trigger.strength, CLEAR)
    return finding


def lost_to_garbling(
    context: Context, complaint: Complaint, call: Attempt, link: str = "", aside: str = ""
) -> Finding:
    return traced(
        "garbled",
        call.quote(),
        complaint.quote,
        link,
        f"Step {call.step}{aside} {context.shared(garbled)[call].fault}.",
        complaint.sentence,
        closing(context, call.step),
        object="the work lost to mangled calls",
        cause=CAUSE,
        advice=ADVICE,
        strength=0.9,
    )
