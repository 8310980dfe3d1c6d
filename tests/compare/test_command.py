import json
from pathlib import Path

from tests.support.workflows import call, make_run
from trajdebug import Store, diagnose
from trajdebug.cli import main
from trajdebug.compare.references import passing_runs

LOGS = Path(__file__).parents[2] / "samples/logs"
FAILED, PASSED = str(LOGS / "boot-refund.json"), str(LOGS / "boot-refund-passed.json")


def test_json_holds_the_distance_and_the_divergence(capsys):
    assert main(["compare", FAILED, "--against", PASSED, "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert 0 < record["distance"] < 1
    assert record["divergence"]["step"] == 10
    assert record["divergence"]["differences"][0]["argument"] == "payment_method_id"


def test_stored_passing_runs_of_the_task_are_the_default(capsys):
    assert main(["compare", FAILED]) == 1
    assert "no passing run of the same task is stored" in capsys.readouterr().err
    main(["analyze", PASSED])
    assert main(["compare", FAILED]) == 0
    shown = capsys.readouterr().out
    assert "The runs part at step 10" in shown
    assert "not a verdict" in shown


def test_offers_tell_the_same_task_from_one_that_reads_alike():
    template, store = "Solve this, taking all the care in the world.\n" * 12, Store()
    tasks = {
        "same": ("Please refund the boots of order ord_77.", "passed"),
        "reworded": ("Refund the boots from order ord_77, please!", "passed"),
        "failed": ("Please refund the boots of order ord_77.", "failed"),
        "another order": ("Please refund the boots of order ord_78.", "passed"),
        "only the template": ("Paint the fence.", "passed"),
    }
    for name, (task, outcome) in tasks.items():
        run = make_run(call(name), task=template + task, outcome=outcome, file=name)
        store.add(run, diagnose(run))
    offers = passing_runs(make_run(call("look"), task=template + tasks["same"][0]), store)
    assert [(offer.run.file, offer.same_task) for offer in offers] == [("same", True), ("reworded", False)]
