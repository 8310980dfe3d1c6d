"""``trajdebug steps``, and the three views that it shows."""

import json

import pytest

from tests.ingest.writers import STORY, WRITERS
from trajdebug.cli import main
from trajdebug.ingest import Call, Step, render_step, step_view


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "run.json"
    path.write_bytes(WRITERS["openai"](STORY._replace(answer="Done.\x1b[2J")))
    return str(path)


def test_json_has_the_documented_keys(log, capsys):
    assert main(["steps", log, "--json"]) == 0
    printed = capsys.readouterr()
    record = json.loads(printed.out)
    assert record.keys() >= {"run", "file", "format", "task", "outcome", "steps", "warnings"}
    assert record["steps"][0].keys() >= {"step", "message", "actor", "thought", "text", "calls"}
    assert (record["file"], record["steps"][0]["calls"][0]["error"]) == (log, True)
    assert printed.err == "Read 1 run (openai-chat): 4 steps, 3 calls.\n"


def test_a_bad_file_is_named_and_the_others_are_shown(log, tmp_path, capsys, home):
    (tmp_path / "empty.json").touch()
    assert main(["steps", str(tmp_path)]) == 1
    printed = capsys.readouterr()
    assert "empty.json: the file is empty" in printed.err
    assert "Failed: Error: no order 1042" in printed.out and "\x1b" not in printed.out
    assert not list(home.iterdir())


def test_an_unknown_format_is_a_usage_error(log):
    with pytest.raises(SystemExit) as stop:
        main(["steps", log, "--format", "nonesuch"])
    assert stop.value.code == 2


def test_views_shrink_and_hold_only_excerpts():
    filler = "Some words that matter little. " * 60
    call = Call(name="search", arguments=filler, result=f"{filler} order AB-1234 {filler}")
    step = Step(
        step=1, actor="a", thought=f"The list is long. {filler}I will check the rest. Fine.", calls=[call]
    )
    high, medium, low = (render_step(step, detail) for detail in ("high", "medium", "low"))
    assert len(high) > len(medium) > len(low)
    assert "I will check the rest." in low and "AB-1234" in low
    whole = dict(step.fields())
    for detail in ("medium", "low"):
        for name, text in step_view(step, detail).fields():
            assert all(piece.strip() in whole[name] for piece in text.split("…"))
