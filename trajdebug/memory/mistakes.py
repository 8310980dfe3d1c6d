"""Decides when two diagnoses are of the same mistake. Lessons and patterns both group by this."""

import hashlib

from trajdebug.analysis.effects import effect_of, resources_of
from trajdebug.analysis.shell import command_of
from trajdebug.diagnosis.records import Candidate, Diagnosis, Trigger
from trajdebug.ingest import Call, Run
from trajdebug.memory.generalising import QUOTED, shape_of

_LOOKAHEAD = 3
"""A decision put in words is usually carried out within this many steps."""


def mistake_key(run: Run, diagnosis: Diagnosis) -> str | None:
    """The id of the lesson that a diagnosis supports, or None when it blames no step."""
    critical = diagnosis.critical
    if critical is None:
        return None
    if diagnosis.correction and diagnosis.correction.critical and diagnosis.correction.note:
        return _digest("note", shape_of(diagnosis.correction.note))
    if trigger := trigger_of(diagnosis, critical):
        return _trigger_key(run, trigger)
    call = call_concerned(run, critical.step, critical.commitment.field if critical.commitment else "")
    if call and effect_of(call) != "read":
        return _change_key(call)
    if any(signal.name == "refuses" for signal in critical.signals):
        return _digest("refusal", call.name if call else "")
    # With nothing proved and nothing changed, only the same words at the same task are the same mistake.
    return _digest("suspect", shape_of(critical.summary), shape_of(run.task[:2000]) or run.id)


def keys_survived(run: Run, diagnosis: Diagnosis) -> set[str]:
    """The mistakes that a passing run made, never put right, and passed in spite of."""
    standing = [instance for instance in diagnosis.instances if instance.state in ("active", "dormant")]
    keys = {_trigger_key(run, trigger) for instance in standing for trigger in instance.triggers}
    calls = (call for step in run.steps for call in step.calls)
    return keys | {_change_key(call) for call in calls if not call.error and effect_of(call) != "read"}


def trigger_of(diagnosis: Diagnosis, candidate: Candidate) -> Trigger | None:
    """The proved conflict behind a candidate."""
    instance = next((found for found in diagnosis.instances if found.id == candidate.instance), None)
    if instance is None or candidate.basis != "evidence":
        return None
    return next((found for found in instance.triggers if found.step == candidate.step), instance.triggers[0])


def call_concerned(run: Run, number: int, field: str = "") -> Call | None:
    """The call that a step made (the one quoted in ``field``), else the change that it led to."""
    if field.startswith("state."):
        return None  # a bad write to state has nothing to do with the call beside it
    calls = run.step(number).calls
    if field.startswith("calls.") and (index := int(field.split(".")[1])) < len(calls):
        return calls[index]
    if calls:
        return next((call for call in calls if effect_of(call) != "read"), calls[-1])
    following = (call for step in run.steps[number : number + _LOOKAHEAD] for call in step.calls)
    return next((call for call in following if effect_of(call) != "read"), None)


def files_changed(call: Call) -> list[str]:
    """Files outlive a run, so unlike record ids they stay in its lesson."""
    if effect_of(call) == "read":
        return []
    return [name for name in resources_of(call) if command_of(call) is not None or "." in name or "/" in name]


def _trigger_key(run: Run, trigger: Trigger) -> str:
    """The sort of mistake, the tool or file, and the rule or error where there is one."""
    call = call_concerned(run, trigger.step, trigger.commitment.field) if trigger.step else None
    reference = trigger.reference
    cited = (words[1:-1].strip("…") for words in QUOTED.findall(trigger.explanation) if " " in words)
    is_rule = reference.step == 0 and any(words in " ".join(reference.text.split()) for words in cited)
    is_error = call is not None and call.error and reference.text in (call.result or "")
    # Our own detectors are named family.kind. A bare name, as a model's, says nothing of the sort.
    violated = reference.text if is_rule or is_error or "." not in trigger.detector else ""
    subject = [call.name, *files_changed(call)[:1]] if call else []
    return _digest(trigger.detector or trigger.kind, *subject, shape_of(violated))


def _change_key(call: Call) -> str:
    return _digest("change", call.name, *files_changed(call)[:1])


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:12]
