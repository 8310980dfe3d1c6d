"""Saying how runs failed, pairing them with passing tries, and keeping both."""

import json

import pytest

from tests.support.jobs import BROKEN, FAILED, atif, trial, write
from trajdebug import Correction, RunFilter, Store, import_logs, read_runs, set_failure, with_failure
from trajdebug.batch import Batch, work
from trajdebug.batch.rereading import reread
from trajdebug.cli import main
from trajdebug.ingest import LogFile, raw_source


@pytest.fixture
def analyze(capsys):
    def run(*arguments, status=0):
        assert main(["analyze", "--json", "--jobs", "1", *map(str, arguments)]) == status
        printed = capsys.readouterr()
        return [json.loads(line) for line in printed.out.splitlines()], printed.err

    return run


@pytest.fixture
def pairs(monkeypatch):
    """How many passing runs each run's last diagnosis was given."""
    given, real = {}, work.diagnose

    def diagnose(run, **options):
        given[run.id] = len(options["passing"])
        return real(run, **options)

    monkeypatch.setattr(work, "diagnose", diagnose)
    return given


def test_a_failure_said_later_keeps_the_run_and_outlives_new_readings(tmp_path, analyze):
    store, log = Store(), write(tmp_path / "run.json", atif("ls"))
    (run_id,) = import_logs(log, store=store, tags=["v1"]).run_ids
    store.correct(run_id, Correction(critical=1))
    (told,), _ = analyze(log, "--failure", write(tmp_path / "out.txt", FAILED))
    assert (told["run"], told["outcome"], told["failure"]["kind"]) == (run_id, "failed", "tests")
    assert not reread(store).outdated
    assert analyze(log)[0] == [told]
    (row,) = store.runs(RunFilter(failure="tests", outcome="failed"))
    assert (row.tags, row.corrected) == (["v1"], True)

    assert set_failure(run_id, store=store, expected="41").failure.tests == []
    assert store.run(run_id).failure == with_failure(read_runs(log)[0], expected="41").failure
    taken_back = set_failure(run_id, store=store)
    assert (taken_back.outcome, taken_back.failure, taken_back.critical.step) == ("unknown", None, 1)


def test_a_models_earlier_answer_is_kept_and_says_that_it_is_older(tmp_path):
    store = Store()
    (run_id,) = import_logs(write(tmp_path / "run.json", atif("ls")), store=store).run_ids
    store.save_diagnosis(store.diagnosis(run_id).model_copy(update={"engine": "model"}))
    assert set_failure(run_id, store=store, expected="41").failure.kind == "answer"
    (earlier,) = [found for found in store.diagnoses(run_id) if found.engine == "model"]
    assert "answered before" in earlier.warnings[-1]


def test_trials_with_one_log_stay_two_runs_with_their_own_endings(tmp_path, analyze):
    store, job = Store(), tmp_path / "job"
    first = trial(job, "task__a", log=atif("ls"))
    trial(job, "task__b", log=atif("ls"), output=BROKEN)
    trial(job, "task__c", log=atif("ls"), reward=1.0)
    answers, said = analyze(job)
    assert "1 passed, 1 failed, 1 not judged because the checker" in said
    ids = [answer["run"] for answer in answers]
    assert ids == [run.id for run in read_runs(job)]
    assert analyze(job / "task__b")[0][0]["run"] == ids[1]
    assert analyze(first / "agent/trajectory.json")[0] == answers[:1]
    assert not reread(store).outdated
    assert [(run.id, run.failure) for run in store.iter_runs()] == [(r.id, r.failure) for r in read_runs(job)]
    assert len(store.run_ids(RunFilter(task_id="task"))) == 3
    for run in store.iter_runs():
        assert "ls" in raw_source(LogFile.from_bytes(run.file, store.original(run.id)), run, 1)


def test_deleting_one_run_of_a_file_keeps_the_ids_of_the_others(tmp_path):
    store = Store()
    log = write(tmp_path / "runs.jsonl", f"{json.dumps(atif('ls'))}\n{json.dumps(atif('pwd'))}")
    kept, deleted = import_logs(log, store=store).run_ids
    set_failure(kept, store=store, expected="41")
    store.delete(deleted)
    assert reread(store).runs == {kept}


