"""Puts a repair together from a run and its diagnosis."""

from trajdebug.analysis.cost import context_cost
from trajdebug.analysis.graph import DependencyGraph
from trajdebug.analysis.quotes import quote_action
from trajdebug.config import Config
from trajdebug.diagnosis.records import Candidate, Diagnosis
from trajdebug.diagnosis.wording import no_finding
from trajdebug.ingest import Call, Run, TrajdebugError
from trajdebug.repair.guidance import write_guidance
from trajdebug.repair.records import Change, Repair, Savings, WayOut
from trajdebug.repair.resume import history, without_marks
from trajdebug.repair.task_graph import TaskGraph
from trajdebug.repair.tools import with_described_effects
from trajdebug.text import count, mask, one_line


def plan_repair(
    run: Run,
    diagnosis: Diagnosis,
    *,
    step: int | None = None,
    config: Config | None = None,
    advice: str = "",
    way_out: WayOut | None = None,
    reveal_expected: bool = False,
) -> Repair:
    """Say what to tell the agent, and what to keep, undo and redo.

    The repair starts at the critical step, unless ``step`` names another. ``advice`` replaces the
    diagnosis's own in the guidance. What a checker expected stays out of it, unless ``reveal_expected``.
    """
    candidate = blamed(run, diagnosis, step, reveal_expected=reveal_expected)
    tasks = TaskGraph(_through_episode(run, diagnosis, candidate), with_described_effects(run, config))
    redo, scope = tasks.redo(candidate.step) if candidate else ([], None)
    keep = sorted(tasks.needs.keys() - redo)
    repair = Repair(
        run=run.id,
        file=run.file,
        step=None,
        keep=keep,
        redo=redo,
        scope=scope,
        stages=tasks.stages(),
        edges=tasks.direct_edges(),
        saved=_savings(run, keep),
        way_out=way_out,
    )
    if candidate is None:
        repair.warnings.append("The run passed." if run.outcome == "passed" else no_finding(diagnosis))
        return repair
    candidate = candidate.model_copy(update={"advice": advice or candidate.advice})
    repair.step, repair.basis, repair.grounds = candidate.step, candidate.basis, candidate.grounds
    repair.changes = changes_in(tasks.graph, redo)[::-1]
    repair.undo = sorted({change.step for change in repair.changes if change.irreversible})
    done = changes_in(tasks.graph, [kept for kept in keep if kept > redo[0]])
    repair.guidance = write_guidance(run, candidate, undo=repair.changes, done=done, way_out=way_out)
    repair.resumes_at = min([redo[0], *tasks.nesting.ancestors(redo[0])])
    repair.resume = without_marks(history(run, repair.resumes_at, repair.guidance))
    return repair


def _through_episode(run: Run, diagnosis: Diagnosis, candidate: Candidate | None) -> Run:
    """A session's later requests are other work, which a repair must not ask to undo."""
    ends = (episode.last for episode in diagnosis.episodes if candidate and candidate.step <= episode.last)
    return run.model_copy(update={"steps": run.steps[: next(ends, len(run.steps))]})


def blamed(
    run: Run, diagnosis: Diagnosis, step: int | None, *, reveal_expected: bool = False
) -> Candidate | None:
    """The critical step, or one that the user chose, in words that an agent may be shown."""
    candidate = diagnosis.critical if step is None else _candidate_at(run, diagnosis, step)
    if candidate is None or reveal_expected or not _may_give_away(run, diagnosis, candidate):
        return candidate
    reference = candidate.reference
    # A model that knows the answer may quote the very words of the log that hold it.
    is_safe = reference and reference.field != "failure" and not (reference.step and diagnosis.model)
    summary = f"The agent {candidate.cause}." if candidate.cause else ""
    return candidate.model_copy(update={"summary": summary, "reference": reference if is_safe else None})


def withholds_failure(run: Run, diagnosis: Diagnosis, step: int | None) -> bool:
    """Whether the guidance would say more of a known failure if it could reveal what was expected."""
    if diagnosis.failure is None:
        return False
    return blamed(run, diagnosis, step) != blamed(run, diagnosis, step, reveal_expected=True)


def _may_give_away(run: Run, diagnosis: Diagnosis, candidate: Candidate) -> bool:
    """Whether whoever worded it may have known how the run failed, or what the passing runs did."""
    triggers = (trigger for instance in diagnosis.instances for trigger in instance.triggers)
    source = next((trigger for trigger in triggers if trigger.explanation == candidate.summary), None)
    if source and diagnosis.engine != "model" and not diagnosis.model:
        return source.is_traced
    return bool(run.failure or diagnosis.failure or candidate.cause)


def _candidate_at(run: Run, diagnosis: Diagnosis, step: int) -> Candidate:
    if not 1 <= step <= len(run.steps):
        raise TrajdebugError(
            f"{run.file or run.id}: no step {step}; the run has {count(len(run.steps), 'step')}"
        )
    if ranked := next((candidate for candidate in diagnosis.ranking if candidate.step == step), None):
        return ranked
    chosen = run.step(step)
    triggers = (trigger for instance in diagnosis.instances for trigger in instance.triggers)
    trigger = next((trigger for trigger in triggers if trigger.step == step), None)
    return Candidate(
        step=step,
        message=chosen.message,
        actor=chosen.actor,
        confidence=0,
        basis="evidence" if trigger else "suspect",
        grounds="conflict" if trigger else "position",
        summary=trigger.explanation if trigger else "",
        cause=trigger.cause if trigger else "",
        advice=trigger.advice if trigger else "",
        commitment=trigger.commitment if trigger else quote_action(chosen),
        reference=trigger.reference if trigger else None,
    )


def changes_in(graph: DependencyGraph, steps: list[int]) -> list[Change]:
    return [
        _change(step, call, irreversible=effect == "irreversible")
        for step in steps
        for call, effect in zip(graph.run.step(step).calls, graph.effects[step], strict=True)
        if effect != "read" and not call.error
    ]


def _change(step: int, call: Call, *, irreversible: bool) -> Change:
    """To undo a call, one needs more of its arguments than to recognise it."""
    action = one_line(mask(f"{call.name} {call.arguments}"), 300 if irreversible else 140)
    return Change(step=step, action=action, irreversible=irreversible)


def _savings(run: Run, keep: list[int]) -> Savings:
    cost, kept = context_cost(run), set(keep)
    return Savings(
        steps=len(keep),
        of_steps=len(run.steps),
        tokens=sum(prompt.tokens for prompt in cost.prompts if prompt.step in kept),
        of_tokens=cost.total,
        estimated=bool(cost.estimated),
    )
