"""What the viewer's scripts are given of a run and its diagnosis."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from trajdebug.analysis.graph import DependencyGraph
from trajdebug.analysis.quotes import Quote, quote_span
from trajdebug.config import load_config
from trajdebug.diagnosis import wording
from trajdebug.diagnosis.accuracy import measured_accuracy
from trajdebug.diagnosis.edits import notes_of
from trajdebug.diagnosis.records import STATE_MEANINGS, Candidate, Diagnosis, Episode
from trajdebug.ingest import Detail, Failure, Run, Step, step_view

Data = dict[str, Any]

_RUN_FIELDS = {"id", "format", "task", "instructions", "outcome", "model"}
_UNSHOWN: Data = {"state": {"edits", "recorded"}, "calls": {"__all__": {"id", "result_message"}}}
_LINKS_A_STEP = 40
# About what a model can read. Looking for values in more takes a second for every ten megabytes.
_LONGEST_READ = 1_000_000


def run_data(run: Run) -> Data:
    return {**run.model_dump(include=_RUN_FIELDS), "steps": [_step_data(step) for step in run.steps]}


def diagnosis_data(diagnosis: Diagnosis) -> Data:
    """The diagnosis with the words that go with it, so that the scripts decide nothing themselves."""
    worded = {
        **diagnosis.model_dump(exclude={"file", "failure", "ranking", "episodes"}),
        "episodes": [_episode_data(episode) for episode in diagnosis.episodes],
        "episodes_headline": wording.episodes_headline(diagnosis),
        "failure": diagnosis.failure and _failure_data(diagnosis.failure),
        "ranking": [_candidate_data(candidate) for candidate in diagnosis.ranking],
        "has_finding": wording.finding(diagnosis) is not None,
        "no_finding": wording.no_finding(diagnosis),
        "worth_reading": [_candidate_data(candidate) for candidate in wording.worth_reading(diagnosis)],
        "ways_forward": list(wording.ways_forward(diagnosis).items()),
        "notes": notes_of(diagnosis.correction) if diagnosis.correction else {},
    }
    return {"diagnosis": worded, "meanings": STATE_MEANINGS, "accuracy": measured_accuracy(diagnosis)}


def failure_quotes(failure: Failure) -> Iterator[tuple[str, Quote]]:
    """The opening of what each source says, as a quote of the failure."""
    text, start = failure.text, 0
    for source, pieces in groupby(failure.evidence, key=lambda evidence: evidence.source):
        end = start + sum(len(evidence.text) + 1 for evidence in pieces) - 1
        if text[start:end].strip():
            yield source, quote_span(0, "failure", text, start, end)
        start = end + 1


def view_data(run: Run, detail: Detail) -> list[Data | None]:
    """Each step in less detail; None where that is the whole step."""
    views = (step_view(step, detail) for step in run.steps)
    pairs = zip(views, run.steps, strict=True)
    return [None if list(view.fields()) == list(step.fields()) else _step_data(view) for view, step in pairs]


def dependency_data(run: Run) -> dict[int, list[tuple[int, str, str]]]:
    """What each step rests on, latest first, as (source step, kind, via)."""
    graph = DependencyGraph(run.model_copy(update={"steps": list(map(_as_read, run.steps))}), load_config())
    links = {
        step.step: sorted(graph.dependencies(step.step), key=lambda edge: (-edge.source, -len(edge.via)))
        for step in run.steps
    }
    return {
        step: [(edge.source, edge.kind, edge.via) for edge in edges[:_LINKS_A_STEP]]
        for step, edges in links.items()
        if edges
    }


def _as_read(step: Step) -> Step:
    """The step with only the two ends of a huge output."""

    def ends(text: str | None) -> str | None:
        half = _LONGEST_READ // 2
        return f"{text[:half]}\n{text[-half:]}" if text and len(text) > _LONGEST_READ else text

    if all(len(text) <= _LONGEST_READ for _, text in step.fields()):
        return step
    calls = [call.model_copy(update={"result": ends(call.result)}) for call in step.calls]
    return step.model_copy(
        update={"calls": calls, "text": ends(step.text), "observation": ends(step.observation)}
    )


def _failure_data(failure: Failure) -> Data:
    return {
        "title": wording.FAILURE_TITLES[failure.kind],
        "summary": failure.summary,
        "text": failure.text,
        "evidence": [{"source": source, "quote": quote} for source, quote in failure_quotes(failure)],
    }


def _episode_data(episode: Episode) -> Data:
    return {**episode.model_dump(), "sign": episode.sign and wording.SIGNS[episode.sign]}


def _candidate_data(candidate: Candidate) -> Data:
    return {**candidate.model_dump(), "standing": wording.standing(candidate)}


def _step_data(step: Step) -> Data:
    return step.model_dump(mode="json", exclude_defaults=True, exclude=_UNSHOWN)
