import json

from trajdebug import Correction, Store, import_logs
from trajdebug.cli import main
from trajdebug.diagnosis.records import DismissedError
from trajdebug.hosting import APP_ROOT
from trajdebug.ingest import read_runs


def test_corrected_runs_export_as_a_folder_that_eval_scores(tmp_path, capsys):
    store = Store()
    names = ("boot-refund.json", "lighthouse-question.txt", "invoice-rounding.json")
    chat, text, _ = import_logs([APP_ROOT / "samples/logs" / name for name in names], store=store).run_ids
    for run_id in (chat, text):
        store.correct(run_id, Correction(critical=store.diagnosis(run_id).critical.step, note="Seen it."))

    assert main(["labels", str(tmp_path)]) == 0
    labels = [json.loads(line) for line in (tmp_path / "labels.jsonl").read_text().splitlines()]
    for label, run_id in zip(labels, (chat, text), strict=True):
        [run] = read_runs(tmp_path / label["file"])
        assert (run.steps, run.outcome) == (store.run(run_id).steps, "unknown")
        assert (label["outcome"], label["reason"]) == ("failed", "Seen it.")
        assert label["message"] == run.step(label["step"]).message

    capsys.readouterr()
    assert main(["eval", str(tmp_path), "--json"]) == 0
    exact = json.loads(capsys.readouterr().out.splitlines()[-1])["exact"]
    assert (exact["hits"], exact["of"]) == (2, 2)


def test_a_dismissed_error_is_exported_apart_from_a_dismissed_step(tmp_path):
    [run_id] = import_logs([APP_ROOT / "samples/logs/boot-refund.json"], store=Store()).run_ids
    error = DismissedError(step=3, object="the order")
    Store().correct(run_id, Correction(dismissed=[2], dismissed_errors=[error]))
    assert main(["labels", str(tmp_path)]) == 0
    label = json.loads((tmp_path / "labels.jsonl").read_text())
    assert (label["not_errors"], label["dismissed_errors"]) == ([2], [{"step": 3, "object": "the order"}])


def test_other_labels_are_not_written_over(tmp_path, chat_log):
    (tmp_path / "run.json").write_text(chat_log("Ida"))
    assert main(["labels", str(tmp_path)]) == 1  # nothing is corrected yet
    [run_id] = import_logs([tmp_path / "run.json"], store=Store()).run_ids
    Store().correct(run_id, Correction(critical=1))
    (tmp_path / "labels.jsonl").write_text("mine")
    assert main(["labels", str(tmp_path)]) == 1
    assert (tmp_path / "labels.jsonl").read_text() == "mine"
