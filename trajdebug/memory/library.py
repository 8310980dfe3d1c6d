"""The failure memory of a store: reading, recalling and curating its lessons."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from trajdebug.analysis.masking import Masker
from trajdebug.ingest import TrajdebugError
from trajdebug.memory import recall
from trajdebug.memory.reading import Contents
from trajdebug.memory.records import IN_USE, LABELS, Lesson, Replayed, Revision, Status
from trajdebug.memory.snippets import make_snippet
from trajdebug.memory.summarising import catch_up, unstored
from trajdebug.store import Store
from trajdebug.store import lessons as sql
from trajdebug.text import in_quotes, one_line


class EditConflict(TrajdebugError):
    """The lesson was changed by someone else after it was opened for editing."""


class Memory:
    """Lessons are built from the stored runs as they are read. Only what was decided about them is kept."""

    def __init__(self, store: Store | None = None) -> None:
        self.store = store or Store()
        self._contents: Contents | None = None

    def lessons(
        self, *, search: str = "", status: Collection[Status] = IN_USE, limit: int | None = None
    ) -> list[Lesson]:
        """The lessons that hold every word of ``search``, best first."""
        statuses, words = [status] if isinstance(status, str) else status, search.casefold().split()
        chosen = (lesson for lesson in self.contents().lessons.values() if lesson.status in statuses)
        found = (lesson for lesson in chosen if all(word in recall.words_of(lesson) for word in words))
        return [lesson.model_copy() for lesson in islice(found, limit)]

    def counts(self) -> dict[str, int]:
        """The number of lessons in each status."""
        return dict(Counter(lesson.status for lesson in self.contents().lessons.values()))

    def lesson(self, lesson_id: str) -> Lesson:
        """One lesson, or the one that it was merged into."""
        return _require(self.contents(), lesson_id).model_copy()

    def recall(
        self,
        task: str,
        *,
        limit: int = recall.DEFAULT_LIMIT,
        budget: int = recall.DEFAULT_BUDGET,
        project: str | Path = ".",
    ) -> list[Lesson]:
        """The few lessons that fit a task in this folder, within ``budget`` tokens; none when none fits."""
        return recall.choose(task, self.contents().index, project, limit=limit, budget=budget)

    def snippet(self, run_id: str) -> Lesson | None:
        """A run's lesson with that run's own evidence, proved or not. None when no step is blamed."""
        snippet = make_snippet(self.store.run(run_id), self.store.diagnosis(run_id))
        lesson = self.lesson_for_run(run_id)
        if snippet is None or lesson is None:
            return None
        shared = ["id", "edited", "generated", "merged", "replay", *lesson.edited]
        if run_id not in lesson.not_true_of:
            shared += ["advice", "worded_by", *["applies_when"] * bool(lesson.merged or lesson.worded_by)]
        shared += ["status"] if snippet.proven or lesson.status in ("approved", "retired") else []
        shared += ["mistake", "times", "status"] if lesson.times else []
        return snippet.model_copy(update={field: getattr(lesson, field) for field in shared})

    def lesson_for_run(self, run_id: str) -> Lesson | None:
        """The lesson of a run's critical step."""
        contents = self.contents()
        if run_id not in contents.parts:
            self.store.diagnosis(run_id)  # it says that there is no such run
        parts = contents.parts.get(run_id, ())
        blamed = (part for part in parts if part.leads or part.role in ("grounds", "draft"))
        return next((_require(contents, part.key).model_copy() for part in blamed), None)

    def with_answer(self, lesson: Lesson) -> Lesson:
        """The lesson with one run's own account, which may give away what a checker expected."""
        contents = self.contents()
        parts = (part for run in lesson.runs for part in contents.parts.get(run, ()))
        for part in (part for part in parts if contents.target_of(part.key) == lesson.id):
            diagnosis = self.store.diagnosis(part.run)
            accounts = [each.summary for each in diagnosis.ranking[:1] if each.step == part.step]
            triggers = (trigger for instance in diagnosis.instances for trigger in instance.triggers)
            accounts += [each.explanation for each in triggers if each.step == part.step and each.is_traced]
            if accounts:
                told = Masker(self.store.run(part.run), diagnosis, emails=True).mask(accounts[0])
                return lesson.model_copy(update={"example": one_line(told, 600)})
        return lesson

    def edit(
        self,
        lesson_id: str,
        *,
        applies_when: str | None = None,
        mistake: str | None = None,
        advice: str | None = None,
        seen: Lesson | None = None,
    ) -> Lesson:
        """Reword a lesson for good. An empty text gives that field back to the runs.

        ``seen`` is the lesson as its editor saw it. A field that someone has edited since is then refused.
        """
        texts = {"applies_when": applies_when, "mistake": mistake, "advice": advice}
        with self._writing() as (db, contents):
            lesson = _require(contents, lesson_id)
            wording = dict(contents.revisions.get(lesson.id, Revision()).wording)
            for field, text in texts.items():
                # Only what differs counts as an edit, so that a form sent unchanged freezes nothing.
                if text is not None and text.strip() != getattr(seen or lesson, field):
                    _check_edit(lesson, seen or lesson, field, text.strip())
                    wording[field] = text.strip()
            _revise(db, lesson.id, wording=wording, project=lesson.project, draft=_is_draft(lesson, contents))
        return self.contents().find(lesson.id) or lesson

    def edit_snippet(
        self,
        run_id: str,
        *,
        applies_when: str | None = None,
        mistake: str | None = None,
        advice: str | None = None,
    ) -> None:
        """Reword the lesson of a run's critical step. The words stay with that mistake, not with the run."""
        snippet = self.snippet(run_id)
        if snippet is None:
            raise TrajdebugError(f"{run_id}: no step of this run is blamed, so it has no snippet")
        self.edit(snippet.id, applies_when=applies_when, mistake=mistake, advice=advice, seen=snippet)

    def approve(self, lesson_id: str) -> None:
        """Put a lesson in use whatever the runs say of it."""
        self._set(lesson_id, verdict="approved")

    def retire(self, lesson_id: str) -> None:
        """Take a lesson out of use, even if the mistake recurs."""
        self._set(lesson_id, verdict="retired")

    def reopen(self, lesson_id: str) -> None:
        """Withdraw an approval or a retirement, so that the runs decide again."""
        self._set(lesson_id, verdict=None)

    def record_replay(self, lesson_id: str, result: Replayed) -> None:
        """A lesson that helps ranks higher, and one that harms goes out of use unless it is approved."""
        self._set(lesson_id, replay=result)

    def merge(self, lesson_id: str, *others: str) -> Lesson:
        """Join other lessons to this one, with their runs, past and future."""
        with self._writing() as (db, contents):
            target, *members = [_require(contents, key).id for key in (lesson_id, *others)]
            for member in set(members) - {target}:
                sql.merge(db, member, target)
                # A model's words were checked against the runs that the lesson had then.
                _revise(db, target, model_wording={}, model="", not_true_of=[])
        return self.lesson(target)

    def reword(
        self, lesson_ids: list[str], wording: dict[str, str], model: str, not_true_of: list[str]
    ) -> Lesson:
        """Merge lessons into the first, in a model's words. ``split`` takes both back."""
        lesson = self.merge(*lesson_ids)
        self._set(lesson.id, model_wording=wording, model=model, not_true_of=not_true_of)
        return self.lesson(lesson.id)

    def split(self, lesson_id: str) -> None:
        """Undo every merge into a lesson, and any wording by a model."""
        with self._writing() as (db, contents):
            lesson = _require(contents, lesson_id)
            _revise(db, lesson.id, model_wording={}, model="", not_true_of=[])
            for member in lesson.merged:
                _revise(db, member, merged_into=None)

    def add(self, lessons: Iterable[Lesson]) -> int:
        """Take in exported lessons, and return how many were new. Edits and decisions made here stand."""
        with self._writing() as (db, contents):
            fresh = [lesson for lesson in lessons if contents.lessons.get(lesson.id) != lesson]
            return sum(sql.take_in(db, lesson.model_dump(mode="json")) for lesson in fresh)

    def contents(self) -> Contents:
        """All of memory as it is now. It is built again only when the store has changed."""
        pending = unstored(self.store)
        with self.store.transaction() as db:
            return self._read(sql.sources(db, pending))

    def _read(self, sources: sql.Sources) -> Contents:
        if self._contents is None or self._contents.sources != sources:
            self._contents = Contents(sources)
        return self._contents

    def _set(self, lesson_id: str, **changes: Any) -> None:
        with self._writing() as (db, contents):
            _revise(db, _require(contents, lesson_id).id, **changes)

    @contextmanager
    def _writing(self) -> Iterator[tuple[Connection, Contents]]:
        catch_up(self.store)
        with self.store.transaction(write=True) as db:
            yield db, self._read(sql.sources(db))


def _require(contents: Contents, lesson_id: str) -> Lesson:
    if lesson := contents.find(lesson_id):
        return lesson
    raise TrajdebugError(f"{lesson_id}: no such lesson is stored")


def _revise(db: Connection, lesson_id: str, **changes: Any) -> None:
    revision = Revision.model_validate(sql.revision(db, lesson_id) | changes)
    sql.save_revision(db, lesson_id, revision.model_dump(mode="json", exclude_defaults=True))


def _is_draft(lesson: Lesson, contents: Contents) -> bool:
    return not lesson.proven if lesson.runs else contents.revisions.get(lesson.id, Revision()).draft


def _check_edit(lesson: Lesson, seen: Lesson, field: str, text: str) -> None:
    now = getattr(lesson, field)
    if field in lesson.edited and now not in (getattr(seen, field), text):
        raise EditConflict(f"Someone has changed {LABELS[field]} meanwhile, to {in_quotes(now, 600)}.")
    if field == "advice" and not text and not lesson.generated.get(field, now):
        raise TrajdebugError("No run is left to word this lesson, so Do cannot be empty. Retire it instead.")
