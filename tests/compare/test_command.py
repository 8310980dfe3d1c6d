import json
from pathlib import Path

from tests.support.workflows import call, make_run
from trajdebug import Store, diagnose
from trajdebug.cli import main
from trajdebug.compare.references import passing_runs
from trajdebug.ingest import LogFile, read_log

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


def test_a_task_id_outweighs_the_words_of_the_task():
    store = Store()
    for name, task, task_id in [("a", "Hello!", "7"), ("b", "Move my booking.", "8")]:
        run = make_run(call(name), task=task, outcome="passed", file=name)
        run.task_id = task_id
        store.add(run, diagnose(run))
    failed = make_run(call("look"), task="Move my booking.")
    for task_id, files in [("7", ["a"]), ("9", []), (None, ["b"])]:
        failed.task_id = task_id
        assert [offer.run.file for offer in passing_runs(failed, store)] == files


def test_dialogues_that_open_alike_are_told_apart_by_what_the_user_names():
    def dialogue(opening, booking):
        reply = {"role": "user", "content": f"It is {booking}."}
        messages = [{"role": "user", "content": opening}, {"role": "assistant", "content": "Which?"}, reply]
        data = json.dumps({"messages": messages, "reward": 1}).encode()
        return next(iter(read_log(LogFile.from_bytes(booking, data))))

    store = Store()
    for run in (dialogue("Please move my booking.", "BK-100"), dialogue("Move my booking, please", "BK-200")):
        store.add(run, diagnose(run))
    offers = passing_runs(dialogue("Please move my booking.", "BK-200"), store)
    found = [(offer.run.file, offer.same_task, offer.same_things) for offer in offers]
    assert found == [("BK-200", False, True), ("BK-100", False, False)]
