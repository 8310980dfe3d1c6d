import json
import random

import pytest
from markdown_it import MarkdownIt

from tests.support.stories import RULE, WRONG_ADDRESS, blame, diagnosis_of, error, parcel_story, quoted
from trajdebug import Correction, Store, render_report
from trajdebug.cli import main
from trajdebug.ingest import Call, Run, Step
from trajdebug.report import REPORT_FORMATS, find_masked
from trajdebug.report.masking import ReportMasker
from trajdebug.viewer.data import dependency_data

KEY = "sk-" + "Qm7" * 12
PASSWORD = "tr0ub4dor-horse"
ADDRESS = "noor.haddad@example.org"


def leaky_story():
    call = Call(name="login", arguments=json.dumps({"password": PASSWORD}), result=f"{PASSWORD} was refused")
    steps = [
        Step(step=1, actor=ADDRESS, text=f"I use {KEY} now.", calls=[call]),
        Step(step=2, actor="agent", text=f"Write to {ADDRESS}."),
    ]
    run = Run(id="leaky", file="/home/noor/logs/run.json", task=f"Log in for {ADDRESS}", steps=steps)
    why = f"It sent “{KEY[:14]}…” and “{PASSWORD}” for “…{ADDRESS[3:14]}”."
    found = error("E1", "active", quoted(run, 1, f"use {KEY[:12]}"), quoted(run, 1, PASSWORD[4:]), why=why)
    note = Correction(note="Ask oncall@example.net")
    return run, diagnosis_of(run, instances=[found], ranking=[blame(run, found, 0.5)], correction=note)


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_no_piece_of_a_secret_is_left_in_any_form_of_report(format):
    report = render_report(*leaky_story(), format=format)
    for piece in (KEY[:9], PASSWORD[4:12], ADDRESS[3:11], "oncall@", "/home/noor"):
        assert piece not in report
    assert "[masked API key" in report
    assert PASSWORD in render_report(*leaky_story(), format=format, mask=False)


def test_the_preview_says_where_each_value_is_without_giving_it_away():
    assert [value.describe() for value in find_masked(*leaky_story())] == [
        "n…@example.org → [masked e-mail 1], in the task, step 2",
        "sk-Q… (39 characters) → [masked API key 2], in step 1",
        "tr0… (15 characters) → [masked password 3], in step 1",
        "o…@example.net → [masked e-mail 4], in no step",
    ]


def test_a_quote_cut_anywhere_is_still_found_in_the_masked_run():
    chance, (run, _) = random.Random(1), leaky_story()
    fields = [(number, text) for number in range(3) for _, text in run.fields(number)]
    for _ in range(100):
        step, text = chance.choice(fields)
        start = chance.randrange(len(text) - 2)
        quote = quoted(run, step, text[start : chance.randint(start + 2, len(text))])
        masker = ReportMasker(run, diagnosis_of(run, instances=[error("E1", "active", quote, quote)]))
        masked = masker.diagnosis.instances[0].triggers[0].commitment
        assert dict(masker.run.fields(step))[masked.field].startswith(masked.text, masked.start)


def test_a_password_that_is_also_one_of_our_own_words_breaks_nothing():
    run, diagnosis = parcel_story()
    run.step(1).text = 'password: "failed", token: "active"'
    assert json.loads(render_report(run, diagnosis, format="json"))["outcome"] == "failed"


def test_log_text_makes_no_markup_in_the_markdown():
    text = "`` ``` ![x](x.png) <b>y</b>\n```\n# z [l](l) \x1b[2J`"
    run = Run(id="x", file=text, format=text, task=text, steps=[Step(step=1, actor=text, text=text)])
    found = error("E1", "active", quoted(run, 1, text), quoted(run, 0, text), why=text)
    ranking = [blame(run, found, 0.5, advice=text)] * 2
    said = {"warnings": [text], "engine": "model", "model": text, "correction": Correction(note=text)}
    report = render_report(run, diagnosis_of(run, instances=[found], ranking=ranking, **said), format="md")
    html = MarkdownIt().render(report)
    assert [mark for mark in ("<img", "<b>", "<a ", "<h1>z", "\x1b") if mark in html] == []


@pytest.mark.parametrize("format", REPORT_FORMATS)
def test_a_run_without_steps_is_reported(format):
    run = Run(id="bare", file="bare.json")
    assert "bare.json" in render_report(run, diagnosis_of(run), format=format)


def test_the_command_writes_the_form_that_the_name_asks_for_and_follows_a_correction(tmp_path, capsys):
    Store().add(*parcel_story())
    assert main(["report", "parcel"]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith("# Agent run: critical step 30 of 60")
    assert RULE in printed and WRONG_ADDRESS in printed
    Store().correct("parcel", Correction(critical=2))
    for name in ("new/r.html", "r.json"):
        assert main(["report", "parcel", "-o", str(tmp_path / name)]) == 0
    assert (tmp_path / "new/r.html").read_text(encoding="utf-8").startswith("<!doctype html>")
    assert json.loads((tmp_path / "r.json").read_text())["critical"]["step"] == 2


def test_the_command_previews_and_never_writes_over_the_log(tmp_path, capsys, chat_log):
    log = tmp_path / "run.json"
    log.write_text(chat_log(ADDRESS))
    assert main(["report", str(log), "--preview"]) == 0
    assert capsys.readouterr().out == "n…@example.org → [masked e-mail 1], in the task\n"
    assert main(["report", str(log), "-o", str(log)]) == 1
    assert log.read_text() == chat_log(ADDRESS)
    with pytest.raises(SystemExit, match="2"):
        main(["report", str(log), "-o", str(tmp_path / "run.pdf")])


def test_the_user_adds_words_by_flag_and_in_a_standing_list_and_is_never_told_that_it_is_safe(
    home, tmp_path, capsys, chat_log
):
    log = tmp_path / "run.json"
    log.write_text(chat_log("Zoë Brandt of Initech"))
    assert main(["report", str(log), "--preview"]) == 0
    assert "Patterns miss some secrets" in capsys.readouterr().err
    (home / "mask.txt").write_text("initech\r\n\r\nGlobex\r\n", encoding="utf-8-sig")
    assert main(["report", str(log), "--mask", "zoë brandt", "--mask", "Zoey"]) == 0
    printed = capsys.readouterr()
    assert "Brandt" not in printed.out and "Initech" not in printed.out and "I am [masked text" in printed.out
    assert "Masked 2 values" in printed.err and printed.err.count("Not in this run") == 1


def test_values_are_followed_back_to_both_ends_of_a_huge_result_and_its_middle_is_not_searched():
    filler = "and so on " * 100_000
    listing = Call(name="list", result=f"ord_111 {filler} ord_222 {filler} ord_333")
    steps = [
        Step(step=1, actor="a", calls=[listing]),
        Step(step=2, actor="a", text="ord_111, ord_222, ord_333"),
    ]
    assert dependency_data(Run(steps=steps)) == {2: [(1, "value", "ord_111"), (1, "value", "ord_333")]}
