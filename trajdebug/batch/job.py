"""A batch from end to end: find the logs, have them diagnosed, and store the results as they come."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

from trajdebug.batch.planning import Chunk, Origin, Planner, in_chunks
from trajdebug.batch.work import Item, Recipe, Result
from trajdebug.batch.workers import work_through
from trajdebug.config import Config, load_config
from trajdebug.ingest import ImportSummary, Limits, LogError, LogFile, Run, find_logs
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
    """

    def __init__(
        self,
        paths: Input | Iterable[Input],
        *,
        store: Store | None = None,
        config: Config | None = None,
        format: str | None = None,
        against: Sequence[Run] = (),
        tags: Sequence[str] = (),
        force: bool = False,
        jobs: int = 1,
        scheduler: str | None = None,
    ) -> None:
        self.summary = ImportSummary()
        """Formats, counts, errors and what was skipped, so far."""
        self.run_ids: list[str] = []
        self.already_stored = 0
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
        logs = find_logs(self._paths, limits=self._recipe.limits, on_skip=self.summary.skip)
        with open_intake(self._store, self._recipe.digest) if self._store else nullcontext() as intake:
            chunks = in_chunks(Planner(self._recipe, intake, force=self._force).pieces(logs))
            worked = work_through(chunks, self._recipe, jobs=self._jobs, scheduler=self._scheduler)
            with closing(worked):
                for chunk, outcomes in worked:
                    if intake:
                        self._write(intake, chunk, outcomes)
                    for items in outcomes:
                        yield from map(self._counted, items)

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

    def _write(self, intake: Intake, chunk: Chunk, outcomes: list[list[Item]]) -> None:
        with intake.writing():
            for piece, items in zip(chunk, outcomes, strict=True):
                results = [item for item in items if isinstance(item, Result)]
                for result in results:
                    self._write_run(intake, result)
                intake.tag([result.run for result in results], self._tags)
                if piece.origin:
                    piece.origin.flawed |= len(results) < len(items)
                    self._write_log(intake, piece.origin, results, last=piece.last)

    def _write_run(self, intake: Intake, result: Result) -> None:
        if result.rows and (self._force or not intake.done_run(result.run)):
            intake.add_run(result.rows)
        else:
            result.new = False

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
            self.run_ids.append(item.run)
            self.already_stored += not item.new
        return item


def import_logs(
    paths: Input | Iterable[Input], *, store: Store, tags: Sequence[str] = (), format: str | None = None
) -> Batch:
    """Read, diagnose and store logs. Returns the finished batch, with its ``run_ids`` and ``summary``."""
    return Batch(paths, store=store, tags=tags, format=format).finish()
