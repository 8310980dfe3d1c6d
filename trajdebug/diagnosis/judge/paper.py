"""The ``paper`` profile: TrajDebug as published (arXiv 2608.06346), a question for each step and instance."""

from functools import partial

from trajdebug.diagnosis.clustering import cluster
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.judge import stand_ins
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.evidence import checked, later_quote, prove, steps_of
from trajdebug.diagnosis.judge.questions import Question, ask_one
from trajdebug.diagnosis.judge.replies import Fate, Groups, Triggers, Verdict
from trajdebug.diagnosis.judge.transcript import gap, quoted_line, within
from trajdebug.diagnosis.judge.verdict import conclude, ranks_only
from trajdebug.diagnosis.lifecycle import follow
from trajdebug.diagnosis.records import Diagnosis, Instance, Trigger
from trajdebug.text import estimate_tokens

_RECENT_STEPS = 2


def judge_as_published(case: Case) -> Diagnosis:
    findings = _detect(case)
    instances = _follow(case, _cluster(case, findings))
    surviving = [instance for instance in instances if instance.survives]
    case.survivors["lifecycle"] = steps_of(surviving)
    case.survivors["candidates"] = {instance.origin for instance in surviving}
    if case.run.outcome == "passed":
        return conclude(case, instances, None)
    if not surviving:
        case.warnings.append(
            "No proven error reached the outcome, and this profile blames no other step. "
            "That does not mean the run passed; the default profile also weighs unproven steps."
        )
        return conclude(case, instances, None)
    return conclude(case, instances, _attribute(case, surviving))


def _detect(case: Case) -> list[Finding]:
    room = case.room_left("trigger", number=len(case.run.steps))
    asked = [
        (step.step, _trigger_question(case, step.step, part, index, room))
        for step in case.run.steps
        for index, part in enumerate(case.transcript.parts(step.step, room * 2 // 3), 1)
    ]
    replies = case.ask([question for _, question in asked], [f"step {number}" for number, _ in asked])
    conflicts = [
        conflict
        for (number, _), reply in zip(asked, replies, strict=True)
        for conflict in (reply.triggers if reply else [])
        if conflict.step == number
    ]
    return prove(case, conflicts)


def _trigger_question(case: Case, number: int, part: str, index: int, room: int) -> Question[Triggers]:
    """The step in high detail, the two before it in medium, and the rest of its past in low."""
    lines = [part]
    room -= estimate_tokens(part + gap(number, number + 1))
    for earlier in range(number - 1, 0, -1):
        view = case.transcript.step(earlier, "medium" if number - earlier <= _RECENT_STEPS else "low")
        room -= estimate_tokens(view) + 1
        if room < 0:
            lines.append(gap(1, earlier))
            case.warnings.append("Some steps were judged without their earliest history, which did not fit.")
            break
        lines.append(view)
    return case.question(
        f"trigger-{number}" + (f"-{index}" if index > 1 else ""),
        Triggers,
        stand_in=partial(stand_ins.triggers, case.run, number),
        number=number,
        log="\n".join(reversed(lines)),
    )


def _cluster(case: Case, findings: list[Finding]) -> list[list[Finding]]:
    """The model gives triggers that violate one object the same name; the others keep their own."""
    if len(findings) > 1:
        lines = [
            f"{n}. object {quoted_line(p.object)}; {_describe(p.trigger)}" for n, p in enumerate(findings, 1)
        ]
        listed = _fit(case, lines, case.room_left("cluster"), "clustering")
        question = case.question("cluster", Groups, stand_in=lambda: Groups(groups=[]), log="\n".join(listed))
        for group in ask_one(case.asker, question).groups:
            for number in group.triggers:
                if 1 <= number <= len(listed) and group.object.strip():
                    findings[number - 1].object = checked(case, group.object, 80)
    return cluster(findings)


def _follow(case: Case, groups: list[list[Finding]]) -> list[Instance]:
    questions = [_lifecycle_question(case, number, group) for number, group in enumerate(groups, 1)]
    fates = case.ask(questions, [f"what became of E{number}" for number in range(1, len(groups) + 1)])
    for group, fate in zip(groups, fates, strict=True):
        origin = group[0].trigger
        group[-1].resolution = later_quote(case, fate.resolution, origin.step) if fate else None
        # An error whose fate is unknown stays a candidate.
        group[0].mark = later_quote(case, fate.mark, origin.step) if fate else origin.commitment
    return follow(case.context, groups)


def _lifecycle_question(case: Case, number: int, group: list[Finding]) -> Question[Fate]:
    steps = [finding.trigger.step for finding in group]
    triggers = within(case.room // 6, (_describe(finding.trigger) for finding in group))
    values = {"object": quoted_line(group[0].object), "triggers": triggers}
    since = range(steps[0], len(case.run.steps) + 1)
    digest = case.transcript.digest(case.room_left("lifecycle", **values), [steps[0], steps[-1]], since)
    if digest.shortened or digest.omitted >= steps[0]:
        case.warnings.append(
            "Some errors were followed through excerpts of the run, which did not fit whole."
        )
    stand_in = partial(stand_ins.fate, case.run, steps[0])
    return case.question(
        f"lifecycle-{number}", Fate, stand_in=stand_in, check=None, log=digest.text, **values
    )


def _attribute(case: Case, surviving: list[Instance]) -> Verdict:
    lines = [f"- {i.state}; object {quoted_line(i.object)}; {_describe(i.triggers[0])}" for i in surviving]
    listed = _fit(case, lines, case.room_left("attribution"), "attribution")
    origins = [instance.origin for instance in surviving]
    question = case.question(
        "attribution",
        Verdict,
        check=ranks_only(origins),
        stand_in=lambda: stand_ins.verdict(origins[0]),
        log="\n".join(listed),
    )
    verdict = ask_one(case.asker, question)
    verdict.ranking = [choice for choice in verdict.ranking if choice.step in origins]
    return verdict


def _fit(case: Case, lines: list[str], room: int, stage: str) -> list[str]:
    listed = within(room, lines).splitlines()
    if len(listed) < len(lines):
        case.warnings.append(f"Only the first {len(listed)} of {len(lines)} errors fitted into {stage}.")
    return listed


def _describe(trigger: Trigger) -> str:
    return (
        f"step {trigger.step} ({trigger.kind}) {quoted_line(trigger.commitment.text)} against step "
        f"{trigger.reference.step} {quoted_line(trigger.reference.text)}: {quoted_line(trigger.explanation)}"
    )
