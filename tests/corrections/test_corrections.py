import pytest

from trajdebug import Correction, Store, TrajdebugError
from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis import edits
from trajdebug.diagnosis.records import Candidate, Diagnosis, DismissedError, Instance, Trigger
from trajdebug.ingest import Run, Step

RUN = Run(
    id="r1",
    file="order.json",
    task="Order paper",
    steps=[Step(step=n, message=2 * n, actor="clerk", text=f"turn {n}") for n in range(1, 6)],
)


def error(name, step, **more):
    quote = Quote(step=step, text=f"turn {step}", field="text")
    trigger = Trigger(
        step=step, kind="task", commitment=quote, reference=quote, explanation=f"{name} went wrong"
    )
    return Instance(id=name, object=name, state="active", triggers=[trigger], **more)


def blame(step, instance=None):
    return Candidate(
        step=step,
        message=None,
        actor="clerk",
        confidence=0.3,
        basis="evidence",
        summary="x",
        instance=instance,
    )


def diagnosis(**changes):
    found = {"instances": [error("E1", 2), error("E2", 3, downstream_of="E1"), error("E3", 4)]}
    found |= {"ranking": [blame(2, "E1"), blame(3, "E2")], "chain": [2, 5]}
    return Diagnosis(run=RUN.id, file=RUN.file, outcome="failed", steps=5, **found | changes)


@pytest.fixture
def store():
    store = Store()
    store.add(RUN, diagnosis())
    return store


def test_the_chosen_step_comes_first_with_the_note_as_its_reason(store):
    store.correct(RUN.id, Correction(critical=1, note="It never asked for the size."))
    corrected = store.diagnosis(RUN.id)
    assert [candidate.step for candidate in corrected.ranking] == [1, 2, 3]
    assert (corrected.critical.message, corrected.critical.commitment.text) == (2, "turn 1")
    assert corrected.critical.summary == "It never asked for the size."
    assert corrected.chain[0] == 1
    assert [(row.critical, row.corrected) for row in store.runs()] == [(1, True)]


def test_a_chosen_step_keeps_the_evidence_that_the_engine_found_there(store):
    store.correct(RUN.id, Correction(critical=4))
    critical = store.diagnosis(RUN.id).critical
    assert (critical.basis, critical.instance, critical.summary) == ("evidence", "E3", "E3 went wrong")


def test_a_dismissed_error_goes_and_the_runner_up_takes_its_place(store):
    store.correct(RUN.id, Correction(dismissed=[2]))
    corrected = store.diagnosis(RUN.id)
    assert [(instance.id, instance.downstream_of) for instance in corrected.instances] == [
        ("E2", None),
        ("E3", None),
    ]
    assert (corrected.critical.step, corrected.chain[0]) == (3, 3)


def test_dismissing_every_candidate_leaves_no_step_to_blame(store):
    store.correct(RUN.id, Correction(dismissed=[2, 3]))
    assert (store.diagnosis(RUN.id).critical, store.diagnosis(RUN.id).chain) == (None, [])
    assert store.runs()[0].critical is None


@pytest.mark.parametrize("engine", ["rules", "model"])
def test_a_correction_survives_a_new_analysis_that_renames_the_errors(store, engine):
    store.correct(RUN.id, Correction(critical=5, dismissed=[2]))
    store.add(RUN, diagnosis(engine=engine, instances=[error("E7", 2)], ranking=[blame(2, "E7")]))
    corrected = store.diagnosis(RUN.id)
    assert ([candidate.step for candidate in corrected.ranking], corrected.instances) == ([5], [])


def test_an_empty_correction_restores_the_engines_answer(store):
    store.correct(RUN.id, Correction(critical=5))
    assert store.diagnoses(RUN.id) == [diagnosis()]
    store.correct(RUN.id, Correction())
    assert (store.diagnosis(RUN.id), store.corrected_ids()) == (diagnosis(), [])


@pytest.mark.parametrize(
    "wrong", [Correction(critical=0), Correction(dismissed=[6]), Correction(critical=2, dismissed=[2])]
)
def test_an_impossible_correction_is_refused_and_the_earlier_one_kept(store, wrong):
    store.correct(RUN.id, Correction(critical=5))
    with pytest.raises(TrajdebugError, match="step"):
        store.correct(RUN.id, wrong)
    assert store.diagnosis(RUN.id).critical.step == 5


def test_a_note_is_deleted_with_its_run(store):
    store.correct(RUN.id, Correction(note="a private remark"))
    store.delete(RUN.id)
    assert b"a private remark" not in store.path.read_bytes()
    with pytest.raises(TrajdebugError, match="no such run"):
        store.correct(RUN.id, Correction(critical=1))


def test_dismissing_one_error_leaves_the_other_of_its_step_to_speak_for_it(store):
    second = error("E4", 2)
    second.triggers[0].strength = 0.9
    store.save_diagnosis(diagnosis(instances=[error("E1", 2), second], ranking=[blame(2, "E1")]))
    store.correct(RUN.id, Correction(dismissed_errors=[DismissedError(step=2, object="E1")]))
    corrected = store.diagnosis(RUN.id)
    assert corrected.instances == [second]
    assert (corrected.critical.summary, corrected.critical.grounds) == ("E4 went wrong", "conflict")


def test_a_note_stays_with_the_step_that_it_was_written_on():
    noted = Correction(critical=1, note="It never asked.")
    moved = edits.choose(noted, 4, seen=1)
    assert moved == Correction(critical=4, other_notes={1: "It never asked."})
    assert edits.choose(moved, 1, seen=4) == noted
    assert edits.write_note(edits.choose(moved, None, seen=4), 1, "", seen="It never asked.") == Correction()


def test_an_edit_never_replaces_what_its_author_has_not_seen():
    stored = Correction(critical=1, note="It never asked.")
    with pytest.raises(TrajdebugError, match="changed elsewhere"):
        edits.choose(stored, 4, seen=None)
    with pytest.raises(TrajdebugError, match="changed elsewhere"):
        edits.write_note(stored, 1, "Mine.", seen="")
