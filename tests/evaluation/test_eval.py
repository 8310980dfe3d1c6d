import json
import re
from pathlib import Path

import pytest

from trajdebug.cli import main
from trajdebug.diagnosis import accuracy
from trajdebug.diagnosis.ranking.model import PRIOR, confidences
from trajdebug.evaluation.fitting import fit
from trajdebug.evaluation.labels import Label, read_labels
from trajdebug.evaluation.rules import by_task
from trajdebug.evaluation.scores import Scored, calibration_error, rate

SAMPLES = Path(__file__).parents[2] / "samples/logs"


@pytest.fixture
def folder(tmp_path, chat_log):
    """Three runs whose failed call is message 1. The labels agree, are one step off, and name no step."""
    labels = [{"message": 1}, {"message": 3}, {"outcome": "passed", "source": "other"}]
    lines = []
    for number, label in enumerate(labels):
        (tmp_path / f"{number}.json").write_text(chat_log(f"n{number}", outcome="passed"))
        lines.append(json.dumps({"file": f"{number}.json", "source": "shop", "task": number, **label}))
    (tmp_path / "labels.jsonl").write_text("\r\n".join(lines) + "\r\n\r\n", encoding="utf-8-sig")
    return tmp_path


def evaluate(capsys, *arguments):
    status = main(["eval", *map(str, arguments), "--json"])
    printed = capsys.readouterr()
    return status, {s["source"]: s for s in map(json.loads, printed.out.splitlines())}, printed.err


def test_scores_each_source_with_the_outcome_hidden(folder, capsys):
    status, scores, _ = evaluate(capsys, folder)
    assert (status, list(scores)) == (0, ["other", "shop", "all"])
    hits = {
        name: scores["shop"][name]["hits"] for name in ("exact", "among_three", "within_one", "right_actor")
    }
    assert hits == {"exact": 1, "among_three": 2, "within_one": 2, "right_actor": 2}
    assert scores["shop"]["survival"]["lifecycle"]["hits"] == 1
    assert scores["other"]["evidence_in_passed"]["hits"] == 1
    assert (scores["all"]["runs"], scores["all"]["labelled"]) == (3, 2)


def test_a_run_is_scored_as_it_is_diagnosed(tmp_path, capsys):
    text = (SAMPLES / "lighthouse-question.txt").read_text(encoding="utf-8")
    odd = re.sub(r"(?<=\d: ).*", lambda said: said[0].replace(" ", "\u00a0"), text)
    (tmp_path / "odd.txt").write_text(odd, encoding="utf-8")
    (tmp_path / "labels.jsonl").write_text('{"file": "odd.txt", "step": 4}')
    scores = evaluate(capsys, tmp_path)[1]["all"]
    assert (scores["exact"]["hits"], scores["evidence_in_failed"]["hits"]) == (1, 1)


def test_the_terminal_shows_counts_and_intervals(folder, capsys):
    assert main(["eval", str(folder)]) == 0
    assert "50%  1 of 2, 95% interval 10% to 90%" in capsys.readouterr().out


def test_an_unreadable_run_is_a_miss_and_a_bad_label_is_named(folder, capsys):
    (folder / "0.json").write_bytes(b"")
    with (folder / "labels.jsonl").open("a") as labels:
        labels.write('{"message": 1}\n')
    status, scores, complaints = evaluate(capsys, folder)
    assert (status, scores["shop"]["exact"]["hits"], scores["shop"]["exact"]["of"]) == (1, 0, 2)
    assert "0.json" in complaints
    assert "line 5" in complaints


def test_a_folder_without_labels(tmp_path, capsys):
    status, scores, complaints = evaluate(capsys, tmp_path)
    assert (status, scores) == (1, {})
    assert "labels.jsonl" in complaints


def test_a_family_can_be_switched_off(folder, capsys):
    _, scores, _ = evaluate(capsys, folder, "--without", "calls", "--folds", 2)
    assert scores["all"]["survival"]["triggers"]["hits"] == 0


def test_refit_writes_readable_weights(folder, capsys):
    evaluate(capsys, folder, "--refit", folder / "weights.json")
    written = json.loads((folder / "weights.json").read_text())
    assert (written["fitted_on_runs"], written["weights"].keys()) == (2, PRIOR.keys())


def test_a_model_is_scored_through_batch_files_that_hold_no_label(folder, capsys):
    flags = (folder, "--model", "any", "--profile", "direct", "--batch", folder / "batch")
    assert evaluate(capsys, *flags)[:2] == (3, {})
    requests = [json.loads(line) for line in (folder / "batch/requests.jsonl").read_text().splitlines()]
    assert len(requests) == 2
    assert "It succeeded" not in json.dumps(requests)
    reply = {"reasoning": "r", "ranking": [{"step": 2, "probability": 0.6, "summary": "s"}], "advice": "a"}
    content = json.dumps({**reply, "applies_when": "w", "evidence": None})
    replies = (json.dumps({"custom_id": request["custom_id"], "content": content}) for request in requests)
    (folder / "batch/replies.jsonl").write_text("\n".join(replies))
    status, scores, _ = evaluate(capsys, *flags)
    assert (status, scores["all"]["exact"]["hits"], scores["all"]["exact"]["of"]) == (0, 1, 2)
    assert scores["all"]["input_tokens"] > 0


def test_wilson_intervals():
    assert rate(48, 100).interval == (0.385, 0.577)
    assert rate(0, 10).interval == (0, 0.278)
    assert rate(0, 0).rate is None


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    def answers(confidence):
        return [Scored(Label(file="f"), exact=n % 4 == 0, confidence=confidence) for n in range(40)]

    assert calibration_error(answers(0.25)) == 0
    assert calibration_error(answers(0.75)) == 0.5


def test_runs_of_one_task_share_a_fold():
    folds = {
        task: {by_task(5)(Label(file=file, task=task)) for file in "abc"} for task in map(str, range(40))
    }
    assert all(len(fold) == 1 for fold in folds.values())
    assert set().union(*folds.values()) == set(range(5))


def test_fitting_learns_from_labels_and_leaves_unseen_signals_at_their_priors():
    steps = {1: {"acts": 1.0}, 2: {"user": 1.0}}
    weights = fit([(steps, 2)] * 60)
    assert (confidences(steps, PRIOR)[0][0], confidences(steps, weights)[0][0]) == (1, 2)
    assert weights["certain"] == PRIOR["certain"]


def test_the_accuracy_shown_to_users_is_the_measured_one(corpus, tmp_path, capsys):
    # Runs without a labelled step change none of these figures, and take most of the time.
    labels = [label for label in read_labels(corpus) if label.names_step]
    moved = (label.model_copy(update={"file": str(corpus / label.file)}) for label in labels)
    (tmp_path / "labels.jsonl").write_text("\n".join(label.model_dump_json() for label in moved))
    status, scores, _ = evaluate(capsys, tmp_path, "--folds", 10, "--part", "reserved")
    measured = scores["all"]
    assert (status, measured["labelled"]) == (0, accuracy.RUNS)
    assert measured["exact"]["hits"] == accuracy.FIRST_CHOICE
    assert measured["among_three"]["hits"] == accuracy.AMONG_THREE
    assert measured["best_constant"]["hits"] == accuracy.CONSTANT_GUESS
