"""What the viewer's scripts are given of a run and its diagnosis."""

from typing import Any

from trajdebug.analysis.graph import DependencyGraph
from trajdebug.config import load_config
from trajdebug.diagnosis.accuracy import measured_accuracy
from trajdebug.diagnosis.records import STATE_MEANINGS, Diagnosis
from trajdebug.ingest import Detail, Run, Step, step_view

Data = dict[str, Any]

_RUN_FIELDS = {"id", "format", "task", "instructions", "outcome", "model"}
_UNSHOWN: Data = {"state": {"edits", "recorded"}, "calls": {"__all__": {"id", "result_message"}}}
_LINKS_A_STEP = 40


def run_data(run: Run) -> Data:
    return {**run.model_dump(include=_RUN_FIELDS), "steps": [_step_data(step) for step in run.steps]}


def diagnosis_data(diagnosis: Diagnosis) -> Data:
    return {
        "diagnosis": diagnosis.model_dump(exclude={"file"}),
        "meanings": STATE_MEANINGS,
        "accuracy": measured_accuracy(),
    }


def view_data(run: Run, detail: Detail) -> list[Data | None]:
    """Each step in less detail; None where that is the whole step."""
    views = (step_view(step, detail) for step in run.steps)
    pairs = zip(views, run.steps, strict=True)
    return [None if list(view.fields()) == list(step.fields()) else _step_data(view) for view, step in pairs]


def dependency_data(run: Run) -> dict[int, list[tuple[int, str, str]]]:
    """What each step rests on, latest first, as (source step, kind, via)."""
    graph = DependencyGraph(run, load_config())
    links = {
        step.step: sorted(graph.dependencies(step.step), key=lambda edge: (-edge.source, -len(edge.via)))
        for step in run.steps
    }
    return {
        step: [(edge.source, edge.kind, edge.via) for edge in edges[:_LINKS_A_STEP]]
        for step, edges in links.items()
        if edges
    }


def _step_data(step: Step) -> Data:
    return step.model_dump(mode="json", exclude_defaults=True, exclude=_UNSHOWN)
