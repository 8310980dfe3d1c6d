"""What a worker does: it reads and diagnoses, and returns records. It never touches the store."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from trajdebug import __version__
from trajdebug.config import Config
from trajdebug.diagnosis.detectors import installed_detectors
from trajdebug.diagnosis.pipeline import RULES_VERSION, diagnose
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Limits, LogError, LogFile, Run, TrajdebugError, read_log
from trajdebug.memory.summarising import summarise
from trajdebug.store.endings import Told
from trajdebug.store.intake import Rows
from trajdebug.store.rows import DiagnosisRow, RunRow


def engine_version() -> str:
    """Names the code that diagnoses here, with the user's own detectors."""
    return ", ".join([f"trajdebug {__version__}", f"rules {RULES_VERSION}", *sorted(installed_detectors())])


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """All that decides a log's diagnoses, and what to send back."""

    config: Config
    limits: Limits
    format: str | None = None
    against: tuple[Run, ...] = ()
    with_rows: bool = True

    @cached_property
    def digest(self) -> str:
        parts = (engine_version(), self.config, self.format, sorted(run.id for run in self.against))
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass
class Case:
    """A run, and what is known beyond its log."""

    run: Run
    told: Told | None = None
    passing: tuple[Run, ...] = ()
    content_id: str = ""
    """For a session that goes under the id of another copy, the id that it would have had."""

    @cached_property
    def digest(self) -> str:
        """Empty for a run that nothing could be added to."""
        if not (self.told or self.run.task_id or self.content_id):
            return ""
        parts = (
            self.told and self.told.model_dump_json(),
            self.run.task_id,
            [run.id for run in self.passing],
            self.content_id,
        )
        return ":" + hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@dataclass(kw_only=True)
class Result:
    """One run that was diagnosed."""

    run: str
    """Its id."""
    file: str
    format: str
    calls: int
    new: bool = True
    """False when the store held this diagnosis already."""
    position: int
    """Among the runs of its file, from 0."""
    record: str = field(repr=False)
    """The diagnosis as JSON, which is cheaper to send between processes."""
    rows: Rows | None = field(default=None, repr=False)
    case: str = field(default="", repr=False)
    """The digest of its case."""
    is_session: bool = field(default=False, repr=False)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        diagnosis = Diagnosis.model_validate_json(self.record)
        diagnosis.file = self.file  # a stored one may have come under another name
        return diagnosis


Item = Result | LogError
Content = LogFile | Case | Item
"""A whole small log, one run that was read already, or something that needs no more work."""


def work(recipe: Recipe, contents: list[Content]) -> list[list[Item]]:
    return [_items(recipe, content) for content in contents]


def needs_work(content: Content) -> bool:
    return isinstance(content, LogFile | Case)


def failure(content: Content, cause: str) -> Item:
    if isinstance(content, LogFile):
        return LogError(content.name, cause)
    if isinstance(content, Case):
        return LogError(content.run.file, cause, f"run {content.run.index + 1}")
    return content


def read(recipe: Recipe, log: LogFile) -> Iterable[Run | LogError]:
    try:
        yield from read_log(log, format=recipe.format, limits=recipe.limits)
    except Exception as error:  # one odd file must not end a job of thousands
        yield LogError(log.name, f"could not be read ({_describe(error)})")


def _items(recipe: Recipe, content: Content) -> list[Item]:
    if isinstance(content, LogFile):
        return [
            analyze(recipe, Case(item)) if isinstance(item, Run) else item for item in read(recipe, content)
        ]
    return [analyze(recipe, content) if isinstance(content, Case) else content]


def analyze(recipe: Recipe, case: Case) -> Item:
    run = case.run
    try:
        diagnosis = _diagnose(recipe, run, case.passing)
        row = DiagnosisRow.of(diagnosis, recipe.digest + case.digest)
        rows = None
        if recipe.with_rows:
            rows = Rows(RunRow.of(run), row, summarise(run, diagnosis), case.told, bool(case.content_id))
    except Exception as error:
        return failure(case, f"could not be analysed ({_describe(error)})")
    return Result(
        run=run.id,
        file=run.file,
        format=run.format,
        calls=run.call_count,
        position=run.index,
        record=row.record,
        rows=rows,
        case=case.digest,
        is_session=bool(run.session),
    )


def _diagnose(recipe: Recipe, run: Run, passing: tuple[Run, ...]) -> Diagnosis:
    hints: dict[int, str] = {}
    warnings = []
    if recipe.against and run.outcome != "passed":
        from trajdebug.compare import divergence_hints

        try:
            hints = divergence_hints(run, recipe.against, config=recipe.config)
        except TrajdebugError as error:
            warnings.append(f"Could not compare with the passing runs: {error}")
    diagnosis = diagnose(run, config=recipe.config, hints=hints, passing=passing)
    diagnosis.warnings += warnings
    return diagnosis


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, TrajdebugError) else f"{type(error).__name__}: {error}"[:300]
