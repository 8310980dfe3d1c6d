"""What all commands share: their arguments, their output and the files they write."""

import io
import json
from pathlib import Path

import pytest

from trajdebug.cli import main

SAMPLES = Path(__file__).parents[1] / "samples/logs"
REFUND, CHINESE = (str(SAMPLES / name) for name in ("boot-refund.json", "business-trip-zh.txt"))


@pytest.mark.parametrize("command", ["steps", "analyze"])
def test_paths_may_follow_the_options(command, capsys):
    assert main([command, REFUND, "--json", CHINESE]) == 0
    assert [json.loads(line)["file"] for line in capsys.readouterr().out.splitlines()] == [REFUND, CHINESE]


@pytest.mark.parametrize("arguments", [["analyze", REFUND, "--jsno"], ["runs", "extra"]])
def test_an_unknown_argument_is_wrong_usage(arguments, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments)
    assert f"unrecognized arguments: {arguments[-1]}" in capsys.readouterr().err


def test_redirected_output_is_utf8_whatever_the_code_page(monkeypatch):
    written = io.BytesIO()
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(written, encoding="cp1252"))
    assert main(["memory", "export", "--run", CHINESE]) == 0
    assert "酒店" in written.getvalue().decode()


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["report", REFUND], "report.md"),
        (["repair", REFUND], "resume.json"),
        (["memory", "export"], "lessons.md"),
        (["patterns"], "mistakes.csv"),
    ],
)
def test_an_output_file_may_be_in_a_new_folder(command, name, tmp_path):
    assert main(["analyze", REFUND]) == 0
    assert main([*command, "-o", str(tmp_path / "new" / name)]) == 0
    assert "issue_refund" in (tmp_path / "new" / name).read_text(encoding="utf-8")


def test_a_run_without_steps_is_not_called_checked(tmp_path, capsys):
    (tmp_path / "run.json").write_text('[{"role": "user", "content": "Hello"}]')
    assert main(["analyze", str(tmp_path / "run.json")]) == 0
    assert "nothing to check" in capsys.readouterr().out
