import json
import shlex
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from random import Random

import pytest

from tests.support.replaying import REFUND, runner
from tests.support.workflows import call, make_run
from trajdebug import Store, diagnose, read_runs
from trajdebug.cli import main
from trajdebug.replay.experiment import experiment
from trajdebug.replay.trials import stored_replays

RUN = make_run(*(call("get_record", record=number) for number in range(40)), outcome="failed")


@pytest.fixture(autouse=True)
def own_temporary_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))


def simulate(chance, seed, **options):
    random = Random(seed)

    def perform(trials):
        return [each.model_copy(update={"passed": random.random() < chance(each)}) for each in trials]

    return experiment(RUN, diagnose(RUN), perform, **options)


def replay(capsys, command, *words):
    assert main(["replay", str(REFUND), "--run", command, "--json", *words]) == 0
    out, err = capsys.readouterr()
    return json.loads(out), err


@pytest.mark.parametrize("cause", [1, 17, 40])
def test_the_cause_is_found_wherever_it_lies(cause):
    assert simulate(lambda trial: 0.8 if trial.start <= cause else 0.1, cause).step == cause


@pytest.mark.parametrize(("chance", "why"), [(0.05, "from the very start"), (0.9, "failed run kept")])
def test_with_no_cause_it_is_inconclusive(chance, why):
    found = simulate(lambda _: chance, 1)
    assert (found.step, why in found.explanation) == (None, True)


@pytest.mark.parametrize("budget", [1, 7, 30])
def test_the_budget_holds(budget):
    assert len(simulate(lambda trial: trial.start <= 9, 0, budget=budget).trials) <= budget


def test_guidance_that_hurts_is_called_so():
    found = simulate(lambda trial: trial.start <= 9 and trial.arm != "guided", 0)
    assert "makes things worse" in found.guidance_result()


def test_a_confirmed_step_becomes_the_critical_one(capsys, tmp_path):
    result, err = replay(capsys, runner(tmp_path, 7), "--logs", str(tmp_path / "new/logs.zip"))
    assert (result["verdict"], result["step"]) == ("confirmed", 7)
    assert "irreversible" in err.partition("From step")[0]
    critical = Store().diagnosis(result["run"]).critical
    assert (critical.step, critical.grounds) == (7, "replay")
    assert Store().run_ids() == [result["run"]]
    assert {"from": 7, "guided": True, "trials": 6, "passed": 6} in result["points"]
    resumes = [json.loads(file.read_text()) for file in tmp_path.glob("started-*")]
    assert len(resumes) == result["trials"] == len(zipfile.ZipFile(tmp_path / "new/logs.zip").namelist())
    for resume in resumes:
        assert ("An earlier attempt" in json.dumps(resume["messages"])) == bool(resume["repair"]["guidance"])


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_killed_search_carries_on(capsys, tmp_path, ending):
    (tmp_path / "hold").touch()
    command, run = runner(tmp_path, 7), read_runs(REFUND)[0]
    words = [sys.executable, "-m", "trajdebug", "replay", str(REFUND), "--run", command, "--jobs", "1"]
    process = subprocess.Popen(words, cwd=Path(__file__).parents[2], stderr=subprocess.DEVNULL)
    try:
        while len(list(tmp_path.glob("started-*"))) < 5 and process.poll() is None:
            time.sleep(0.05)
        getattr(process, ending)()
        process.wait(30)
    finally:
        (tmp_path / "hold").unlink()
    assert [len(kept.trials) for kept in stored_replays(run.id, Store()).values()] == [4]
    result, _ = replay(capsys, command, "--budget", "6")
    assert (result["trials"], len(list(tmp_path.glob("started-*")))) == (6, 7)


@pytest.mark.parametrize(
    ("code", "problem"),
    [
        ("import sys; sys.exit('no key')", "(no key) and left no log"),
        ("""print('[{"role": "user", "content": "a"}, {"role": "assistant", "content": "b"}]')""", "whether"),
    ],
)
def test_a_trial_without_an_outcome_is_not_a_failure(capsys, code, problem):
    assert main(["replay", str(REFUND), "--run", shlex.join([sys.executable, "-S", "-c", code])]) == 1
    assert problem in capsys.readouterr().err.splitlines()[-1]
    assert Store().diagnosis(read_runs(REFUND)[0].id).engine == "rules"
