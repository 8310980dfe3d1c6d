"""The failure memory of a store: reading, recalling and curating its lessons."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from sqlite3 import Connection

from trajdebug.analysis.terms import terms_of
from trajdebug.ingest import TrajdebugError
from trajdebug.memory import recall
from trajdebug.memory.merging import revise
from trajdebug.memory.mistakes import mistake_key
from trajdebug.memory.records import IN_USE, LABELS, Decision, Lesson, Revision, Status
from trajdebug.memory.snippets import make_snippet
from trajdebug.memory.upkeep import catch_up, general_snippet, snippet_revision
from trajdebug.store import Store
from trajdebug.store import lessons as sql

_CANDIDATES = 30


class Memory:
    """Lessons follow the store by themselves: each read first takes in the runs stored since the last."""

    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store()

    def lessons(
        self, *, search: str = "", status: Collection[Status] = IN_USE, limit: int | None = None
    ) -> list[Lesson]:
        """The lessons that hold every word of ``search``, best first."""
        with self._current() as db:
            records = sql.search(db, search, [status] if isinstance(status, str) else status, limit)
        return [Lesson.model_validate_json(record) for record in records]

    def counts(self) -> dict[str, int]:
        """The number of lessons in each status."""
        with self._current() as db:
            return sql.status_counts(db)

    def lesson(self, lesson_id: str) -> Lesson:
        """One lesson, or the one that it was merged into."""
        with self._current() as db:
            return _require(db, lesson_id)

    def recall(
        self, task: str, *, limit: int = recall.DEFAULT_LIMIT, budget: int = recall.DEFAULT_BUDGET
    ) -> list[Lesson]:
        """The few lessons that fit a task, within ``budget`` tokens; none when none fits."""
        terms = terms_of(task)
        with self._current() as db:
            weights = recall.term_weights(sql.term_frequencies(db, terms, recall.COMMON))
            records = sql.best_matches(db, weights, _CANDIDATES + min(limit, 1000))
        return recall.choose(terms, map(Lesson.model_validate_json, records), limit=limit, budget=budget)

    def snippet(self, run_id: str) -> Lesson | None:
        """One stored run's own lesson, proved or not. None when its diagnosis blames no step."""
        snippet = make_snippet(self.store.run(run_id), self.store.diagnosis(run_id))
        return revise(snippet, snippet_revision(self.store, run_id)) if snippet else None

    def lesson_for_run(self, run_id: str) -> Lesson | None:
        """The lesson that a run supports, as last built. Quick even while many runs wait to be taken in."""
        run, diagnosis = self.store.run(run_id), self.store.diagnosis(run_id)
        key = mistake_key(run, diagnosis)
        if key is None:
            return None
        with self.store.transaction() as db:
            record, revision = sql.find(db, key), _revision(db, sql.target_of(db, key))
        if record:
            return Lesson.model_validate_json(record)
        lesson = general_snippet(run, diagnosis, snippet_revision(self.store, run_id))
        return revise(lesson, revision) if lesson else None

    def edit(
        self,
        lesson_id: str,
        *,
        applies_when: str | None = None,
        mistake: str | None = None,
        advice: str | None = None,
    ) -> Lesson:
        """Reword a lesson for good. An empty text gives that field back to the runs."""
        with self._current(write=True) as db:
            lesson = _require(db, lesson_id)
            revision = _reworded(_revision(db, lesson.id), lesson, (applies_when, mistake, advice))
            sql.save_revision(db, lesson.id, revision.model_dump_json())
        return self.lesson(lesson.id)

    def edit_snippet(
        self,
        run_id: str,
        *,
        applies_when: str | None = None,
        mistake: str | None = None,
        advice: str | None = None,
    ) -> None:
        """Reword one run's snippet. Its lesson takes up the wording, unless that was edited too."""
        snippet = self.snippet(run_id)
        if snippet is None:
            raise TrajdebugError(f"{run_id}: no step of this run is blamed, so it has no snippet")
        revision = _reworded(snippet_revision(self.store, run_id), snippet, (applies_when, mistake, advice))
        with self.store.transaction(write=True) as db:
            sql.save_snippet_revision(db, run_id, revision.model_dump_json())

    def approve(self, lesson_id: str) -> None:
        """Put a lesson in use whatever the runs say of it."""
        self._decide(lesson_id, "approved")

    def retire(self, lesson_id: str) -> None:
        """Take a lesson out of use, even if the mistake recurs."""
        self._decide(lesson_id, "retired")

    def reopen(self, lesson_id: str) -> None:
        """Withdraw an approval or a retirement, so that the runs decide again."""
        self._decide(lesson_id, None)

    def merge(self, lesson_id: str, *others: str) -> Lesson:
        """Join other lessons to this one, with their runs, past and future."""
        with self._current(write=True) as db:
            target, *members = [_require(db, key).id for key in (lesson_id, *others)]
            for member in members:
                if member != target:
                    sql.set_target(db, member, target)
        return self.lesson(target)

    def split(self, lesson_id: str) -> None:
        """Undo every merge into a lesson."""
        with self._current(write=True) as db:
            for member in _require(db, lesson_id).merged:
                sql.set_target(db, member, None)

    def add(self, lessons: Iterable[Lesson]) -> int:
        """Take in exported lessons, and return how many were new. Edits and decisions made here stand."""
        with self._current(write=True) as db:
            fresh = [lesson for lesson in lessons if not _is_known(db, lesson)]
            return sum(_import(db, lesson) for lesson in fresh)

    def _decide(self, lesson_id: str, verdict: Decision | None) -> None:
        with self._current(write=True) as db:
            key = _require(db, lesson_id).id
            _set_verdict(db, key, verdict)

    @contextmanager
    def _current(self, *, write: bool = False) -> Iterator[Connection]:
        catch_up(self.store)
        with self.store.transaction(write=write) as db:
            yield db


def _require(db: Connection, lesson_id: str) -> Lesson:
    if lesson_id.isprintable() and (record := sql.find(db, lesson_id)):
        return Lesson.model_validate_json(record)
    raise TrajdebugError(f"{lesson_id}: no such lesson is stored")


def _revision(db: Connection, lesson_id: str) -> Revision:
    return Revision.model_validate_json(sql.revision(db, lesson_id))


def _set_verdict(db: Connection, lesson_id: str, verdict: Decision | None) -> None:
    revision = _revision(db, lesson_id).model_copy(update={"verdict": verdict})
    sql.save_revision(db, lesson_id, revision.model_dump_json())


def _reworded(revision: Revision, current: Lesson, texts: tuple[str | None, ...]) -> Revision:
    """Only what differs counts as an edit, so that a form sent unchanged freezes nothing."""
    wording = dict(revision.wording)
    for field, text in zip(LABELS, texts, strict=True):
        if text is not None and not text.strip():
            wording.pop(field, None)
        elif text is not None and text.strip() != getattr(current, field):
            wording[field] = text.strip()
    return revision.model_copy(update={"wording": wording})


def _is_known(db: Connection, lesson: Lesson) -> bool:
    record = sql.find(db, lesson.id)
    return record is not None and Lesson.model_validate_json(record) == lesson


def _import(db: Connection, lesson: Lesson) -> bool:
    if not sql.import_part(db, lesson.id, lesson.model_dump_json()):
        return False
    if lesson.status in ("approved", "retired") and _revision(db, lesson.id).verdict is None:
        _set_verdict(db, lesson.id, lesson.status)
    target = sql.target_of(db, lesson.id)
    for member in lesson.merged:
        if member != target and sql.target_of(db, member) == member:
            sql.set_target(db, member, target)
    return True
