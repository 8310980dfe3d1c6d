import random
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from trajdebug import Store, TrajdebugError, diagnose
from trajdebug.batch import import_logs
from trajdebug.ingest import LogFile, read_log
from trajdebug.store import RunFilter, StoreError, deletion, originals
from trajdebug.store.rows import decompress


@pytest.fixture
def store():
    return Store()


@pytest.fixture
def put(store, chat_log):
    def put(*names, file="log.jsonl", tags=(), **options):
        text = "\n".join(chat_log(name, **options) for name in names)
        return import_logs(LogFile.from_bytes(file, text.encode()), store=store, tags=tags).run_ids

    return put


def everything_on_disk(store):
    """The raw files, and each compressed value unpacked."""
    found = [file.read_bytes() for file in store.path.parent.iterdir() if file.suffix != ".db-shm"]
    with store.transaction() as db:
        for table, column in (("run_records", "record"), ("search_texts", "text"), ("log_parts", "content")):
            found += [decompress(value) for (value,) in db.execute(f"SELECT {column} FROM {table}")]
    return b"".join(found)


def test_a_run_its_diagnosis_and_its_log_come_back_unchanged(store, chat_log):
    data = chat_log("Zoë").encode("utf-16")
    (run,) = read_log(LogFile.from_bytes("zoë.json", data))
    for _ in range(2):
        store.add(run, diagnose(run), original=data)
    assert store.run_ids() == [run.id]
    assert (store.run(run.id), store.diagnosis(run.id), store.original(run.id)) == (run, diagnose(run), data)
    assert stat.S_IMODE(store.path.stat().st_mode) == 0o600


def test_a_log_of_many_parts_comes_back_whole(store, put, chat_log, monkeypatch):
    monkeypatch.setattr(originals, "_PART_BYTES", 37)
    (run_id,) = put("Ann")
    assert store.original(run_id) == chat_log("Ann").encode()


def test_a_deleted_run_takes_no_diagnosis(store, put):
    (run_id,) = put("Ann")
    diagnosis = store.diagnosis(run_id)
    store.delete(run_id)
    for attempt in (lambda: store.save_diagnosis(diagnosis), lambda: store.run(run_id)):
        with pytest.raises(TrajdebugError, match="no such run"):
            attempt()


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("退款", ["请给我退款"]),
        ("款", ["请给我退款"]),
        ("STRASSE", ["Straße 100%"]),
        ("100%", ["Straße 100%"]),
        ("brien src/a.py", ["O'Brien of src/a.py"]),
        ('"brien of"', ["O'Brien of src/a.py"]),
        ('"of brien"', []),
        ("brien 退款", []),
        ("tool_calls", []),
        ("\0'; DROP TABLE runs; --\ud83d", []),
    ],
)
def test_search_finds_any_part_of_the_text_and_nothing_else(store, put, search, expected):
    names = ["请给我退款", "Straße 100%", "O'Brien of src/a.py"]
    name_of = dict(zip(put(*names), names, strict=True))
    assert [name_of[run_id] for run_id in store.run_ids(RunFilter(search=search))] == expected


def test_filters_and_tags(store, put):
    old, new = put("Ann", "Bo", tags=["v1"]), put("Cy", outcome="passed", tags=["v2"], file="second.json")
    store.tag([old[0], *new, "gone"], [" to  do ", ""])
    assert store.counts("tag") == {"to do": 2, "v1": 2, "v2": 1}
    assert store.run_ids(RunFilter(tags=["v1", "to do"])) == old[:1]
    assert store.run_ids(RunFilter(outcome="passed")) == store.run_ids(RunFilter(search="second")) == new
    assert store.run_ids(RunFilter(ids=[])) == []
    store.untag(new, ["to do"])
    assert [row.tags for row in store.runs(limit=2)] == [["v2"], ["v1"]]
    assert [run.id for run in store.iter_runs()] == old + new


