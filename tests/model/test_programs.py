"""A command as the model. Every program here is a stand-in, and PATH holds nothing else."""

import json
import os
import threading
import time
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from tests.model.programs import answer_for, calls_to, install, real_log, real_run
from tests.model.scripted import VERDICT, train_run
from trajdebug import ModelSettings, Store, TrajdebugError, diagnose_with_model
from trajdebug.cli import main
from trajdebug.hosting import PASSWORD_VARIABLE
from trajdebug.llm import ModelError, ModelJob
from trajdebug.llm.presets import installed
from trajdebug.llm.questions import next_turn

GOOD = json.dumps(VERDICT)
ANSWER = f"print({GOOD!r})"


def ask(command, run=None, store=None, **options):
    assert os.environ["PATH"] == str(Path(os.environ["TRAJDEBUG_HOME"]) / "bin"), "a real client could start"
    settings = ModelSettings(command=command, profile="direct", **options)
    return diagnose_with_model(run or train_run(), settings, store=store)


def test_a_real_run_gets_a_stored_and_gated_diagnosis(corpus, home, capsys):
    run = real_run(corpus)

    def analyze(answer):
        install(home, "mine", f"print('Here it is:', {json.dumps(answer)!r})")
        assert main(["analyze", str(real_log(corpus)), "--jobs", "1", "--model-command", "mine"]) == 0
        return next(found for found in Store().diagnoses(run.id) if found.engine == "model")

    invented = analyze(answer_for(run, commitment="words that nobody in this log ever wrote down"))
    assert (invented.critical.basis, invented.rejected_quotes > 0) == ("suspect", True)
    proved = analyze(answer_for(run))
    assert (proved.model, proved.rejected_quotes) == ("mine", 0)
    assert proved.critical.commitment.text == answer_for(run)["evidence"]["commitment"]
    asked = len(calls_to(home))
    assert analyze("not asked, since the last reply is cached") == proved
    assert len(calls_to(home)) == asked


def test_the_log_goes_only_to_stdin_masked_in_an_empty_folder_with_no_shell(home):
    install(home, "mine", ANSWER)
    ask("mine '$HOME' \"two words\" *", train_run(task="Économie only, 经济舱. password=hunter22"))
    (call,) = calls_to(home)
    assert (call["arguments"], call["files"]) == (["$HOME", "two words", "*"], [])
    assert "经济舱" in call["prompt"] and "hunter22" not in call["prompt"]
    assert not Path(call["folder"]).exists()


def test_files_in_the_command_are_found_from_where_the_user_is(home, monkeypatch):
    install(home, "mine", "print(open(sys.argv[1]).read())")
    (home / "reply.json").write_text(GOOD)
    monkeypatch.chdir(home)
    assert ask("./bin/mine reply.json").critical.step == 3


USAGE = {"input_tokens": 5, "cache_read_input_tokens": 995, "output_tokens": 70}


@pytest.mark.parametrize(
    ("name", "output", "ending"),
    [
        ("claude", json.dumps({"is_error": False, "result": f"```json\n{GOOD}\n```"}), ["--model", "m"]),
        ("codex", GOOD, ["--ephemeral", "--model", "m", "-"]),
        (
            "gemini",
            "Loaded cached credentials.\n" + json.dumps({"response": GOOD}, indent=2),
            ["--model", "m"],
        ),
        ("llm", GOOD, ["--no-log", "-m", "m"]),
        ("ollama", f'Thinking...\nIs it {{"step": 1}}?\n...done thinking.\n{GOOD}', ["run", "m"]),
    ],
)
def test_a_preset_is_found_filled_in_and_understood(home, name, output, ending):
    install(home, name, f"print({output!r})")
    assert (installed(), calls_to(home)) == ([name], [])
    assert ask(name, model="m").critical.step == 3
    (call,) = calls_to(home)
    assert call["arguments"][-len(ending) :] == ending


