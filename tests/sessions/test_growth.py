import pytest

from tests.support.sessions import claude_code, keep, run, say, told_to_use_pnpm
from trajdebug import Store, import_logs
from trajdebug.batch.rereading import reread
from trajdebug.diagnosis.records import Correction
from trajdebug.ingest import LogFile, raw_source
from trajdebug.lookup import find_diagnosis, find_run

TURNS = [*told_to_use_pnpm("zod"), "Add vite", run("npm i vite"), say("Added.")]


def copy(length, turns=TURNS):
    return LogFile.from_bytes("session.jsonl", claude_code(turns[:length]).encode())


def test_a_grown_session_keeps_its_id_tags_and_corrections(user):
    store = Store()
    (run_id,) = import_logs(copy(3), store=store, tags=["monday"]).run_ids
    store.correct(run_id, Correction(critical=2, note="It claimed too much."))
    store.save_diagnosis(store.diagnoses(run_id)[0].model_copy(update={"engine": "model"}))
    file = keep(user, claude_code, TURNS, "s1", "/home/dev/shop")
    assert import_logs(file, store=store).run_ids == [run_id]
    assert import_logs(file, store=store).already_stored == 1
    assert reread(store).outdated == set()
    (row,) = store.runs()
    assert (row.run, row.steps, row.tags) == (run_id, 8, ["monday"])
    diagnosis = find_diagnosis(find_run(str(file), store), store)
    assert (diagnosis.critical.summary, len(diagnosis.episodes)) == ("It claimed too much.", 3)
    assert store.original(run_id) == file.read_bytes()
    assert "npm i vite" in raw_source(LogFile.from_path(file), store.run(run_id), 7)


@pytest.mark.parametrize("lengths", [(2, 5, 9), (9, 2, 5), (5, 9, 5)])
@pytest.mark.parametrize("at_once", [True, False])
def test_copies_in_any_order_leave_the_longest(lengths, at_once):
    store, copies = Store(), list(map(copy, lengths))
    for logs in [copies] if at_once else copies:
        import_logs(logs, store=store)
    (row,) = store.runs()
    assert (row.steps, store.diagnosis(row.run).steps) == (8, 8)
    assert store.original(row.run) == copy(9).data


def test_a_session_whose_past_has_changed_overwrites_nothing():
    store = Store()
    import_logs(copy(5), store=store)
    import_logs(copy(9, [TURNS[0], run("yarn add zod"), *TURNS[2:]]), store=store)
    assert sorted(row.steps for row in store.runs()) == [4, 8]
