import csv
import io
import json
from fractions import Fraction
from itertools import product
from math import comb

import pandas as pd
import pytest

from trajdebug import Patterns, RunFilter, Store, diagnose, export_table, import_logs
from trajdebug.cli import main
from trajdebug.diagnosis.records import Correction
from trajdebug.ingest import Failure, LogFile, read_log
from trajdebug.memory.library import Memory
from trajdebug.patterns import BREAKDOWNS
from trajdebug.patterns.changes import fisher_exact
from trajdebug.patterns.export import to_csv

CANCEL = {}
REFUND = {"tool": "refund_order", "error": "Error: amount exceeds the limit"}
SHIP = {"tool": "update_address", "error": "Error: address is invalid"}
PASS = {"error": "Cancelled.", "outcome": "passed"}


@pytest.fixture
def batch(chat_log):
    def store(tag, *kinds):
        """One run of each kind. The same position is the same task in every batch."""
        lines = (chat_log(f"customer {number}", **kind) for number, kind in enumerate(kinds))
        log = LogFile.from_bytes(f"{tag}.jsonl", "\n".join(lines).encode())
        import_logs(log, store=Store(), tags=[tag])
        return Patterns(where=RunFilter(tags=[tag]))

    return store


def test_mistakes_are_ranked_by_the_failures_they_explain(batch):
    patterns = batch("v1", REFUND, *[CANCEL] * 5, REFUND, SHIP, PASS, PASS)
    table = patterns.mistakes(top=2)
    assert table[["tool", "runs", "share"]].to_numpy().tolist() == [
        ["cancel_order", 5, 5 / 8],
        ["refund_order", 2, 2 / 8],
    ]
    assert patterns.headline(2) == "10 runs: 8 failed, 2 passed. The top 2 of 3 causes are found in 7 runs."
    assert "refund_order" in table["what_went_wrong"][1] and table["advice"].str.len().min() > 0
    for run_id in table["examples"][1]:
        assert Store().run(run_id).step(1).calls[0].name == "refund_order"


def test_unknown_outcomes_are_not_failures_and_tasks_pair_by_their_id(chat_log):
    store = Store()
    for tag, task_id, outcome in [
        ("a", "1", "failed"),
        ("a", "2", "unknown"),
        ("b", "1", "passed"),
        ("b", "3", "failed"),
    ]:
        (run,) = read_log(LogFile.from_bytes("log.json", chat_log(tag + task_id).encode()))
        run.task_id, run.outcome = task_id, outcome
        store.add(run, diagnose(run), tags=[tag])
    before, after = (Patterns(store, RunFilter(tags=[tag])) for tag in "ab")
    assert before.mistakes()[["failed", "unknown", "share"]].to_numpy().tolist() == [[1, 1, 1]]
    assert len(before.failures) == 1 and "1 failed, 1 of unknown outcome" in before.headline()
    assert before.compare_tasks(after)["change"].tolist() == ["better"]
    assert before.pairing(after).startswith("Paired 1 of 3 tasks. The other 2 could not be paired")


def test_a_broken_checker_is_no_failure_and_makes_no_mistake_look_rarer(batch, chat_log):
    before, store = batch("before", CANCEL, PASS), Store()
    store.tag(list(before.runs["run"]), ["after"])
    for name in ("Ann", "Bo"):
        (run,) = read_log(LogFile.from_bytes("log.json", chat_log(name).encode()))
        run.failure = Failure(kind="infrastructure", summary="No test ran.")
        store.add(run, diagnose(run), tags=["after"])
    after = Patterns(where=RunFilter(tags=["after"]))
    assert after.headline().startswith("4 runs: 1 failed, 1 passed, 2 not judged.")
    assert after.mistakes().loc[1, ["runs", "share", "share_failed"]].tolist() == [1, 1, 1]
    assert before.compare(after)[["change", "share_after"]].to_numpy().tolist() == [
        ["new", 0.5],
        ["same", 0.5],
    ]


def test_patterns_follow_merges_and_retirements(batch):
    kept, other = batch("v1", CANCEL, CANCEL, REFUND).mistakes()["mistake"]
    Memory().retire(Memory().merge(kept, other).id)
    assert Patterns().mistakes()[["runs", "advice", "status"]].to_numpy().tolist() == [[3, "", "retired"]]


def test_breakdowns_and_fates_add_up(batch):
    patterns = batch("v1", CANCEL, CANCEL, REFUND, PASS)
    for by in BREAKDOWNS:
        assert patterns.breakdown(by)["runs"].sum() == 3
    assert patterns.breakdown("position")["runs"].tolist() == [0, 3, 0, 0, 0]
    errors = sum(len(Store().diagnosis(run_id).instances) for run_id in patterns.failures["run"])
    assert patterns.fates()["errors"].sum() == errors >= 3
    assert patterns.fates()["share"].sum() == pytest.approx(1)