def test_a_clients_own_totals_are_recorded(home):
    install(
        home, "claude", f"print({json.dumps({'result': GOOD, 'usage': USAGE, 'total_cost_usd': 0.02})!r})"
    )
    diagnosis = ask("claude")
    assert (diagnosis.model, *diagnosis.spending.model_dump().values()) == ("Claude Code", 1, 1000, 70, 0.02)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sys.exit('unknown option --tools')", r"status 1 \(unknown option --tools"),
        ("print(json.dumps({'is_error': True, 'result': 'Please run /login'}))", "Please run /login"),
        ("sys.exit(json.dumps({'error': {'message': 'no auth method'}}, indent=2))", r"\(no auth method\)"),
        ("print('not logged in', file=sys.stderr)", "not logged in"),
        ("sys.stdout.buffer.write(b'\\xff no idea')", "no usable reply in 3 tries"),
        ("while True: print('y' * 99999)", "kept printing"),
    ],
)
def test_a_failure_is_told_in_the_programs_words_and_is_not_cached(home, body, message):
    install(home, "mine", body)
    with pytest.raises(ModelError, match=message):
        ask("mine", store=Store())
    install(home, "mine", ANSWER)
    assert ask("mine", store=Store()).critical.step == 3


def test_a_program_that_keeps_failing_is_not_started_for_every_run(home):
    install(home, "mine", "sys.exit('usage limit reached')")
    job = ModelJob(ModelSettings(command="mine", profile="direct", concurrency=1))
    results = list(job.diagnose(train_run(run_id=f"r{n}") for n in range(8)))
    assert (len(calls_to(home)), "usage limit reached" in str(results[-1].error)) == (5, True)


def test_a_time_out_is_named_and_counted(home):
    install(home, "mine", "time.sleep(60)")
    job = ModelJob(ModelSettings(command="mine", timeout=0.2))
    (result,) = job.diagnose([train_run()])
    assert (str(result.error), job.spent.requests) == ("mine did not answer within 0.2 s", 1)


def test_cancelling_ends_the_program(home):
    install(home, "mine", "time.sleep(60)")
    job = ModelJob(ModelSettings(command="mine"))
    worker = threading.Thread(target=lambda: list(job.diagnose([train_run()])))
    worker.start()
    while worker.is_alive() and not calls_to(home):
        time.sleep(0.02)
    assert job.progress.status().startswith("Waiting for a reply from the program mine")
    job.cancel()
    worker.join()
    with pytest.raises(ProcessLookupError):
        os.kill(calls_to(home)[0]["pid"], 0)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (" ", "is empty"),
        ("mine 'open", "closing quotation"),
        ("mine | cat", "no shell"),
        ("ollama", "name of a model"),
        ("absent --flag", "no such program"),
    ],
)
def test_a_command_that_cannot_work_is_named(command, message):
    with pytest.raises(TrajdebugError, match=message):
        ask(command)


def test_a_program_can_play_an_agents_next_turn(home):
    install(home, "mine", "print(json.dumps({'calls': [{'name': 'book', 'arguments': '{}'}]}))")
    turns = [next_turn(f"try-{n}", [{"role": "user", "content": "Book it."}]) for n in range(2)]
    answers = ModelJob(ModelSettings(command="mine"), store=Store()).ask_all(turns)
    assert [turn.calls[0].name for turn in answers] == ["book", "book"]
    assert ["Book it." in call["prompt"] for call in calls_to(home)] == [True, True]


def test_a_shared_server_neither_offers_nor_keeps_a_command(home, monkeypatch):
    install(home, "claude", ANSWER)
    (home / "model.json").write_text('{"command": "claude"}')
    (home / "model-commands.json").write_text(
        '{"last": "claude", "commands": {"claude": {"command": "claude"}}}'
    )
    script = "import streamlit as st\nfrom trajdebug.ui import model\n"
    script += "st.session_state.found = model.choose_route(), model.current_settings()"
    monkeypatch.setattr("streamlit.get_option", lambda name: "127.0.0.1")
    assert [found.command for found in AppTest.from_string(script).run(timeout=60).session_state.found] == [
        "claude"
    ] * 2
    monkeypatch.setenv(PASSWORD_VARIABLE, "open sesame")
    assert AppTest.from_string(script).run(timeout=60).session_state.found == (None, None)
