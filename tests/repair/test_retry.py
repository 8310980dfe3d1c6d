import json
import shlex
import sys
from pathlib import Path

import pytest

from samples.warehouse.agents import Script
from samples.warehouse.loop import Shift
from samples.warehouse.world import ACTIONS_FILE, Warehouse
from trajdebug import Store, import_logs, read_runs
from trajdebug.cli import main
from trajdebug.ingest import dump_run
from trajdebug.repair.retry import retries_of

ROOT = Path(__file__).parents[2]
FAILED, PASSED = (
    str(ROOT / "samples/logs" / name) for name in ("boot-refund.json", "boot-refund-passed.json")
)
PYTHON = shlex.quote(sys.executable)
SHIFT = f"{PYTHON} -m samples.warehouse --seed 4 --steps 60 --resume {{resume}} -o {{log}}"


@pytest.fixture(autouse=True)
def in_checkout(monkeypatch, tmp_path):
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


@pytest.fixture
def broken(tmp_path):
    """A failed shift's log, its warehouse, and the step of its fault."""
    world, agent = Warehouse(4, 60), Script(4, fault="delete", at=20)
    Shift(world, agent).run(tmp_path / "shift.jsonl")
    assert world.unfinished()
    return str(tmp_path / "shift.jsonl"), world, agent.fault_step


def repair(capsys, *arguments):
    assert main(["repair", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def python(code):
    return f"{PYTHON} -c {shlex.quote(code)}"


@pytest.mark.parametrize(
    ("flags", "verdict"),
    [
        ("--fault delete --at 20", "fixed"),
        ("--fault delete --at 20 --repeat-fault --slips 0.06", "same_error"),
        ("--fault missed --at 30 --repeat-fault", "new_error"),
    ],
)
def test_the_warehouse_is_repaired_resumed_and_diagnosed_again(capsys, broken, flags, verdict):
    log, _, fault_step = broken
    record = repair(capsys, log, "--run", f"{SHIFT} {flags}")
    assert (record["step"], record["retry"]["verdict"]) == (fault_step, verdict)
    assert [link.verdict for link in retries_of(record["run"], Store())] == [verdict]


def test_the_way_out_starts_from_the_given_state_and_goes_into_the_resume_file(capsys, broken, tmp_path):
    log, world, _ = broken
    (tmp_path / "world.json").write_text(json.dumps(world.snapshot()), encoding="utf-16")
    files = ["--actions", str(ACTIONS_FILE), "--state", str(tmp_path / "world.json")]
    repair(capsys, log, *files, "-o", str(tmp_path / "resume.json"))
    notes = json.loads((tmp_path / "resume.json").read_text())["repair"]
    for call in notes["way_out"]:
        assert not world.execute(call["name"], call["arguments"]).error
    assert world.unfinished() == []
    assert "shelves" in notes["state"]


def test_without_an_actions_file_they_are_learned_from_the_stored_runs(capsys, broken, tmp_path):
    log, world, _ = broken
    for seed in (1, 2):
        Shift(Warehouse(seed), Script(seed)).run(tmp_path / "sound.jsonl")
        import_logs(tmp_path / "sound.jsonl", store=Store())
    (tmp_path / "world.json").write_text(json.dumps(world.snapshot()))
    (tmp_path / "goal.json").write_text(json.dumps(json.loads(ACTIONS_FILE.read_text())["goal"]))
    files = ["--goal", str(tmp_path / "goal.json"), "--state", str(tmp_path / "world.json")]
    way_out = repair(capsys, log, *files)["way_out"]
    assert [call["name"] for call in way_out["calls"]] == ["pack", "ship"]
    assert "learned from runs" in way_out["explanation"]


def test_without_a_state_or_actions_it_says_why_there_is_no_way_out(capsys, tmp_path):
    (tmp_path / "goal.json").write_text('{"refunded": true}')
    for flags, reason in [
        (["--actions", str(ACTIONS_FILE)], "holds no state"),
        ([], "no action is declared"),
    ]:
        way_out = repair(capsys, FAILED, "--goal", str(tmp_path / "goal.json"), *flags)["way_out"]
        assert way_out["calls"] is None
        assert reason in way_out["explanation"]


@pytest.mark.parametrize("text", ["{", "[]", "7", '[{"path": "a", "op": "nearly"}]'])
def test_a_bad_goal_is_named(capsys, tmp_path, text):
    (tmp_path / "goal.json").write_text(text)
    assert main(["repair", FAILED, "--goal", str(tmp_path / "goal.json")]) == 1
    assert "goal.json: " in capsys.readouterr().err


@pytest.mark.parametrize(
    "code",
    [
        f"import shutil, os; shutil.copy({PASSED!r}, os.environ['TRAJDEBUG_LOG'])",
        f"import sys, json; json.load(open(sys.argv[1])); print('working'); print({PASSED!r})",
        f"import sys; sys.stdout.buffer.write(open({PASSED!r}, 'rb').read()); sys.exit(5)",
    ],
)
def test_a_runner_may_write_name_or_print_its_log(capsys, tmp_path, code):
    assert repair(capsys, FAILED, "--run", python(code))["retry"]["verdict"] == "fixed"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--run", "no-such-runner-here"], "cannot start no-such-runner-here"),
        (["--run", "'open"], "cannot read the command"),
        (["--run", python("raise SystemExit(4)")], "status 4 and left no log"),
        (["--run", python("print('hello')")], "the retry's files are in"),
        (["--run", python("import time; time.sleep(30)"), "--run-timeout", "0.2"], "stopped after 0.2 s"),
    ],
)
def test_a_runner_that_fails_is_explained(capsys, arguments, message):
    assert main(["repair", FAILED, *arguments]) == 1
    assert message in capsys.readouterr().err