def test_deleting_a_run_leaves_none_of_its_text(store, put):
    with closing(sqlite3.connect(store.path)) as other_program:
        kept, doomed, last = put("Ann", "Quixotic-Secret", "Cy")
        other_program.execute("SELECT * FROM runs").fetchall()  # keeps the write-ahead log alive
        put("Quixotic-Secret", file="copy.json")
        put(*(f"filler {number}" for number in range(60)))
        with store.transaction(write=True) as db:
            db.execute("CREATE TABLE some_cache (run TEXT, reply TEXT)")
            db.execute("INSERT INTO some_cache VALUES (?, 'Quixotic-Secret')", [doomed])
        assert b"quixotic" in everything_on_disk(store).lower()

        assert store.delete(doomed) == 1

        disk = everything_on_disk(store)
    assert b"quixotic" not in disk.lower() and doomed.encode() not in disk
    assert [run.id for run in read_log(LogFile.from_bytes("kept", store.original(kept)))] == [kept, last]


def test_deleting_every_run_empties_every_table(store, put):
    store.delete(*put("Ann", "Bo", tags=["v1"]))
    with store.transaction() as db:
        for table in (*deletion.tables_of_runs(db), "runs", "logs", "log_parts"):
            assert db.execute(f"SELECT count(*) FROM {table}").fetchone() == (0,), table


def test_a_failed_write_changes_nothing(store, put):
    run_ids = put("Ann")
    with pytest.raises(ZeroDivisionError), store.writing() as db:
        db.execute("DELETE FROM runs")
        raise ZeroDivisionError
    assert store.run_ids() == run_ids


def test_threads_that_read_then_write_lose_nothing(store, put):
    (run_id,) = put("Ann")

    def add_one(_):
        with store.transaction(write=True) as db:
            (steps,) = db.execute("SELECT steps FROM runs").fetchone()
            db.execute("UPDATE runs SET steps = ?", [steps + 1])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_one, range(40)))
    assert store.runs()[0].steps == len(store.run(run_id).steps) + 40


def from_the_future(path):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('trajdebug', 'add_more')")


def foreign(path):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE recipes (name)")


SPOILERS = [
    (from_the_future, "newer release"),
    (foreign, "not a trajdebug store"),
    (lambda path: path.write_bytes(random.Random(1).randbytes(9000)), "damaged"),
    (lambda path: path.write_bytes(path.read_bytes()[:6000]), "damaged"),
]


@pytest.mark.parametrize(("spoil", "message"), SPOILERS)
def test_an_unusable_store_is_named_and_left_untouched(store, put, spoil, message):
    put("Ann")
    spoil(store.path)
    before = store.path.read_bytes()
    for attempt in (store.runs, store.check, lambda: put("Bo"), lambda: store.delete("x")):
        with pytest.raises(StoreError, match=f"trajdebug.db: .*{message}"):
            attempt()
    assert store.path.read_bytes() == before


def test_a_flipped_bit_in_a_run_is_noticed(store, put):
    (run_id,) = put("Ann")
    with store.transaction(write=True) as db:
        record = bytearray(db.execute("SELECT record FROM run_records").fetchone()[0])
        record[len(record) // 2] ^= 1
        db.execute("UPDATE run_records SET record = ?", [record])
    for attempt in (lambda: store.run(run_id), store.check):
        with pytest.raises(StoreError, match="damaged"):
            attempt()


def test_a_full_disk_is_named_and_loses_nothing(store, put):
    run_ids = put("Ann")
    with pytest.raises(StoreError, match="disk is full"), store.transaction(write=True) as db:
        db.execute("PRAGMA max_page_count = 1")
        db.execute("UPDATE run_records SET record = zeroblob(1000000)")
    store.check()
    assert store.run_ids() == run_ids


def test_restore_brings_a_backup_back_and_keeps_what_it_replaces(store, put, tmp_path):
    first = put("Ann", tags=["v1"])
    store.back_up(backup := tmp_path / "back up?.db")
    second = put("Bo")
    with pytest.raises(StoreError, match="exists already"):
        store.back_up(backup)

    former = store.restore(backup)

    assert [(row.run, row.tags) for row in store.runs()] == [(first[0], ["v1"])]
    store.restore(former)
    assert store.run_ids() == second + first


@pytest.mark.parametrize("spoil", [spoil for spoil, _ in SPOILERS])
def test_restore_replaces_an_unusable_store_but_refuses_an_unusable_backup(store, put, tmp_path, spoil):
    run_ids = put("Ann")
    store.back_up(tmp_path / "backup.db")
    spoil(store.path)
    spoiled = store.path.read_bytes()

    former = store.restore(tmp_path / "backup.db")

    assert former.read_bytes() == spoiled
    with pytest.raises(StoreError, match=former.name):
        store.restore(former)
    assert store.run_ids() == run_ids
