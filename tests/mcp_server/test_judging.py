"""The calling agent as the model."""

import inspect
import json
import re
from pathlib import Path

import pytest

from tests.model.scripted import CONFLICT, VERDICT, train_run
from trajdebug import Store, TrajdebugError, diagnose
from trajdebug.cli import main
from trajdebug.diagnosis.gate import locate
from trajdebug.diagnosis.judge.replies import Review
from trajdebug.ingest import Failure

server = pytest.importorskip("trajdebug.mcp_server", exc_type=ImportError)


@pytest.fixture
def tools():
    return server.Tools(Store(), None)


def keep(run):
    Store().add(run, diagnose(run))
    return run.id


def test_an_invented_quote_is_named_and_can_be_mended(tools):
    run = keep(train_run())
    invented = {**CONFLICT, "reference": {"step": 0, "text": "Never spend above 50 euros"}}
    answer = tools.submit_diagnosis(run, Review.model_validate({**VERDICT, "errors": [invented]}))
    assert answer["critical"]["basis"] == "suspect"
    assert answer["rejected"] == [
        "The error at step 3 was dropped: “Never spend above 50 euros” is not in step 0."
    ]
    answer = tools.submit_diagnosis(run, Review.model_validate(VERDICT), "careful-1")
    assert (answer["rejected"], answer["stands"]["engine"]) == ([], "model")
    stored = Store().diagnosis(run)
    assert (stored.model, stored.critical.step, stored.critical.grounds) == ("careful-1", 3, "conflict")


def test_a_real_run_goes_from_its_file_to_a_stored_diagnosis(tools, corpus):
    log = str(max((corpus / "swe-verified").iterdir(), key=lambda file: file.stat().st_size))
    case = tools.get_case(log)
    assert case["folded"] and len(case["case"]) < 60_000
    first, *_, last = tools.search_steps(log, "/testbed", first=1)["matches"]
    error = {**CONFLICT, "step": last["step"], "commitment": last["text"], "reference": first}
    reply = {"errors": [error], "ranking": [{"step": last["step"], "probability": 0.9}]}
    assert tools.submit_diagnosis(log, Review.model_validate(reply))["rejected"] == []
    diagnoses = {found.engine: found for found in Store().diagnoses(case["run"])}
    quote = diagnoses["model"].critical.reference
    assert "rules" in diagnoses and locate(Store().run(case["run"]), quote) == quote


def test_the_case_holds_what_the_user_said_went_wrong(tools, chat_log):
    (found,) = tools.diagnose(log=chat_log("Ada"), failure="The order was shipped anyway.")["runs"]
    assert "The order was shipped anyway." in tools.get_case(found["run"])["case"]


def test_a_search_goes_on_where_it_stopped(tools):
    run, steps, first = keep(train_run(filler=100)), [], 0
    while first is not None:
        page = tools.search_steps(run, "REMINDER", first)
        steps, first = steps + [match["step"] for match in page["matches"]], page["next"]
        assert len(json.dumps(page)) < 10_000
    assert steps == list(range(5, 105))


@pytest.mark.parametrize(
    ("changes", "step", "problem"),
    [
        ({}, 9, "step 9 is not one of"),
        ({"outcome": "passed"}, 3, "passed"),
        ({"failure": Failure(kind="infrastructure", summary="The tests never ran.")}, 3, "broke"),
    ],
)
def test_nothing_is_stored_where_no_such_step_can_be_blamed(tools, changes, step, problem):
    run = keep(train_run(**changes))
    with pytest.raises(TrajdebugError, match=problem):
        tools.submit_diagnosis(run, Review(ranking=[{"step": step, "probability": 1}]))
    assert [found.engine for found in Store().diagnoses(run)] == ["rules"]


def test_the_skill_and_the_manual_name_the_servers_tools(capsys):
    assert main(["mcp", "--skill"]) == 0
    skill = capsys.readouterr().out
    tools = {name for name, _ in inspect.getmembers(server.Tools, inspect.isfunction) if name[0] != "_"}
    assert skill.startswith("---\nname: trajdebug\ndescription: ")
    assert set(re.findall(r"`([a-z]+_[a-z]+)`", skill)) <= tools
    manual = (Path(__file__).parents[2] / "docs/models.md").read_text(encoding="utf-8")
    assert set(re.findall(r"\w+", " ".join(re.findall(r"(?m)^\| (`.*?) \|", manual)))) == tools
