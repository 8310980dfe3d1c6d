"""A model finds the corrections of a session. The replies here are scripted."""

import json

from tests.model.programs import calls_to, install
from tests.support.sessions import claude_code, edit, say
from trajdebug import Store
from trajdebug.cli import main
from trajdebug.ingest import read_runs
from trajdebug.llm.paste import Paste

TURNS = [
    "Zeig das Jahr an",
    edit("a.tsx", "<p>1999</p>"),
    edit("b.tsx", "<Page />"),
    "Das Jahr soll nicht fest eingetragen sein",
    say("Geändert."),
    "Und jetzt das Impressum",
    say("Gern."),
]
FOUND = {
    "step": 3,
    "quote": "soll nicht fest eingetragen sein",
    "critical": 1,
    "why": "It hard-codes the year.",
}
REPLY = json.dumps({"corrections": [FOUND, {"step": 5, "quote": "words that nobody ever typed"}]})


def test_a_model_finds_a_correction_that_the_rules_cannot_read(home):
    (home / "session.jsonl").write_text(claude_code(TURNS))
    install(home, "mine", f"print({REPLY!r})")
    assert main(["analyze", str(home / "session.jsonl"), "--jobs", "1", "--model-command", "mine"]) == 0
    model, rules = Store().diagnoses(Store().run_ids()[0])
    assert [episode.sign for episode in rules.episodes] == [None, None, None]
    assert [episode.critical for episode in model.episodes] == [1, None, None]
    assert (model.model, model.critical.grounds, model.rejected_quotes) == ("mine", "model", 1)
    assert (model.critical.reference.step, model.critical.reference.text) == (3, FOUND["quote"])
    (call,) = calls_to(home)
    assert "steps 3, 5." in call["prompt"]


def test_the_same_by_paste(home):
    (home / "session.jsonl").write_text(claude_code(TURNS))
    paste = Paste(read_runs(home / "session.jsonl")[0], room=8000)
    assert "fest eingetragen" in paste.prompt
    assert paste.diagnose(REPLY).episodes[0].correction.text == FOUND["quote"]
