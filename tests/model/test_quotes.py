"""Snapping a model's quotes to the log, and keeping secrets out of what it sees."""

import random

import pytest

from tests.model.scripted import CONFLICT, VERDICT, ScriptedAsker, train_run
from trajdebug.analysis.masking import Masker
from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.gate import locate
from trajdebug.diagnosis.judge import PROFILES
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.profiles import judge
from trajdebug.diagnosis.judge.snapping import snap, snap_anywhere
from trajdebug.ingest import Call, Tool

SECRET = "sk-" + "a1b2" * 8


@pytest.mark.parametrize(
    ("step", "cited", "real"),
    [
        (4, "your business  seat\nis booked", "Your business seat is booked"),
        (4, "Your busines seat is booked, and 95 euros", "Your business seat is booked, and 95 euros"),
        (4, "Your business seat … 95 euros were charged.", "95 euros were charged."),
        (3, 'book_seat {"train": "TGV-6611"', '{"train": "TGV-6611"'),
        (3, "{'train':'TGV-6611', 'seat'", '{"train": "TGV-6611", "seat'),
    ],
)
def test_a_near_miss_becomes_the_logs_own_words(step, cited, real):
    quote = snap(train_run(), step, cited)
    assert quote.text == real
    assert locate(train_run(), quote) == quote


@pytest.mark.parametrize(
    ("step", "cited"),
    [
        (4, "Your business seat is booked, and 96 euros were charged."),
        (4, "Your business seat is not booked, and 95 euros were charged."),
        (4, "Your business seat … was refunded in full"),
        (4, "Your business seat is booked, and 95 euros were charged. The customer then complained loudly."),
        (3, "Your business seat is booked"),
        (9, "Your business seat is booked"),
        (-1, "Your business seat is booked"),
        (4, " "),
        (4, "… … … … … … … …"),
    ],
)
def test_other_words_are_refused(step, cited):
    assert snap(train_run(), step, cited) is None


def test_a_reference_under_the_wrong_step_is_moved():
    assert snap_anywhere(train_run(), 1, "Economy seats only").step == 0
    assert snap_anywhere(train_run(), 1, "TGV-6611") is None


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("room", [2304, 80_000])
def test_no_secret_is_sent(profile, room):
    run = train_run(filler=12, instructions=f"Use {SECRET}.", tools=[Tool(name="pay", description=SECRET)])
    run.steps[0].thought = "x " * 130 + SECRET + " y" * 200
    run.steps[1].calls.append(Call(name="login", arguments=SECRET, result=f"Error: bad {SECRET}", error=True))
    asker = ScriptedAsker()
    judge(Case(run, asker, room=room, expected=SECRET), profile)
    sent = "".join(question.prompt for question in asker.questions)
    assert "a1b2" not in sent and "[masked API key" in sent


def test_a_quote_across_a_secret_resolves_to_the_real_log():
    run = train_run()
    run.steps[2].text = f"First {SECRET}, then I pay with {SECRET} for business."
    evidence = {**CONFLICT, "commitment": "pay with [masked API key 1] for business"}
    asker = ScriptedAsker(direct={**VERDICT, "evidence": evidence})
    quote = judge(Case(run, asker, room=80_000), "direct").critical.commitment
    assert quote.text == f"pay with {SECRET} for business"
    assert locate(run, quote) == quote


def test_any_span_of_the_masked_text_maps_back():
    rng = random.Random(1)
    run = train_run(task=f"A {SECRET} B password=abc123 C {SECRET}x9 D")
    masker = Masker(run)
    masked = masker.run.task
    for _ in range(300):
        start, end = sorted(rng.sample(range(len(masked) + 1), 2))
        quote = masker.unmask(Quote(step=0, field="task", start=start, text=masked[start:end]))
        assert quote.text and run.task.startswith(quote.text, quote.start)
        assert all((mark in quote.text) == (mark in masked[start:end]) for mark in "BCD")
