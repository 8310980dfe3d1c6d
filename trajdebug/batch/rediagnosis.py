"""Diagnoses stored runs again when more is known: how one failed, or that another try passed."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from trajdebug.batch.cases import Cases
from trajdebug.batch.work import Case, Recipe, analyze
from trajdebug.config import Config, load_config
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Ending, Limits, LogError, Run, said_failure
from trajdebug.store import Store
from trajdebug.store.endings import Told
from trajdebug.store.intake import Intake, open_intake


def with_failure(run: Run, *, expected: str = "", failure: str = "") -> Run:
    """A copy of the run, with the same id, that knows how it failed.

    ``expected`` is the right answer. ``failure`` is a test report of any kind, or plain words.
    """
    copy = run.model_copy()
    if said := _said(expected, failure):
        said.over(Ending.of(run)).put_on(copy)
    return copy


def set_failure(
    run_id: str, *, store: Store, expected: str = "", failure: str = "", config: Config | None = None
) -> Diagnosis:
    """Store how a run failed, in place of what was said before, and diagnose it again.

    The arguments are those of ``with_failure``. With neither, what was said is taken back.
    """
    run, said = store.run(run_id), _said(expected, failure)
    recipe = Recipe(config=config or load_config(), limits=Limits())
    with open_intake(store, recipe.digest) as intake:
        told = intake.told(run_id) or Told(found=Ending.of(run))
        if told.said and told.said.task_id:
            said = (said or Ending()).over(Ending(task_id=told.said.task_id))
        told.said = said
        _store(intake, recipe, Cases(intake).told(run, told))
    return store.diagnosis(run_id)


def pair_stored(
    intake: Intake, recipe: Recipe, task_ids: Iterable[str], done: Collection[str]
) -> list[LogError]:
    """Hand these tasks' passing runs to the stored runs that were diagnosed without them."""
    cases, errors = Cases(intake), []
    for task_id in task_ids:
        for run in intake.tries(task_id, passed=False):
            case = None if run.id in done else cases.told(run, intake.told(run.id))
            if case and case.passing and not intake.knew(run.id, case.digest):
                try:
                    _store(intake, replace(recipe, against=()), case)
                except LogError as error:
                    errors.append(error)
    return errors


def _said(expected: str, failure: str) -> Ending | None:
    found = said_failure(expected, failure)
    return Ending(outcome="failed", failure=found) if found else None


def _store(intake: Intake, recipe: Recipe, case: Case) -> None:
    result = analyze(recipe, case)
    if isinstance(result, LogError):
        raise result
    with intake.writing():
        if result.rows and intake.holds(result.run):  # it may have been deleted meanwhile
            intake.add_run(result.rows)