def test_patterns_follow_corrections_models_edits_and_deletions(batch):
    corrected, judged, deleted, plain = batch("v1", *[CANCEL] * 4).runs["run"]
    store = Store()
    store.correct(corrected, Correction(critical=2))
    by_model = store.diagnosis(judged).model_copy(update={"engine": "model"})
    by_model.ranking[0].step = 2
    store.save_diagnosis(by_model)
    store.delete(deleted)
    Memory(store).edit(Memory(store).lesson_for_run(plain).id, advice="Look the order up first.")
    for _ in range(2):
        assert Patterns().runs["critical"].fillna(0).tolist() == [2, 2, 1]
        assert "Look the order up first." in Patterns().mistakes()["advice"].tolist()
        main(["store", "reread"])


@pytest.mark.parametrize("kinds", [[], [PASS]])
def test_nothing_to_blame_gives_empty_tables(batch, kinds, tmp_path):
    patterns = batch("v1", *kinds) if kinds else Patterns()
    assert "No cause was found" in patterns.headline()
    tables = [patterns.mistakes(), patterns.breakdown("tool"), patterns.compare(patterns)]
    for table in (*tables, patterns.compare_tasks(patterns)):
        assert table.empty
        export_table(table, tmp_path / "empty.csv")
        export_table(table, tmp_path / "empty.parquet")


def test_two_batches_show_what_was_fixed_and_what_broke(batch):
    before = batch("before", *[CANCEL] * 8, REFUND, PASS)
    after = batch("after", *[PASS] * 8, REFUND, SHIP)
    changes = before.compare(after)
    assert changes[["change", "runs_before", "runs_after"]].to_numpy().tolist() == [
        ["gone", 8, 0],
        ["new", 0, 1],
        ["same", 1, 1],
    ]
    assert (changes["p_value"] < 0.05).tolist() == [True, False, False]
    tasks = before.compare_tasks(after)
    assert tasks["change"].tolist() == ["worse"] + ["better"] * 8 and "customer 9" in tasks["task"][0]


@pytest.mark.parametrize(("size", "other_size"), [(1, 1), (4, 9), (7, 7)])
def test_fisher_exact_agrees_with_counting(size, other_size):
    for hits, other_hits in product(range(size + 1), range(other_size + 1)):
        total = hits + other_hits
        ways = [comb(size, k) * comb(other_size, total - k) for k in range(total + 1)]
        exact = Fraction(sum(each for each in ways if each <= ways[hits]), sum(ways))
        assert fisher_exact(hits, size, other_hits, other_size) == pytest.approx(float(exact))


def test_csv_cells_stay_text():
    risky = ["=1+1", "+1", "-2", "@SUM(A1)", "\t=1", " =1", "＝1", "0012e4567890", "1/2"]
    plain = ['退款, "now"\n=1', "3 runs"]
    data = to_csv(pd.DataFrame({"text": risky + plain, "number": -1}))
    assert data.startswith(b"\xef\xbb\xbf")
    _, *rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert rows == [[f"'{cell}", "-1"] for cell in risky] + [[cell, "-1"] for cell in plain]


def test_a_csv_file_cannot_drive_the_terminal_that_prints_it():
    data = to_csv(pd.DataFrame({"text": ["\x1b[2Jgone\x07", ["a\x9b", "b"]]}))
    assert data.decode("utf-8-sig").split("\r\n")[1:3] == [r'"\x1b[2Jgone\x07"', r'"a\x9b b"']


def test_the_command_prints_and_exports(batch, capsys, tmp_path):
    runs = batch("before", CANCEL, CANCEL, REFUND, PASS).runs
    batch("after", PASS, PASS, SHIP)

    def output(*arguments):
        assert main(["patterns", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    assert "#1: The cause in 2 runs. Occurs in 67% of failed runs, 0% of passing runs" in output(
        "--tag", "before"
    )
    assert "Gone: from 2 (50%) to 0 (0%) of the runs, which may be chance" in output(
        "--compare", "before", "after"
    )
    assert "better" in output("--compare", "before", "after", "--table", "tasks")
    assert [json.loads(line)["runs"] for line in output("--json").splitlines()] == [2, 1, 1]
    output("--tag", "before", "--table", "runs", "-o", tmp_path / "runs.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "runs.parquet"), runs)
    assert main(["patterns", "--compare", "before", "typo"]) == 1
    assert "tags: before, after" in capsys.readouterr().err
