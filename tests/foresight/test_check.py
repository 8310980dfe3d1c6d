import itertools
import json

import pytest

from samples.warehouse.world import ACTIONS_FILE
from tests.model.scripted import ModelServer, fails, says
from trajdebug import Diagnosis, ModelSettings, Run, Store, TrajdebugError, check, load_actions
from trajdebug.cli import main
from trajdebug.ingest import Call, Step

TOOLS = [
    {
        "name": "renew_loan",
        "input_schema": {
            "type": "object",
            "properties": {"loan_id": {"type": "string"}, "weeks": {"type": "integer", "maximum": 4}},
            "required": ["loan_id"],
        },
    },
    {"type": "function", "function": {"name": "get_loan"}},
]
_numbers = itertools.count(1000)


def planned(name, **arguments):
    return {"name": name, "arguments": arguments}


def made(name, result, **arguments):
    text = result if isinstance(result, str) else json.dumps(result)
    return Call(name=name, arguments=json.dumps(arguments), result=text, error=text.startswith("Error"))


def run_of(*calls, task="Help me with my loans"):
    steps = [Step(step=number, actor="agent", calls=[call]) for number, call in enumerate(calls, 1)]
    return Run(id=f"run{next(_numbers)}", task=task, steps=steps)


def keep(*calls):
    run = run_of(*calls)
    Store().add(run, Diagnosis(run=run.id, file="", outcome="unknown", steps=len(calls)))
    return run


def looked_up(loan, **fields):
    return made("get_loan", {"loan_id": loan, **fields}, loan_id=loan)


def keep_renewal(result, **fields):
    loan = f"L{next(_numbers)}"
    return keep(looked_up(loan, **fields), made("renew_loan", result, loan_id=loan))


def warnings(plan, **options):
    """For each call, the kind of its strongest reason to fail, or None."""
    return [found.reasons[0].kind if found.verdict == "fails" else None for found in check(plan, **options)]


def test_it_abstains_when_it_knows_nothing():
    (forecast,) = check(planned("renew_loan", loan_id="L77"))
    assert (forecast.verdict, forecast.risk, forecast.reasons) == ("unsure", None, [])


def test_unknown_tools_and_schema_breaches():
    plan = [
        planned("renew_lone", loan_id="L77"),
        planned("renew_loan", weeks=9),
        {"function": {"name": "get_loan", "arguments": '{"loan_id": "L77'}},
        {"type": "tool_use", "name": "renew_loan", "input": {"loan_id": "L77", "weeks": 2}},
    ]
    assert warnings(plan, tools=TOOLS) == ["unknown_tool", "schema", "schema", None]
    typo, breach, *_ = check(plan, tools=TOOLS)
    assert "Did you mean renew_loan?" in typo.reasons[0].text and len(breach.reasons) == 2


def test_a_schema_that_cannot_be_used_is_reported_and_never_a_verdict():
    (forecast,) = check(planned("a"), tools=[{"name": "a", "parameters": {"$ref": "other.json"}}])
    assert forecast.verdict == "unsure" and "Could not check the schema" in forecast.warnings[0]


def test_a_tool_that_no_stored_run_called_is_only_a_warning_when_misspelt():
    keep_renewal("ok")
    assert warnings([planned("renew_loans"), planned("pay_fine")]) == ["unknown_tool", None]


@pytest.mark.parametrize(
    ("loan", "kind"), [("L77", None), ("#L88", None), ("card_5521", None), ("L99", "missing_input")]
)
def test_an_id_must_come_from_somewhere(loan, kind):
    after = run_of(made("list_loans", ["L77"]), task="Renew l88 with card 5521")
    assert warnings(planned("renew_loan", loan_id=loan), after=after) == [kind]


def test_a_placeholder_needs_an_earlier_call_that_yields_it():
    for _ in range(10):
        keep_renewal("ok", weeks=2)
    plan = [
        planned("renew_loan", loan_id="{{loan_id}}"),
        planned("get_loan", loan_id="L77"),
        planned("renew_loan", loan_id="${2.loan_id}", weeks="$2.weeks"),
        planned("renew_loan", loan_id="${2.isbn}"),
        planned("renew_loan", loan_id="${9.loan_id}"),
        planned("renew_loan", loan_id="${1.loan_id}"),
    ]
    assert warnings(plan, tools=TOOLS) == ["missing_input", None, None, *["missing_input"] * 3]


def test_declared_actions_are_rehearsed_in_order():
    state = {"dock": ["bolts", "nuts"], "shelves": {}}
    plan = [
        planned("store", item="bolts", shelf="shelf_01"),
        planned("store", item="nuts", shelf="shelf_01"),
        planned("store", item="nuts", shelf="shelf_02"),
    ]
    forecasts = check(plan, actions=load_actions(ACTIONS_FILE), state=state)
    assert [forecast.verdict for forecast in forecasts] == ["works", "fails", "works"]
    assert "bolts" in forecasts[1].reasons[0].text and state["dock"] == ["bolts", "nuts"]
    stateless = check(plan[0], actions=load_actions(ACTIONS_FILE))[0]
    assert stateless.verdict == "unsure" and stateless.warnings


