import pytest

from trajdebug import Memory, Store, TrajdebugError
from trajdebug.diagnosis.records import Correction
from trajdebug.memory.export import export_lessons
from trajdebug.memory.files import read_lessons
from trajdebug.memory.generalising import shape_of
from trajdebug.memory.mistakes import mistake_key
from trajdebug.memory.records import STATUS_MEANINGS

OVERDUE = "Error: hire {hire} is overdue"
LOCKED = "Error: the account is locked"


def test_a_snippet_is_in_the_runs_own_terms(memory, store_run):
    snippet = memory.snippet(store_run(error=OVERDUE, hire="H-4410"))
    assert "extend_hire" in snippet.applies_when and "Please extend my bike hire" in snippet.applies_when
    assert "hire H-4410 is overdue" in snippet.mistake
    assert "only before its due date" in snippet.advice and "cash" not in snippet.advice
    assert [quote.text for quote in snippet.evidence] == [
        '{"hire_id": "H-4410"}',
        "Error: hire H-4410 is overdue",
    ]


def test_a_snippet_names_only_a_rule_that_bears_on_it(memory, store_run):
    refused = memory.snippet(store_run(error="Error: not enough credit")).advice
    assert "instructions" not in refused
    assert "never refunded in cash" in memory.snippet(store_run(tool="refund_deposit")).advice


def test_the_same_mistake_merges_with_its_values_generalised(memory, store_run):
    first, second = store_run(error=OVERDUE), store_run(error=OVERDUE)
    other = store_run(error=LOCKED)
    overdue, locked = memory.lessons()
    assert (overdue.runs, locked.runs) == ([first, second], [other])
    assert "hire <hire_id> is overdue" in overdue.mistake
    assert "at most 14 days" in overdue.advice
    assert overdue.id == mistake_key(memory.store.run(second), memory.store.diagnosis(second))
    assert memory.lesson_for_run(second) == overdue


def test_a_number_stays_only_while_every_run_shares_it(memory, store_run):
    store_run(error="Error: 21 days asked, 14 allowed")
    assert "21 days asked, 14 allowed" in memory.lessons()[0].mistake
    store_run(error="Error: 30 days asked, 14 allowed")
    assert "<number> days asked, 14 allowed" in memory.lessons()[0].mistake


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


def test_a_suspect_becomes_a_lesson_when_it_recurs(memory, store_run):
    run = store_run()
    assert memory.lessons() == memory.recall("extend my bike hire") == []
    assert "Unproven" in export_lessons([memory.snippet(run)])
    store_run()
    assert [lesson.status for lesson in memory.lessons()] == ["supported"]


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


def test_an_edited_snippet_words_its_lesson(memory, store_run):
    store_run(error=OVERDUE)
    run = store_run(error=OVERDUE)
    memory.edit_snippet(run, advice="Wait 48 hours.")
    assert memory.snippet(run).advice == memory.lessons()[0].advice == "Wait 48 hours."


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
    memory.add(
        [lesson.model_copy(update={"advice": "Theirs.", "mistake": "Reworded.", "edited": ["advice"]})]
    )
    assert (memory.lesson(lesson.id).advice, memory.lesson(lesson.id).mistake) == ("Mine.", "Reworded.")


def test_a_bad_line_is_named():
    with pytest.raises(TrajdebugError, match=r"x\.jsonl: line 3: not a lesson: advice"):
        read_lessons(b'{"id": "a", "advice": "ok"}\n\n{"id": "b"}\n', "x.jsonl")
