"""Stage three: was each error put right, and did it mark the outcome?"""

from collections.abc import Iterator

from trajdebug.analysis.calls import attempts_by_step
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import answer
from trajdebug.analysis.quotes import Quote, quote_value
from trajdebug.analysis.values import extract_values
from trajdebug.diagnosis.findings import CLEAR, Finding
from trajdebug.diagnosis.records import Instance, State

_COVER_UPS = ("completion.", "coding.tests_weakened")
"""What hides a failure is no cause of it, but is part of the outcome."""


def state_of(*, resolved: bool, marks_outcome: bool) -> State:
    if resolved:
        return "costly" if marks_outcome else "repaired"
    return "active" if marks_outcome else "dormant"


def follow(context: Context, groups: list[list[Finding]]) -> list[Instance]:
    """Follow each group of findings to the end of the run. Groups come in the order of their first steps."""
    instances: list[Instance] = []
    by_object: dict[str, Instance] = {}
    owners: dict[str, Instance] = {}
    for number, group in enumerate(groups, 1):
        first, last = group[0], group[-1].trigger.step
        # Only what follows the last trigger can have put the error right.
        resolution = next((f.resolution for f in group if f.trigger.step == last and f.resolution), None)
        instance = Instance(
            id=f"E{number}",
            object=first.object,
            state="dormant",
            triggers=[finding.trigger for finding in group],
            resolution=resolution,
        )
        _mark(instance, _mark_of(context, group, resolved=bool(resolution)))
        cause = by_object.get(first.caused_by or "") or _cause_of(context, instance, owners)
        if cause:
            instance.downstream_of = cause.id
            if instance.survives and not cause.survives and not cause.resolution:
                _mark(cause, first.trigger.commitment)
        instances.append(instance)
        by_object[first.object] = instance
        if not resolution:
            for value in _tainted(context, instance, group):
                owners.setdefault(value, instance)
    _acquit_bystanders(context, instances)
    return instances


def _acquit_bystanders(context: Context, instances: list[Instance]) -> None:
    """Once the failure plainly leads back to some steps, only errors that those rest on marked it."""
    traced = [t.step for each in instances for t in each.triggers if t.is_traced and t.strength >= CLEAR]
    if not traced:
        return
    culprits = {*traced, *context.graph.ancestors(*traced)}
    for instance in instances:
        on_the_path = any(trigger.is_traced or trigger.step in culprits for trigger in instance.triggers)
        if not on_the_path and not instance.triggers[0].detector.startswith(_COVER_UPS):
            _mark(instance, None)


def _mark(instance: Instance, mark: Quote | None) -> None:
    instance.mark = mark
    instance.state = state_of(resolved=bool(instance.resolution), marks_outcome=bool(mark))


def _mark_of(context: Context, group: list[Finding], *, resolved: bool) -> Quote | None:
    """A detector's own word for it, else the place where a wrong value is acted on or given as the answer."""
    if mark := next((finding.mark for finding in group if finding.mark), None):
        return mark
    by_step, final = context.shared(attempts_by_step), context.shared(answer)
    for finding in group:
        for value in finding.values:
            for step in context.graph.users.get(value, ()):
                for attempt in by_step.get(step, ()) if step >= finding.trigger.step else ():
                    lasts = attempt.effect == "irreversible" or not resolved
                    if attempt.changes and lasts and value in attempt.call.arguments:
                        return attempt.quote(value)
            if final and not resolved and value in final.values:
                return quote_value(context.run, final.quote.step, value) or final.quote
    return None


def _tainted(context: Context, instance: Instance, group: list[Finding]) -> Iterator[str]:
    """The wrong values of an error and, where it plainly was one, the records that it changed or created."""
    yield from (value for finding in group for value in finding.values)
    if instance.survives and instance.triggers[0].strength >= CLEAR:
        origins = context.graph.origins
        for attempt in context.shared(attempts_by_step).get(instance.origin, ()):
            if attempt.changes:
                yield from attempt.resources[:1] if attempt.effect == "irreversible" else ()
                created = extract_values(attempt.result[:2000])
                yield from (
                    value for value in created if value in origins and origins[value].step == attempt.step
                )


def _cause_of(context: Context, instance: Instance, owners: dict[str, Instance]) -> Instance | None:
    """The earlier, unresolved error that tainted a value in this one's quotes."""
    if not owners:
        return None
    trigger = instance.triggers[0]
    quoted = extract_values(trigger.commitment.text)
    if trigger.reference.step == trigger.step:
        quoted |= extract_values(trigger.reference.text)
    earlier = [
        owners[value] for value in sorted(quoted & owners.keys()) if owners[value].origin < trigger.step
    ]
    return min(earlier, key=lambda cause: cause.origin, default=None)
