"""A batch from end to end: find the logs, have them diagnosed, and store the results as they come."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from trajdebug.batch.cases import Cases
from trajdebug.batch.planning import Origin, Piece, Planner, in_chunks
from trajdebug.batch.rediagnosis import pair_stored
from trajdebug.batch.work import Item, Recipe, Result, read
from trajdebug.batch.workers import work_through
from trajdebug.config import Config, load_config
from trajdebug.ingest import (
    ImportSummary,
    Limits,
    LogError,
    LogFile,
    Results,
    Run,
    find_logs,
    without_bystanders,
)
from trajdebug.store import Store
from trajdebug.store.intake import Intake, open_intake
from trajdebug.store.rows import unpack_run
from trajdebug.text import count

Input = str | Path | LogFile


class Batch:
    """Iterate over it to do the work: it yields a Result for each run, once that is safely stored,
    and a LogError for each input that failed, in the order of the input.

    ``paths`` are files, folders, patterns, archives, ``-`` for standard input, or logs in memory.
    Without a ``store`` nothing is kept. ``force`` diagnoses stored runs again.
    ``against`` are passing runs: the step where a run parts from them gains weight.
    ``results`` says how runs failed.
    """

    def __init__(
        self,
        paths: Input | Iterable[Input],
        *,
        store: Store | None = None,
        config: Config | None = None,
        format: str | None = None,
        against: Sequence[Run] = (),
        results: Results | None = None,
        tags: Sequence[str] = (),
        force: bool = False,
        jobs: int = 1,
        scheduler: str | None = None,
    ) -> None:
        self.summary = ImportSummary()
        """Formats, counts, errors and what was skipped, so far."""
        self.run_ids: list[str] = []
        self.already_stored = 0
        self._results = results
        self._cases = Cases(None)
        self._passed_tasks: dict[str, None] = {}
        self._paths = [paths] if isinstance(paths, Input) else paths
        self._store = store
        self._recipe = Recipe(
            config=config or load_config(),
            limits=Limits.from_environment(),
            format=format,
            against=tuple(against),
            with_rows=store is not None,
        )
        self._tags = tags
        self._force = force
        self._jobs = jobs
        self._scheduler = scheduler

    def __iter__(self) -> Iterator[Result | LogError]:
        if references := self._recipe.against:
            from trajdebug.compare import compare_runs

            # What would fail for every run, such as a missing extra, should fail once, at the start.
            compare_runs(references[0], references[:1])
        with closing(self._items()) as items:
            yield from map(self._counted, without_bystanders(items, self.summary.skip))
        self.summary.unmatched = self._results.unmatched() if self._results else []

    def _items(self) -> Generator[Item, None, None]:
        logs = find_logs(self._paths, limits=self._recipe.limits, on_skip=self.summary.skip)
        # Standard input, a pipe and an iterator cannot be read twice, so what they gave is held.
        can_repeat = isinstance(self._paths, Sequence) and not any(map(_is_stream, self._paths))
        held = list(logs) if isinstance(self._paths, Sequence) and not can_repeat else []
        again = self._paths if can_repeat else [log for log in held if isinstance(log, LogFile)]
        with open_intake(self._store, self._recipe.digest) if self._store else nullcontext() as intake:
            self._cases = Cases(intake, self._results, partial(self._passing_among, again, intake))
            planner = Planner(self._recipe, intake, self._cases, force=self._force)
            chunks = in_chunks(planner.pieces(held or logs))
            worked = work_through(chunks, self._recipe, jobs=self._jobs, scheduler=self._scheduler)
            with closing(worked):
                for chunk, outcomes in worked:
                    done = list(chain.from_iterable(map(planner.revised, chunk, outcomes)))
                    if intake:
                        self._write(intake, done)
                    for _, items in done:
                        yield from items
            if intake:
                paired = set(self.run_ids) if again else ()
                yield from pair_stored(intake, self._recipe, self._passed_tasks, paired)

    def _passing_among(self, paths: Iterable[Input], intake: Intake | None) -> Iterator[Run]:
        """At least the runs that passed and are not stored."""
        for log in find_logs(paths, limits=self._recipe.limits):
            if isinstance(log, LogFile) and self._may_add_a_passing_run(log, intake):
                yield from (run for run in read(self._recipe, log) if isinstance(run, Run))

    def _may_add_a_passing_run(self, log: LogFile, intake: Intake | None) -> bool:
        if self._results:
            return True
        if log.trial:
            return not log.trial.ending or log.trial.ending.outcome != "failed"
        try:
            return self._force or not (intake and intake.has_read(log))
        except OSError:
            return False  # it is reported when its turn comes

    def runs(self, *, on_error: Callable[[LogError], object]) -> Generator[Run, None, None]:
        """Do the work, and yield the whole runs for a further stage."""
        self._recipe = replace(self._recipe, with_rows=True)
        for item in self:
            if isinstance(item, LogError):
                on_error(item)
            else:
                run = unpack_run(item.rows.run.record) if item.rows else self._stored_run(item.run)
                run.file = item.file
                yield run

    def passing(self, run: Run) -> Sequence[Run]:
        """The passing runs that inform the diagnosis of a run that ``runs`` has just yielded."""
        return self._recipe.against or self._cases.passing(run)

    def finish(self) -> "Batch":
        """Do all the work, keeping only ``run_ids`` and ``summary``."""
        for _ in self:
            pass
        return self

    def headline(self) -> str:
        """Such as "Read 3 runs (openai-chat): 41 steps, 17 calls. 1 run was stored already."."""
        known = self.already_stored
        stored = f" {count(known, 'run')} {'was' if known == 1 else 'were'} stored already." if known else ""
        return self.summary.headline() + stored

    def _stored_run(self, run_id: str) -> Run:
        assert self._store, "only a stored run comes without its rows"
        return self._store.run(run_id)

    def _write(self, intake: Intake, done: list[tuple[Piece, list[Item]]]) -> None:
        with intake.writing():
            for piece, items in done:
                results = [item for item in items if isinstance(item, Result)]
                named = [result.run for result in results]
                results = [result for result in results if self._write_run(intake, result)]
                intake.tag(named, self._tags)
                if piece.origin:
                    piece.origin.flawed |= len(results) < len(items)
                    self._write_log(intake, piece.origin, results, last=piece.last)

    def _write_run(self, intake: Intake, result: Result) -> bool:
        """Returns False for an earlier copy of a stored session, of which nothing is kept."""
        rows = result.rows
        is_outgrown = bool(rows and result.is_session and intake.is_outgrown(rows))
        if rows and not is_outgrown and (self._force or not intake.done_run(result.run, result.case)):
            intake.add_run(rows)
        else:
            result.new = False
        return not is_outgrown

    def _write_log(self, intake: Intake, origin: Origin, results: list[Result], *, last: bool) -> None:
        if results:
            positions = {result.position: result.run for result in results}
            intake.add_log(origin.id, origin.log, self._recipe.format, positions)
            origin.runs += len(results)
        if last and not origin.flawed:
            intake.finish_log(origin.id, origin.runs)

    def _counted(self, item: Item) -> Item:
        if isinstance(item, LogError):
            self.summary.add(item)
        else:
            diagnosis = item.diagnosis
            self.summary.add_counts(item.file, item.format, diagnosis.steps, item.calls, diagnosis.warnings)
            self.summary.add_ending(diagnosis.outcome, diagnosis.failure)
            if diagnosis.task_id and diagnosis.outcome == "passed" and item.new:
                self._passed_tasks[diagnosis.task_id] = None
            self.run_ids.append(item.run)
            self.already_stored += not item.new
        return item


def _is_stream(path: Input) -> bool:
    try:
        return path == "-" or (not isinstance(path, LogFile) and Path(path).is_fifo())
    except OSError:
        return False


def import_logs(
    paths: Input | Iterable[Input],
    *,
    store: Store,
    tags: Sequence[str] = (),
    format: str | None = None,
    results: str | Path | None = None,
) -> Batch:
    """Read, diagnose and store logs. Returns the finished batch, with its ``run_ids`` and ``summary``.

    ``results`` is a CSV or JSONL table that says how the runs ended.
    """
    return Batch(paths, store=store, tags=tags, format=format, results=Results(table=results)).finish()
