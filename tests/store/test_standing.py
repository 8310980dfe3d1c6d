"""Which answer stands, wherever one is shown."""

import pytest

from tests.model.scripted import train_run
from trajdebug import Memory, Store, diagnose
from trajdebug.diagnosis.records import Candidate, Correction
from trajdebug.ingest import Failure

RUN = train_run()


def answer(engine, step, grounds, **changes):
    basis = "evidence" if grounds == "conflict" else "suspect"
    words = {"actor": "clerk", "summary": f"Says {engine}.", "advice": f"Listen to {engine}."}
    top = Candidate(step=step or 1, message=None, confidence=0.5, basis=basis, grounds=grounds, **words)
    return diagnose(RUN).model_copy(update={"engine": engine, "ranking": [top] if step else [], **changes})


def stored(*diagnoses):
    store = Store()
    for diagnosis in diagnoses:
        store.add(RUN, diagnosis)
    return store


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("stands", "other"),
    [
        (("rules", 3, "conflict"), ("model", 2, "model")),
        (("model", 2, "conflict"), ("rules", 3, "conflict")),
        (("model", 2, "model"), ("rules", 3, "comparison")),
        (("replay", 1, "replay"), ("model", 2, "conflict")),
        (("rules", 3, "comparison"), ("model", None, "model")),
    ],
)
def test_the_strongest_grounds_stand_and_the_other_answer_is_kept(stands, other, order):
    store = stored(*[answer(*stands), answer(*other)][::order])
    (row,) = store.runs()
    assert (row.engine, row.critical, row.corrected) == (*stands[:2], False)
    assert store.diagnosis(RUN.id) == answer(*stands)
    assert answer(*other) in store.diagnoses(RUN.id)
    assert Memory(store).lesson_for_run(RUN.id).advice == f"Listen to {stands[0]}."


def test_a_dismissed_proof_gives_way_to_the_other_answer():
    store = stored(answer("rules", 3, "conflict"), answer("model", 2, "model"))
    store.correct(RUN.id, Correction(dismissed=[3]))
    assert (store.diagnosis(RUN.id).engine, store.runs()[0].critical) == ("model", 2)


def test_news_of_a_broken_checker_outweighs_an_earlier_answer():
    broke = Failure(kind="infrastructure", summary="The tests never ran.")
    store = stored(answer("model", 2, "conflict"), answer("rules", None, "position", failure=broke))
    assert store.diagnosis(RUN.id).critical is None
