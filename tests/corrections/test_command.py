import json

import pytest

from trajdebug import Store
from trajdebug.cli import main


@pytest.fixture
def correct(tmp_path, chat_log, capsys):
    log = tmp_path / "run.json"
    log.write_text(chat_log("Ada"))

    def correct(*flags):
        status = main(["correct", str(log), "--json", *map(str, flags)])
        out, err = capsys.readouterr()
        return json.loads(out) if status == 0 else err

    return correct


def test_corrections_add_up_until_they_are_cleared(correct):
    before = correct("--clear")
    critical = correct("--step", 2, "--note", "It gave up at once.")["critical"]
    assert (critical["step"], critical["grounds"]) == (2, "correction")
    assert correct("--dismiss", 1)["critical"]["summary"] == "It gave up at once."
    assert [(row.critical, row.corrected) for row in Store().runs()] == [(2, True)]
    assert correct("--dismiss", 2)["critical"] is None
    assert correct("--clear") == before


def test_a_bad_correction_changes_nothing(correct):
    correct("--step", 2)
    assert "has no step 9" in correct("--step", 9)
    assert "has no step 0" in correct("--step", 0)
    assert "both critical and not an error" in correct("--step", 1, "--dismiss", 1)
    assert Store().runs()[0].critical == 2
    with pytest.raises(SystemExit, match="2"):
        correct()
