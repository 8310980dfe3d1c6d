import json

import pytest

from tests.model.scripted import fails, train_run
from trajdebug import Store
from trajdebug.cli import main
from trajdebug.ingest import dump_run


@pytest.fixture
def analyze(tmp_path, capsys):
    log = tmp_path / "train.json"
    log.write_text(dump_run(train_run()))

    def run(*flags):
        status = main(["analyze", str(log), "--json", "--jobs", "1", *map(str, flags)])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


def test_the_models_diagnosis_is_printed_and_stored_beside_the_rules(analyze, server):
    flags = ("--model", "local", "--api-base", server.url, "--price", "3,15", "--expected", "a 40 euro fare")
    status, (record,), err = analyze(*flags)
    assert (status, record["engine"], record["critical"]["step"]) == (0, "model", 3)
    assert "1 request, 1,000 tokens in, 100 out, $0.0045" in err
    assert "a 40 euro fare" in str(server.requests[0])
    assert [diagnosis.engine for diagnosis in Store().diagnoses(record["run"])] == ["model", "rules"]
    assert "no requests; 1 from the cache" in analyze(*flags)[2]


def test_a_failure_is_not_passed_off_as_the_rules_answer(analyze, server):
    server.policy = lambda body: fails(401, "who are you?")
    status, records, err = analyze("--model", "local", "--api-base", server.url)
    assert (status, records) == (1, [])
    assert "train.json" in err and "wants an API key; set OPENAI_API_KEY" in err


def test_a_dry_run_sends_and_stores_nothing(analyze, server):
    status, (estimate,), _ = analyze("--model", "gpt-4o", "--api-base", server.url, "--dry-run")
    assert (status, estimate["spending"]["requests"], server.requests, Store().runs()) == (0, 1, [], [])
    assert estimate["spending"]["cost"] > 0


def test_waiting_for_batch_replies_is_status_3(analyze, tmp_path):
    status, records, err = analyze("--model", "any", "--batch", tmp_path / "job")
    assert (status, records) == (3, [])
    assert "Wrote 1 request" in err


@pytest.mark.parametrize(
    "flags",
    [
        ["--batch", "job"],
        ["--model", "m", "--passes", "0"],
        ["--model", "m", "--price", "3"],
        ["--model", "m", "--batch", ""],
    ],
)
def test_wrong_usage_is_status_2(analyze, flags):
    with pytest.raises(SystemExit, match="2"):
        analyze(*flags)


@pytest.mark.parametrize("storing", [[], ["--no-store"]])
def test_a_later_passing_try_is_shown_to_the_model_from_the_first_round(analyze, tmp_path, storing):
    passed = train_run(run_id="passed", task_id="lyon", outcome="passed")
    passed.steps[3].text = "An economy seat is yours."
    tries = [train_run(task_id="lyon", outcome="failed"), passed]
    (tmp_path / "train.json").write_text("\n".join(json.dumps(json.loads(dump_run(run))) for run in tries))
    rounds = []
    for _ in range(2):
        assert analyze("--model", "any", "--batch", tmp_path / "job", *storing)[0] == 3
        rounds.append((tmp_path / "job" / "requests.jsonl").read_text())
    (failed,) = [line for line in rounds[0].splitlines() if "Your business seat" in line]
    assert "An economy seat is yours." in failed
    assert rounds[0] == rounds[1]
