import json
import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.model.conftest import no_real_provider, server  # noqa: F401
from tests.model.programs import install
from tests.model.scripted import says
from tests.repair.test_secrecy import booked_wrongly
from tests.support.replaying import REFUND, careful_when_told, refunds
from tests.support.secrets import plant_secrets
from tests.support.workflows import call, make_run
from tests.support.workflows import says as agent_says
from trajdebug import Memory, Store, diagnose, import_logs
from trajdebug.cli import main
from trajdebug.ingest import Call, dump_run
from trajdebug.llm.questions import ToolCall, Turn
from trajdebug.replay.case import make_case
from trajdebug.replay.keeping import step_replays
from trajdebug.replay.suite import write_suite


@pytest.fixture
def model(request):
    return request.getfixturevalue("server")


def replay(capsys, model, *words, log=REFUND):
    assert main(["replay", str(log), "--model", "openai/x", "--api-base", model.url, "--json", *words]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_guidance_is_set_against_the_history_as_it_was(capsys, model):
    model.policy = careful_when_told("An earlier attempt")
    result = replay(capsys, model, "--samples", "4")
    assert [(arm["repeats"]["hits"], arm["effect"]) for arm in result["arms"]] == [(4, None), (0, "better")]
    assert {sample["judged_by"] for arm in result["arms"] for sample in arm["samples"]} == {"call"}
    assert len(model.requests) == 8
    assert sum("An earlier attempt" in json.dumps(body) for body in model.requests) == 4
    assert "issue_refund" in json.dumps(model.requests[0]["tools"])
    assert [kept.step for kept in step_replays(result["run"], Store())] == [10]


def test_a_prompt_that_makes_things_worse_is_marked(capsys, model, tmp_path):
    (tmp_path / "prompt.txt").write_text("Prefer gift cards.", encoding="utf-8-sig")
    model.policy = lambda body: refunds(wrongly=body["messages"][0]["content"] == "Prefer gift cards.")
    result = replay(capsys, model, "--samples", "4", "--system-prompt", str(tmp_path / "prompt.txt"))
    assert result["arms"][1]["effect"] == "worse"


@pytest.mark.parametrize(("helps", "effect"), [(True, "better"), (False, "worse")])
def test_the_result_is_kept_with_the_lesson(capsys, model, helps, effect):
    import_logs(REFUND, store=Store())
    (lesson,) = Memory().lessons()
    model.policy = lambda body: refunds(wrongly=("<failure_memory>" in json.dumps(body)) != helps)
    replay(capsys, model, "--samples", "4", "--lesson", lesson.id)
    kept = Memory().lesson(lesson.id)
    assert (kept.replay.effect, kept.in_use) == (effect, helps)


def test_a_mistake_in_words_is_judged_by_the_model(capsys, model, tmp_path):
    (tmp_path / "log.json").write_text(dump_run(make_run(call("look"), agent_says("It cannot be done."))))

    def policy(body):
        last = body["messages"][-1]["content"]
        if "same mistake" in last:
            return says(json.dumps({"reason": "It declines.", "same_mistake": "No way" in last}))
        return says("I will try." if "An earlier attempt" in last else "No way.")

    model.policy = policy
    result = replay(capsys, model, "--step", "2", "--samples", "2", log=tmp_path / "log.json")
    assert [arm["repeats"]["hits"] for arm in result["arms"]] == [2, 0]
    assert result["arms"][0]["samples"][0]["judged_by"] == "model"


@pytest.mark.parametrize(
    ("expected", "seat", "meal", "repeats"),
    [
        ("book_seat", "row_12A", "soup", True),
        ("book_seat", "row_77Z", "fish", False),
        ("cancel_seat", "row_77Z", "soup", True),
    ],
)
def test_what_was_blamed_makes_the_mistake_whatever_else_changes(expected, seat, meal, repeats):
    run = booked_wrongly()
    run.steps[0].calls[0].arguments = '{"seat": "row_12A", "meal": "fish"}'
    run.failure.expected_calls = [Call(name=expected, arguments='{"seat": "row_77Z", "meal": "soup"}')]
    again = ToolCall(name="book_seat", arguments=json.dumps({"meal": meal, "seat": seat}))
    assert make_case(run, diagnose(run), step=1).mistake.repeated_by(Turn(calls=[again])) is repeats


def test_batch_files_take_the_requests_and_give_the_replies(capsys, tmp_path):
    words = ["replay", str(REFUND), "--model", "openai/x", "--batch", str(tmp_path), "--samples", "2"]
    assert main(words) == 3
    requests = [json.loads(line) for line in (tmp_path / "requests.jsonl").read_text().splitlines()]
    replies = [{"custom_id": each["custom_id"], "response": {"body": refunds(True)[1]}} for each in requests]
    (tmp_path / "replies.jsonl").write_text("\n".join(map(json.dumps, replies)))
    assert (len(requests), main(words)) == (4, 0)
    assert capsys.readouterr().out.count("The mistake came back in 2 of 2") == 2


def test_a_regression_test_fails_and_then_passes_outside_the_checkout(model, tmp_path):
    model.policy = lambda _: refunds(wrongly=True)
    # The second run asks a program, which spares it the seconds that litellm takes to load.
    careful = install(tmp_path, "careful", """print('{"calls": []}' * ("the card that paid." in prompt))""")
    (tmp_path / "prompt.txt").write_text("Refund to the card that paid.")
    assert main(["cases", str(REFUND), "-o", str(tmp_path / "suite")]) == 0
    settings = {"AGENT_MODEL": "openai/x", "AGENT_API_BASE": model.url, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    environment = {**os.environ, **settings, "PYTHONPATH": str(Path(__file__).parents[2])}

    def failures(*words):
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "suite", *words],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
        )
        report = ElementTree.parse(tmp_path / "suite/junit.xml")
        assert len(report.findall(".//testcase")) == 1
        return done.returncode, [failure.text for failure in report.iter("failure")]

    status, (text,) = failures()
    assert (status, "came back in 3 of 3" in text) == (1, True)
    del environment["AGENT_API_BASE"]
    assert failures("--agent-prompt=prompt.txt", f"--agent-command={careful}") == (0, [])


def test_a_case_holds_no_secret_no_folder_and_no_answer(tmp_path):
    planted, booking = plant_secrets(), booked_wrongly()
    planted.run.id, planted.run.project = "planted", "/home/login-of-someone/work"
    last = max(step.step for step in planted.run.steps if step.role == "agent" and not step.parent)
    cases = [make_case(planted.run, diagnose(planted.run), step=last), make_case(booking, diagnose(booking))]
    write_suite(cases, tmp_path)
    written = "\n".join(f"{file.name} {file.read_text('utf-8')}" for file in tmp_path.glob("cases/*"))
    assert len(planted.left_in(planted.run.model_dump_json())) > 150
    assert planted.left_in(written) == []
    assert "row_12A" in written
    assert "row_77Z" not in written
    assert "login-of-someone" not in written