@pytest.mark.parametrize(
    ("error", "between", "amount", "kind"),
    [
        ("Error: the fine is 12, not 10", [], 10, "repeat"),
        ("Error: the fine is 12, not 10", [], 11, "ignores"),
        ("Error: the fine is 12, not 10", [], 12, None),
        ("Error: the fine is 12, not 10", [made("update_fine", "ok")], 10, None),
        ("Error: timed out", [], 10, None),
    ],
)
def test_a_retry_is_judged_by_the_error_before_it(error, between, amount, kind):
    after = run_of(made("pay_fine", error, amount=10), *between)
    assert warnings(planned("pay_fine", amount=amount), after=after)[0] == kind


def test_a_record_seen_earlier_can_rule_a_call_out():
    cards = {"card_11": {"id": "card_11", "balance": 5}}
    ledger = [{"payment_id": "card_11", "balance": 900}]
    after = run_of(looked_up("L11", status="open", cards=cards), looked_up("L22", status="lost", past=ledger))
    plan = [
        planned("top_up", payment_id="card_11", amount=6),
        planned("pay_fine", payment_id="card_11", amount=6),
        planned("pay_fine", payment_id="card_11", amount=5),
    ]
    assert warnings(plan, after=after) == [None, "overdraws", None]


def test_a_rule_is_distilled_from_failures_and_trusted_in_full_from_ten_observations():
    def renewal(**fields):
        return check(planned("renew_loan", loan_id="L77"), after=run_of(looked_up("L77", **fields)))[0]

    for _ in range(2):
        keep_renewal("Error: reserved by another reader", hold="reserved", genre="poetry")
    keep_renewal("ok", hold="none", genre="crime")
    assert renewal(hold="reserved").verdict == "unsure"
    risks = []
    for _ in range(8):
        keep_renewal("ok", hold="none", genre="crime")
        risks.append(renewal(hold="reserved").reasons[0].risk)
    assert risks[:7] == sorted(set(risks)) and risks[6] == risks[7]
    forecast = renewal(hold="reserved")
    assert forecast.verdict == "fails" and "hold: reserved" in forecast.reasons[0].text
    assert renewal(hold="none", genre="poetry").verdict != "fails"


def test_similar_calls_are_shown_and_go_with_their_run():
    kept = [keep(made("bash", "Error: no such target", command="make docs")) for _ in range(10)]
    keep(*[made("bash", "ok", command=f"cat file{number}") for number in range(60)])
    failing, other = check([planned("bash", command="make docs"), planned("bash", command="make test")])
    assert (failing.verdict, failing.similar[0].result, other.verdict) == (
        "fails",
        "Error: no such target",
        "unsure",
    )
    Store().delete(*(run.id for run in kept))
    assert b"no such target" not in Store().path.read_bytes()
    assert warnings(planned("bash", command="make docs")) == [None]


def test_the_model_is_asked_once_and_only_about_unseen_actions():
    keep_renewal("ok")
    plan = [planned("shelve_book", row=0), planned("renew_loan", loan_id="L77")]
    with ModelServer() as server:
        server.script = [says('{"reason": "Rows count from 1.", "verdict": "fails"}'), fails(400, "no")]
        model = ModelSettings("openai/x", api_base=server.url)
        assert warnings(plan, model=model) == warnings(plan, model=model) == ["model", None]
        assert len(server.requests) == 1
        (refused,) = check(planned("burn_book"), model=model)
    assert refused.verdict == "unsure" and "Could not ask the model" in refused.warnings[0]


@pytest.mark.parametrize("plan", [[], [3], {"arguments": {}}, "renew_loan", None])
def test_what_is_no_plan_is_refused(plan):
    with pytest.raises(TrajdebugError, match="the plan"):
        check(plan)


def test_half_a_surrogate_pair_is_no_obstacle():
    keep_renewal("ok")
    assert check(json.loads('{"name": "pay\\ud83d", "arguments": {"a": "\\ud83d"}}'))[0].name == "pay?"


def test_the_command(capsys, tmp_path):
    run = keep(made("pay_fine", "Error: no", amount=10), made("pay_fine", "Error: no", amount=10))
    file = tmp_path / "plan.jsonl"
    file.write_text("\r\n".join([json.dumps(planned("pay_fine", amount=10))] * 2), encoding="utf-16")
    assert main(["check", str(file), "--after", run.id, "--before-step", "2", "--strict"]) == 4
    assert "1. pay_fine: will probably fail" in capsys.readouterr().out
    assert main(["check", str(file), "--after", run.id, "--before-step", "1", "--strict", "--json"]) == 0
    assert [json.loads(line)["verdict"] for line in capsys.readouterr().out.splitlines()] == ["unsure"] * 2
    assert main(["check", '{"name": ']) == 1
    assert "not valid JSON" in capsys.readouterr().err
