"""Gives a run what its log does not hold: what was told of its end, and passing runs of its task."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain

from trajdebug.batch.work import Case, Result
from trajdebug.ingest import Ending, Results, Run, Twins
from trajdebug.store import Store
from trajdebug.store.endings import Told
from trajdebug.store.intake import Intake, open_intake
from trajdebug.store.rows import pack_run, unpack_run

_PASSING_RUNS = 3
_SHORT_ID = 8

TaskKey = tuple[str | None, int]


def task_key(run: Run) -> TaskKey:
    """An id such as "7" is used by many benchmarks, so then the words must agree too.

    In a conversation the user opens each try in other words, and only the instructions stay the same.
    """
    if len(run.task_id or "") >= _SHORT_ID:
        return run.task_id, 0
    is_conversation = run.instructions and any(step.role == "user" for step in run.steps)
    return run.task_id, hash(run.instructions if is_conversation else run.task)


class Cases:
    """``look_ahead`` reads the batch's runs once more. It is called only if a run wants passing ones."""

    def __init__(
        self,
        intake: Intake | None,
        results: Results | None = None,
        look_ahead: Callable[[], Iterable[Run]] = tuple,
    ) -> None:
        self.are_told = bool(results)
        self._intake = intake
        self._results = results
        self._look_ahead = look_ahead
        self._twins = Twins()
        self._paired: dict[TaskKey, list[bytes]] = {}

    def wanted_for(self, result: Result) -> bool:
        """Whether a run that was diagnosed from its log alone may have missed something."""
        return bool(
            result.diagnosis.task_id or self._kept(result.run) or (result.is_session and self._intake)
        )

    def of(self, run: Run, trial: str = "") -> Case:
        content_id = run.id
        if self._intake and not trial:
            run.id = self._intake.sessions.id_for(run)
        content_id = "" if run.id == content_id else content_id
        kept = self._kept(run.id)
        if trial and self._twins.tell_apart(run, trial, kept.trial if kept else ""):
            kept = self._kept(run.id)
        told = Told(trial=trial, found=Ending.of(run), said=kept.said if kept else None)
        if kept and kept.trial and not trial:
            told = kept
        told.found.put_on(run)
        if self._results and (said := self._results.about(run)):
            told.said = said.instead_of(told.said)
            if said.failure and said.outcome == "unknown" and told.ending.outcome == "passed":
                run.warnings.append("the run passed, so what was said of its failure was not used")
        return replace(self.told(run, told if trial or kept or told.said else None), content_id=content_id)

    def told(self, run: Run, told: Told | None) -> Case:
        if told:
            told.ending.put_on(run)
        return Case(run, told, self.passing(run))

    def passing(self, run: Run) -> tuple[Run, ...]:
        """The oldest are taken, so that later tries do not change a diagnosis again and again."""
        if not run.task_id or run.outcome == "passed":
            return ()
        key = task_key(run)
        if key not in self._paired:
            stored = self._intake.tries(run.task_id or "", passed=True) if self._intake else ()
            chosen: dict[str, bytes] = {}
            for other in chain(stored, map(unpack_run, self._ahead.get(key, ()))):
                if task_key(other) == key:
                    chosen.setdefault(other.id, pack_run(other))
                if len(chosen) == _PASSING_RUNS:
                    break
            self._paired[key] = list(chosen.values())
        return tuple(other for other in map(unpack_run, self._paired[key]) if other.id != run.id)

    def _kept(self, run_id: str) -> Told | None:
        return self._intake.told(run_id) if self._intake else None

    @cached_property
    def _ahead(self) -> dict[TaskKey, list[bytes]]:
        """The batch's passing runs, compressed, since a job has many tasks."""
        found: defaultdict[TaskKey, list[bytes]] = defaultdict(list)
        for run in self._look_ahead():
            if self._results and (said := self._results.about(run)):
                said.said_over(Ending.of(run)).put_on(run)
            if run.task_id and run.outcome == "passed" and len(found[task_key(run)]) < _PASSING_RUNS:
                found[task_key(run)].append(pack_run(run))
        return found


def stored_passing(store: Store, run: Run) -> tuple[Run, ...]:
    """The stored passing runs that a run is paired with."""
    with open_intake(store, "") as intake:
        return Cases(intake).passing(run)
