import json
from pathlib import Path

from benchmarks.build_corpus import main as build
from trajdebug.cli import main


def test_the_built_corpus_hides_answers_and_can_be_scored(tmp_path, capsys):
    history = [{"role": "user", "name": "Solver", "content": f"Try {n} gives a sum of 41."} for n in range(3)]
    record = {"question": "What is the sum?", "history": history, "mistake_step": "1", "ground_truth": "4242"}
    (tmp_path / "1.json").write_text(json.dumps(record))
    out, job = tmp_path / "out", Path(__file__).parents[2] / "samples/job"
    build([str(out), "--who-and-when", str(tmp_path), "--job", f"shop={job}"])
    logs = "".join(file.read_text("utf-8") for file in out.glob("*/*.json"))
    assert not any(word in logs for word in ("4242", "mistake_step", '"outcome"', '"failure"'))
    capsys.readouterr()
    assert main(["eval", str(out), "--json", "--results", str(out / "results.csv")]) == 0
    scores = {score["source"]: score for score in map(json.loads, capsys.readouterr().out.splitlines())}
    assert (scores["shop"]["runs"], scores["whowhen-auto"]["labelled"]) == (4, 1)
