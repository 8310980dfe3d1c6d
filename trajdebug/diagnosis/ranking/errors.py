"""The signals that come from error instances."""

from collections import defaultdict
from math import log

from trajdebug.diagnosis.findings import CERTAIN, CLEAR
from trajdebug.diagnosis.ranking.signals import FAMILIES, Signals
from trajdebug.diagnosis.records import Instance, Trigger


def leading_trigger(instance: Instance) -> Trigger:
    """The trigger to blame: the first, or after a failed call the agent's own fault, like a retry."""
    first = instance.triggers[0]
    retry = next((trigger for trigger in instance.triggers if trigger.detector == "loops.retry"), None)
    if retry and first.detector.startswith("calls."):
        return retry
    if first.kind == "environment":
        return next((trigger for trigger in instance.triggers if trigger.kind != "environment"), first)
    return first


def error_signals(instances: list[Instance]) -> dict[int, Signals]:
    signals: dict[int, Signals] = defaultdict(dict)
    surviving = {instance.id for instance in instances if instance.survives}
    starts: dict[int, Trigger] = {}
    for instance in instances:
        lead = leading_trigger(instance)
        if not instance.survives:
            signals[lead.step][instance.state] = 1.0
            continue
        for trigger in instance.triggers:
            signals[trigger.step]["symptom"] = 1.0
        rival = starts.get(lead.step)
        if instance.downstream_of not in surviving and (rival is None or lead.strength > rival.strength):
            starts[lead.step] = lead
    strengths_before: list[float] = []
    for step, lead in sorted(starts.items()):
        rivals = sum(strength > lead.strength - 0.05 for strength in strengths_before[-20:])
        signals[step] = {
            "evidence": lead.strength,
            "clear": float(lead.strength >= CLEAR),
            "certain": float(lead.strength >= CERTAIN),
            "preceded": log(1 + rivals) * (3 if lead.strength >= CERTAIN else 1),
        }
        if (family := lead.detector.partition(".")[0]) in FAMILIES:
            signals[step][f"family.{family}"] = lead.strength
        strengths_before.append(lead.strength)
    return signals
