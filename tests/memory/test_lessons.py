import pytest

from trajdebug import Memory, Patterns, Store, TrajdebugError
from trajdebug.diagnosis.records import Correction
from trajdebug.memory.export import export_lessons
from trajdebug.memory.files import read_lessons
from trajdebug.memory.generalising import shape_of
from trajdebug.memory.records import STATUS_MEANINGS, Replayed

OVERDUE = "Error: hire {hire} is overdue"
LOCKED = "Error: the account is locked"


def test_a_snippet_has_the_runs_own_words_and_its_lesson_has_none_of_its_ids(memory, store_run):
    run = store_run(error=OVERDUE + " at Brighton, see /srv/hires/ann.txt", hire="H-4410")
    snippet, (lesson,) = memory.snippet(run), memory.lessons()
    assert snippet.example.startswith('{"hire_id": "H-4410"} [against] Error: hire H-4410 is overdue')
    assert lesson.applies_when == "You are about to call `extend_hire`."
    assert lesson.example == "Error: hire <hire_id> is overdue at <name>, see <path>"
    assert "4410" not in export_lessons([lesson])


def test_the_same_mistake_merges_with_its_values_generalised(memory, store_run):
    first, second = store_run(error=OVERDUE), store_run(error=OVERDUE)
    other = store_run(error=LOCKED)
    overdue, locked = memory.lessons()
    assert (overdue.runs, locked.runs) == ([first, second], [other])
    assert "hire <hire_id> is overdue" in overdue.mistake
    assert memory.lesson_for_run(second) == overdue


def test_a_name_splits_a_cause_only_if_the_advice_depends_on_it(memory, store_run):
    for tool, advice in [
        ("a_1", "Count."),
        ("b_2", "Count."),
        ("c_3", "Skip `c_3`."),
        ("d_4", "Skip `d_4`."),
    ]:
        diagnosis = memory.store.diagnosis(store_run(tool=tool, error=LOCKED))
        diagnosis.ranking[0].cause, diagnosis.ranking[0].advice = f"miscounts in `{tool}`", advice
        memory.store.save_diagnosis(diagnosis)
    assert [len(lesson.runs) for lesson in memory.lessons()] == [2, 1, 1]
    assert memory.lessons()[0].mistake == "The agent miscounts in `a_1` or `b_2`."


def test_no_two_lessons_in_use_give_the_same_advice(memory, store_run):
    for error in (OVERDUE, OVERDUE, LOCKED):
        memory.edit_snippet(store_run(error=error), advice="Look first.")
    assert memory.counts() == {"supported": 1, "repeated": 1} and len(memory.lessons()[0].runs) == 2


def test_a_replay_ranks_a_lesson_or_takes_it_out_of_use(memory, store_run):
    for error in (OVERDUE, OVERDUE, LOCKED):
        store_run(error=error)
    commoner, rarer = (lesson.id for lesson in memory.lessons())
    memory.record_replay(rarer, Replayed(effect="better"))
    assert [lesson.id for lesson in memory.lessons()] == [rarer, commoner]
    memory.record_replay(rarer, Replayed(effect="worse"))
    assert [lesson.id for lesson in memory.lessons()] == [commoner]


def test_reading_writes_nothing(memory, store_run):
    run = store_run(error=OVERDUE)
    before = memory.store.path.read_bytes()
    assert memory.snippet(run) and memory.recall("extend my bike hire") and len(Patterns().mistakes()) == 1
    assert memory.store.path.read_bytes() == before


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("total is 1,305.50, but paid 255", "Total is 9, but paid 12.", True),
        ("no seat on XY123 on 2031-02-03", "no seat on ZZ9981 on 2030-11-30", True),
        ("订单A10023不存在", "订单B77120不存在", True),
        ("HTTP 404", "HTTP 500", False),
        ("cannot decode utf-8", "cannot decode utf-16", False),
        ("src/a1.py is missing", "src/b2.py is missing", False),
    ],
)
def test_errors_are_alike_when_only_their_values_differ(one, other, same):
    assert (shape_of(one) == shape_of(other)) is same


def test_the_score_rises_with_support_and_falls_with_passing_runs(memory, store_run):
    scores = []
    for outcome in ("failed", "failed", "passed"):
        last = store_run(error=OVERDUE, outcome=outcome)
        scores.append(memory.lessons()[0].score)
    assert scores[0] < scores[1] > scores[2]
    assert memory.lessons()[0].contradicted_by == [last]


def test_a_lesson_that_most_runs_contradict_goes_out_of_use(memory, store_run):
    store_run(error=OVERDUE)
    for _ in range(4):
        store_run(error=OVERDUE, outcome="passed")
    assert (memory.lessons(), memory.counts()) == ([], {"contradicted": 1})


