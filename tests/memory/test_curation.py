"""Nothing that a person typed or decided is ever lost, or attached to another mistake."""

import shutil
from random import Random

import pytest

from tests.store.make_fixtures import FIXTURES
from trajdebug import Correction, Memory, Store, TrajdebugError, diagnose, export_lessons
from trajdebug.memory.files import read_lessons
from trajdebug.memory.library import EditConflict
from trajdebug.memory.records import STATUS_MEANINGS

ERRORS = ["Error: overdue", "Error: locked", "Error: unpaid", None]


def everything(memory):
    return memory.lessons(status=STATUS_MEANINGS)


def exported(memory):
    kept = [lesson for lesson in everything(memory) if lesson.in_use or lesson.is_curated]
    return read_lessons(export_lessons(kept, "jsonl").encode(), "lessons.jsonl")


class Curator:
    """Acts at random, and keeps its own note of what it typed and decided for each lesson."""

    def __init__(self, memory, store_run, seed):
        self.memory, self.store_run, self.random = memory, store_run, Random(seed)
        self.typed, self.retired, self.merged, self.files = {}, set(), {}, []

    def any_run(self):
        return self.random.choice(self.memory.store.run_ids() or [self.add_run()])

    def any_lesson(self):
        return self.random.choice(everything(self.memory) or [self.memory.snippet(self.add_run())]).id

    def add_run(self):
        return self.store_run(error=self.random.choice(ERRORS))

    def correct(self):
        step, note = self.random.choice([1, 2, None]), self.random.choice(["", "A note."])
        self.memory.store.correct(self.any_run(), Correction(critical=step, note=note if step else ""))

    def delete(self):
        self.memory.store.delete(self.any_run())

    def edit(self):
        key, words = self.any_lesson(), f"Typed {self.random.random()}."
        self.memory.edit(key, advice=words)
        self.typed[key] = words

    def edit_snippet(self):
        run, words = self.any_run(), f"Typed {self.random.random()}."
        self.typed[self.memory.snippet(run).id] = words
        self.memory.edit_snippet(run, advice=words)

    def retire(self):
        self.memory.retire(key := self.any_lesson())
        self.retired.add(key)

    def merge(self):
        kept, other = self.any_lesson(), self.any_lesson()
        self.memory.merge(kept, other)
        if kept != other:
            moved = [other, *(key for key, target in self.merged.items() if target == other)]
            self.merged |= dict.fromkeys(moved, kept)

    def split(self):
        self.memory.split(key := self.any_lesson())
        self.merged = {member: target for member, target in self.merged.items() if target != key}
        self.files.clear()  # an earlier export would bring the merge back

    def export(self):
        self.files.append(exported(self.memory))

    def import_again(self):
        self.memory.add(self.random.choice(self.files or [[]]))

    def check(self, memory):
        lessons = everything(memory)
        alone = {each.id: each for lesson in lessons for each in lesson.originals or [lesson]}
        assert {key: each.advice for key, each in alone.items() if each.edited} == self.typed
        assert {key for key, each in alone.items() if each.status == "retired"} == self.retired & alone.keys()
        for lesson in lessons:
            assert set(lesson.merged) == {key for key, target in self.merged.items() if target == lesson.id}
            words = [self.typed[key] for key in (lesson.id, *lesson.merged) if key in self.typed]
            assert lesson.advice == words[0] if words else not lesson.advice.startswith("Typed")
        for run in memory.store.run_ids():
            snippet, lesson = memory.snippet(run), memory.lesson_for_run(run)
            assert (snippet.id, snippet.advice) == (lesson.id, lesson.advice)
            assert (snippet.status == "retired") == (lesson.id in self.retired)


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_curating_keeps_every_word_with_its_mistake(memory, store_run, tmp_path, seed):
    curator = Curator(memory, store_run, seed)
    actions = "add_run add_run correct delete edit edit_snippet retire merge split export import_again"
    for action in curator.random.choices(actions.split(), k=40):
        getattr(curator, action)()
        curator.check(memory)
    elsewhere = Memory(Store(tmp_path))
    elsewhere.add(exported(memory))
    curator.check(elsewhere)


def test_words_typed_into_a_snippet_stay_with_the_mistake_and_outlive_the_run(memory, store_run):
    run = store_run(error=ERRORS[0])
    memory.edit_snippet(run, advice="Mine.")
    memory.store.correct(run, Correction(critical=2))
    assert memory.snippet(run).advice != "Mine."
    memory.store.delete(run)
    assert [lesson.advice for lesson in memory.lessons()] == ["Mine."]
    with pytest.raises(TrajdebugError, match="Retire it instead"):
        memory.edit(memory.lessons()[0].id, advice="")
    assert memory.snippet(store_run(error=ERRORS[0])).advice == "Mine."


def test_an_edited_draft_stays_a_draft_without_its_run(memory, store_run):
    memory.edit_snippet(run := store_run(), advice="Mine.")
    memory.store.delete(run)
    assert [(lesson.advice, lesson.status) for lesson in everything(memory)] == [("Mine.", "unproven")]


def test_a_note_does_not_change_which_lesson_a_run_has(memory, store_run):
    memory.store.correct(run := store_run(), Correction(critical=2))
    memory.retire(memory.snippet(run).id)
    memory.store.correct(run, Correction(critical=2, note="It claimed success."))
    assert [(each.status, each.mistake) for each in everything(memory)] == [
        ("retired", "It claimed success.")
    ]


def test_an_imported_lesson_follows_deletions_corrections_resets_and_splits(memory, store_run, tmp_path):
    runs = [store_run(error=error) for error in (ERRORS[0], ERRORS[0], ERRORS[0], ERRORS[1])]
    first, second = memory.lessons()
    memory.edit(first.id, advice="Mine.")
    memory.merge(first.id, second.id)
    other = Memory(Store(tmp_path))
    other.add(exported(memory))
    for run in runs[:2]:
        other.store.add(memory.store.run(run), memory.store.diagnosis(run))
    other.store.delete(runs[0])
    other.store.correct(runs[1], Correction(critical=2))
    assert other.lesson(first.id).runs == runs[2:]
    assert other.edit(first.id, advice="").advice == first.advice
    other.split(first.id)
    assert (other.lesson(second.id).advice, other.lesson(second.id).runs) == (second.advice, runs[3:])


def test_two_editors_keep_each_others_fields_and_are_told_of_a_clash(memory, store_run):
    seen = memory.lesson_for_run(store_run(error=ERRORS[0]))
    memory.edit(seen.id, advice="First tab.", mistake=seen.mistake, seen=seen)
    after = memory.edit(seen.id, advice=seen.advice, mistake="Second tab.", seen=seen)
    assert (after.advice, after.mistake) == ("First tab.", "Second tab.")
    with pytest.raises(EditConflict, match="First tab"):
        memory.edit(seen.id, advice="Second tab.", seen=seen)


def test_what_was_typed_in_the_first_release_survives_a_new_analysis(memory):
    shutil.copyfile(FIXTURES / "0.1.0.db", memory.store.path)
    typed = {lesson.id: lesson.advice for lesson in everything(memory) if lesson.edited}
    assert sorted(typed.values()) == ["Read the policy before a refund.", "Read the policy first."]
    (run,) = [run for lesson in everything(memory) if lesson.edited for run in lesson.runs]
    memory.store.save_diagnosis(diagnose(memory.store.run(run)))
    assert memory.snippet(run).advice == "Read the policy before a refund."
    assert {lesson.id: lesson.advice for lesson in everything(memory) if lesson.edited} == typed
