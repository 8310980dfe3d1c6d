"""Real processes, really killed."""

import os
import random
import resource
import signal
import sys
import time

import pytest

from trajdebug import Store
from trajdebug.batch import Batch, Result, import_logs, planning, work

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses process groups and fork")


def test_a_batch_killed_at_20_moments_resumes_to_the_same_store(
    folder_of, chat_log, start_analyze, contents, tmp_path
):
    folder = folder_of(100)
    filler = "x" * (planning.SMALL_LOG_BYTES // 59)
    lines = (
        chat_log(f"buyer {number}", outcome="failed")[:-1] + f', "pad": "{filler}"}}' for number in range(60)
    )
    (folder / "0050-large.jsonl").write_text("\n".join(lines))
    import_logs(folder, store=(whole := Store(tmp_path / "whole")), tags=["v1"])
    expected = contents(whole)
    chance, cut_short = random.Random(7), 0
    for attempt in range(20):
        store = Store(tmp_path / f"killed-{attempt}")
        with start_analyze(store.path.parent, folder, "--json", "--jobs", 2, "--tag", "v1") as process:
            printed = [process.stdout.readline() for _ in range(chance.randrange(130))]
            time.sleep(chance.random() / 50)
            process.kill()
            process.communicate(timeout=60)  # ends only when the workers, which share the pipes, are gone too
        kept = len(store.run_ids())
        assert kept >= len(printed)
        cut_short += kept < 160
        import_logs(folder, store=store, tags=["v1"])
        assert contents(store) == expected
    assert cut_short >= 10


def test_four_writers_on_a_new_store_lose_nothing(folder_of, start_analyze, home):
    shared = folder_of(30, "shared")
    processes = [
        start_analyze(home, folder_of(60, name), shared, "--quiet", "--jobs", 1, "--tag", name)
        for name in "abcd"
    ]
    errors = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, errors
    Store().check()
    assert Store().counts("tag") == dict.fromkeys("abcd", 90)
    assert [row.engine for row in Store().runs()] == ["rules"] * 270


def test_ctrl_c_stops_with_a_word_and_keeps_what_was_printed(folder_of, start_analyze, home):
    process = start_analyze(home, folder_of(300), "--json", "--jobs", 2)
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    out, err = process.communicate()
    assert process.returncode == 130
    assert b"carries on" in err and b"Traceback" not in err
    assert out.count(b"\n") < len(Store().run_ids()) < 300


def test_a_disk_that_fills_up_keeps_what_was_stored(folder_of, start_analyze, home):
    first = import_logs(folder_of(3, "first"), store=Store()).run_ids
    room = Store().path.stat().st_size + 100_000
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
    process = start_analyze(home, folder_of(200), "--quiet", "--jobs", 1, preexec_fn=limit)
    _, err = process.communicate()
    assert process.returncode == 1 and b"disk is full" in err and b"Traceback" not in err
    Store().check()
    assert set(first) <= set(Store().run_ids())


def test_a_log_that_kills_its_worker_takes_no_other_with_it(folder_of, monkeypatch):
    real = work.diagnose
    monkeypatch.setattr(
        work, "diagnose", lambda run, **rest: os._exit(9) if "customer 5." in run.task else real(run, **rest)
    )
    monkeypatch.setattr("trajdebug.batch.processes._can_fork", lambda: True)
    items = list(Batch(folder_of(40), jobs=2))
    assert [isinstance(item, Result) for item in items] == [number != 5 for number in range(40)]
    assert "0005.json: the worker died" in str(items[5])


def test_workers_that_start_afresh_give_the_same_answers(folder_of, monkeypatch):
    monkeypatch.setattr("trajdebug.batch.processes._can_fork", lambda: False)
    folder = folder_of(20)
    assert [item.diagnosis for item in Batch(folder, jobs=2)] == [item.diagnosis for item in Batch(folder)]