def test_a_suspect_stays_a_draft_however_often_it_recurs(memory, store_run):
    runs = [store_run() for _ in range(3)]
    assert memory.lessons() == memory.recall("extend my bike hire") == []
    assert "Unproven" in export_lessons([memory.snippet(runs[0])])


def test_a_suspect_becomes_a_lesson_when_approved(memory, store_run):
    key = memory.snippet(store_run()).id
    memory.approve(key)
    assert [lesson.id for lesson in memory.recall("extend my bike hire")] == [key]
    memory.reopen(key)
    assert memory.lessons() == []


def test_edits_and_retirement_outlast_new_runs_and_new_diagnoses(memory, store_run):
    run = store_run(error=OVERDUE)
    lesson = memory.lessons()[0]
    memory.edit(lesson.id, advice="Ask for the due date.", mistake=lesson.mistake)
    memory.retire(lesson.id)
    store_run(error=OVERDUE)
    memory.store.save_diagnosis(memory.store.diagnosis(run))
    after = memory.lesson(lesson.id)
    assert (after.advice, after.edited, after.status) == ("Ask for the due date.", ["advice"], "retired")
    assert len(after.runs) == 2 and memory.recall("extend my bike hire") == []
    assert memory.edit(lesson.id, advice="").advice == lesson.advice


def test_a_correction_rebuilds_the_lesson_and_confirms_it(memory, store_run):
    run = store_run(error=OVERDUE)
    assert "overdue" in memory.lessons()[0].mistake
    memory.store.correct(run, Correction(critical=2, note="It claimed success."))
    assert [(lesson.mistake, lesson.proven) for lesson in memory.lessons()] == [("It claimed success.", 1)]


def test_a_merge_holds_for_later_runs_and_can_be_undone(memory, store_run):
    keys = [memory.snippet(store_run(error=error)).id for error in (OVERDUE, LOCKED, "Error: no bikes")]
    memory.edit(keys[2], advice="Mine.")
    memory.merge(keys[1], keys[2])
    memory.merge(keys[0], keys[1])
    memory.merge(keys[2], keys[0])
    store_run(error=LOCKED)
    (merged,) = memory.lessons()
    assert (merged.id, len(merged.runs), merged.advice) == (keys[0], 4, "Mine.")
    memory.split(keys[0])
    assert sorted(len(lesson.runs) for lesson in memory.lessons()) == [1, 1, 2]


def test_deleting_a_run_removes_its_text_before_memory_is_read_again(memory, store_run):
    secret = store_run(task="Extend the hire of my zeppelin", error=OVERDUE)
    kept = store_run(error=OVERDUE)
    memory.merge(memory.snippet(store_run(error=LOCKED)).id, memory.snippet(kept).id)
    memory.add([lesson.model_copy(update={"score": 0.1}) for lesson in memory.lessons()])
    memory.counts()
    memory.store.delete(secret)
    assert all(b"zeppelin" not in file.read_bytes() for file in memory.store.path.parent.iterdir())
    assert secret not in memory.lessons()[0].runs


def test_search_takes_any_text(memory, store_run):
    store_run(error=OVERDUE)
    store_run(task="延长租期", error=LOCKED)
    found = [len(memory.lessons(search=words)) for words in ("OVERDUE hire", "租期", "100% '\" _", "")]
    assert found == [1, 1, 0, 2]


def test_jsonl_imports_again_as_the_same_lessons(memory, store_run, tmp_path):
    keys = [memory.snippet(store_run(error=error)).id for error in (OVERDUE, OVERDUE, LOCKED, "Error: rain")]
    store_run(error=OVERDUE, outcome="passed")
    store_run(tool="cancel_hire")
    memory.edit(keys[0], advice="先查到期日。")
    memory.merge(keys[2], keys[3])
    memory.approve(keys[2])
    everything = memory.lessons(status=STATUS_MEANINGS)
    lessons = read_lessons(export_lessons(everything, "jsonl").encode("utf-16"), "lessons.jsonl")
    other = Memory(Store(tmp_path))
    assert [other.add(lessons), other.add(lessons), memory.add(lessons)] == [3, 0, 0]
    assert other.lessons(status=STATUS_MEANINGS) == everything


def test_an_import_never_overwrites_an_edit(memory, store_run):
    store_run(error=OVERDUE)
    lesson = memory.lessons()[0]
    memory.edit(lesson.id, advice="Mine.")
    theirs = {"advice": "Theirs.", "mistake": "Reworded."}
    memory.add([lesson.model_copy(update=theirs | {"edited": list(theirs)})])
    assert (memory.lesson(lesson.id).advice, memory.lesson(lesson.id).mistake) == ("Mine.", "Reworded.")


def test_a_bad_line_is_named():
    with pytest.raises(TrajdebugError, match=r"x\.jsonl: line 3: not a lesson: advice"):
        read_lessons(b'{"id": "a", "advice": "ok"}\n\n{"id": "b"}\n', "x.jsonl")