@pytest.mark.parametrize(
    "table",
    [
        "file,outcome,expected\n0000.json,failed,41\n0001,passed,\nlost.json,failed,3\n",
        "Results\n\nFile;Expected;Outcome\nlogs\\0000.json;41;0,5\n0001.json;;TRUE\nlost.json;3;\n",
        '{"file": "0000.json", "expected": 41}\n{"task_id": "0001", "outcome": true}\n{"run": "lost"}\n',
    ],
)
def test_a_table_says_how_each_run_ended(tmp_path, folder_of, analyze, table):
    (first, second, third), said = analyze(folder_of(3), "--results", write(tmp_path / "results.txt", table))
    assert (first["failure"]["kind"], first["failure"]["evidence"][0]["text"]) == ("answer", "41")
    assert (second["outcome"], third["failure"]) == ("passed", None)
    assert [line.rpartition(" ")[2][:4] for line in said.splitlines() if "no run matches" in line] == ["lost"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name,score\na,1\n", "expected CSV or JSONL with a column file"),
        ("file,outcome\na.json,maybe\n", "line 2: the outcome 'maybe'"),
        ("file,expected\na.json,1,250\n", "line 2: more cells than columns"),
        ("file,outcome\n", "the table has no rows"),
        ("task_id,outcome\n7,passed\n7,failed\n", "line 3: line 2 says something else"),
    ],
)
def test_a_table_that_is_unclear_is_refused(tmp_path, folder_of, analyze, table, cause):
    assert cause in analyze(folder_of(1), "--results", write(tmp_path / "t.csv", table), status=1)[1]


def test_passing_tries_that_come_later_in_the_batch_are_paired_without_a_store(tmp_path, pairs):
    for name in "abcde":
        trial(tmp_path, f"task__{name}", reward=float(name != "a"))
    trial(tmp_path, "unrelated__a")
    assert [pairs[run_id] for run_id in Batch(tmp_path).finish().run_ids] == [3, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_stored_tries_are_paired_whichever_came_first(tmp_path, pairs, order):
    other_benchmark = atif("date", task="Tell the time.", task_id=7, reward=1)
    logs = [atif("ls", task_id=7, reward=0), atif("pwd", task_id=7, reward=1), other_benchmark]
    store = Store()
    for number in order:
        import_logs(write(tmp_path / f"{number}.json", logs[number]), store=store)
    (failed,) = store.run_ids(RunFilter(outcome="failed"))
    assert pairs.pop(failed) == 1
    assert import_logs(tmp_path, store=store).already_stored == 3


def test_a_stored_folder_is_not_read_again_for_the_sake_of_one_run_with_a_task(
    tmp_path, chat_log, monkeypatch
):
    write(tmp_path / "0.json", atif("ls", task_id=7, reward=0))
    for number in range(1, 40):
        (tmp_path / f"{number}.json").write_text(chat_log(f"user {number}"))
    import_logs(tmp_path, store=Store())
    names, real = [], work.read_log
    monkeypatch.setattr(work, "read_log", lambda log, **how: names.append(log.name) or real(log, **how))
    assert import_logs(tmp_path, store=Store()).already_stored == 40
    assert set(names) == {str(tmp_path / "0.json")}


def test_many_unrelated_files_are_one_note_and_a_damaged_log_is_still_an_error(folder_of, analyze):
    folder = folder_of(1)
    for number in range(20):
        write(folder / f"note-{number}.txt", "buy milk")
        write(folder / f"data-{number}.json", {"size": number})
    answers, said = analyze(folder)
    assert (len(answers), len(said.splitlines())) == (1, 2)
    assert "Skipped 40 files" in said
    write(folder / "cut.json", '{"messages": [{"role": ')
    assert "cut.json" in analyze(folder, status=1)[1]


def test_a_closed_pipe_changes_neither_the_store_nor_the_exit_status(folder_of, start_analyze, home):
    process = start_analyze(home, folder_of(40), "--fail-on", "failed", "--jobs", "1")
    process.stdout.close()
    process.stderr.close()
    assert process.wait() == 4
    assert len(Store(home).run_ids()) == 40