def test_a_passing_run_of_another_task_is_no_fix(capsys, tmp_path, chat_log):
    (tmp_path / "failed.json").write_text(chat_log("Ada"))
    (tmp_path / "other.json").write_text(chat_log("Ada", outcome="passed").replace("A-77", "A-78901"))
    assert main(["repair", str(tmp_path / "failed.json"), "--link", str(tmp_path / "other.json")]) == 1
    assert "another task" in capsys.readouterr().err
    assert not Store().run_ids()


def test_a_retry_without_an_outcome_is_not_called_fixed(capsys, tmp_path):
    messages = [
        {"role": "user", "content": read_runs(FAILED)[0].task},
        {"role": "assistant", "content": "Which order?"},
    ]
    (tmp_path / "again.json").write_text(json.dumps(messages))
    assert repair(capsys, FAILED, "--link", str(tmp_path / "again.json"))["retry"]["verdict"] == "unconfirmed"


def test_an_error_in_the_kept_history_is_not_the_retrys_own(capsys, tmp_path):
    run = read_runs(FAILED)[0]
    run.steps[-1].text, run.steps[-1].calls = "Goodbye.", []
    (tmp_path / "again.json").write_text(dump_run(run))
    retry = repair(capsys, FAILED, "--step", "13", "--link", str(tmp_path / "again.json"))["retry"]
    assert retry["verdict"] == "new_error" and "step 10" not in retry["explanation"]


def test_the_same_wrong_call_in_other_words_is_the_same_error(capsys, tmp_path):
    (tmp_path / "again.json").write_text(Path(FAILED).read_text().replace("too small", "too tight"))
    assert repair(capsys, FAILED, "--link", str(tmp_path / "again.json"))["retry"]["verdict"] == "same_error"


def test_deleting_either_run_removes_the_link(capsys):
    for end in ("run", "retry"):
        link = repair(capsys, FAILED, "--link", PASSED)["retry"]
        assert len(retries_of(link["retry"], Store())) == 1
        Store().delete(link[end])
        assert retries_of(link["run"], Store()) == []
