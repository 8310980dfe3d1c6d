import gc
import json
import random
import re
import weakref
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from tests.diagnosis.building import call, run, say, shell, user
from trajdebug import diagnose
from trajdebug.diagnosis import detectors
from trajdebug.diagnosis.ranking.model import PRIOR, WEIGHTS_FILE
from trajdebug.ingest import Call, Run, read_runs
from trajdebug.plugin import Finding, Quote

SAMPLES = Path(__file__).parents[2] / "samples"
INDEX = json.loads((SAMPLES / "index.json").read_text(encoding="utf-8"))


def assert_sound(made, diagnosis):
    """What holds for every diagnosis, whatever the run."""
    assert diagnosis.warnings == made.warnings
    triggers = [trigger for error in diagnosis.instances for trigger in error.triggers]
    quotes = [
        quote for held in (*triggers, *diagnosis.ranking) for quote in (held.commitment, held.reference)
    ]
    quotes += [quote for error in diagnosis.instances for quote in (error.resolution, error.mark)]
    for quote in filter(None, quotes):
        assert dict(made.fields(quote.step))[quote.field].startswith(quote.text, quote.start)
    confidences = [candidate.confidence for candidate in diagnosis.ranking]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) <= 1
    assert len({candidate.step for candidate in diagnosis.ranking}) == len(confidences)
    blameless = made.outcome == "passed" or (made.failure and made.failure.kind == "infrastructure")
    assert bool(confidences) == (not blameless and any(s.role == "agent" for s in made.steps))


@pytest.mark.parametrize(
    "entry", [entry for entry in INDEX if "critical_step" in entry], ids=lambda entry: entry["file"]
)
def test_each_sample_is_blamed_on_its_planted_error(entry):
    (made,) = read_runs(SAMPLES / entry["file"])
    diagnosis = diagnose(made)
    assert_sound(made, diagnosis)
    assert (diagnosis.critical and diagnosis.critical.step) == entry["critical_step"]
    if entry["critical_step"]:
        assert {"active", "repaired", "dormant"} <= {error.state for error in diagnosis.instances}


@pytest.mark.parametrize("space", ["\u00a0", "\u202f"])
@pytest.mark.parametrize("name", ["lighthouse-question.txt", "invoice-rounding.json", "database-move.json"])
def test_no_break_spaces_change_no_finding(name, space):
    (made,) = read_runs(SAMPLES / "logs" / name)
    odd = made.model_copy(deep=True, update={"task": made.task.replace(" ", space)})
    for step in odd.steps:
        step.thought, step.text = step.thought.replace(" ", space), step.text.replace(" ", space)
        for action in step.calls:
            action.result = action.result and action.result.replace(" ", space)
    plain, diagnosis = diagnose(made).critical, diagnose(odd)
    assert_sound(odd, diagnosis)
    assert (diagnosis.critical.summary, diagnosis.critical.basis) == (plain.summary, "evidence")


def test_every_corpus_run_gets_a_ranking_with_true_quotes(corpus):
    files = sorted(corpus.glob("*/*.json"))
    assert len(files) == 308
    for file in files:
        (made,) = read_runs(file)
        diagnosis = diagnose(made)
        assert_sound(made, diagnosis)
        strings = _strings(json.loads(file.read_text(encoding="utf-8")))
        for trigger in (trigger for error in diagnosis.instances for trigger in error.triggers):
            for quote in (trigger.commitment, trigger.reference):
                assert any(quote.text in text for text in strings), (file, quote)


def _strings(value):
    if isinstance(value, str):
        return [value]
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [text for item in inner for text in _strings(item)]


PIECES = [
    *(
        "",
        " ",
        "\n",
        "İ",
        "```",
        "{",
        "[]",
        "1,",
        "0 / 0 = 1",
        "9" * 400,
        "²",
        "٣",
        "。",
        "Final answer:",
        "ORD-7731",
    ),
    *(
        "do not delete a.py",
        "under $5",
        "at most two items",
        "I will assume 4500",
        "has been sent",
        "1 failed",
    ),
    *(
        '{"id": "ORD-7731", "status": "open", "ready": false, "price": 1e999}',
        '{"items": [1, 2, 3]}',
        "Error: x",
    ),
    *(
        "ORD-7731 is closed.",
        "it is ready",
        "price is $77",
        "sed -i x a.py",
        "pytest",
        "I cannot",
        "go ahead",
        "2 + 2 = 5",
    ),
]


@pytest.mark.parametrize("seed", range(8))
def test_no_mix_of_odd_text_crashes_a_detector_or_misquotes(seed):
    chance = random.Random(seed)

    def text():
        return " ".join(chance.choices(PIECES, k=chance.choice([0, 1, 1, 1, 3])))

    def step():
        names = ["bash", "python", "delete_item", "get_item", "finish", "run_tests", ""]
        calls = [
            Call(
                name=chance.choice(names),
                arguments=text(),
                result=chance.choice([None, text(), text()]),
                error=chance.random() < 0.3,
            )
            for _ in range(chance.choice([0, 1, 1, 2]))
        ]
        role = chance.choice(["agent", "agent", "agent", "user", "environment"])
        recipient, error = chance.choice([None, None, "agent"]), text() if chance.random() < 0.05 else ""
        return say(text(), thought=text(), calls=calls, role=role, recipient=recipient, error=error)

    for _ in range(150):
        made = run(text(), *[step() for _ in range(chance.randrange(7))], instructions=text())
        assert_sound(made, diagnose(made))


def test_a_run_without_an_agent_has_no_step_to_blame():
    assert diagnose(Run()).critical is None
    assert diagnose(run("Hello?", user("Anyone?"))).critical is None


def test_an_empty_turn_is_described_as_such():
    assert diagnose(run("Hello?", say(""))).critical.summary == "agent said and did nothing in this turn."


def test_a_passed_run_keeps_its_errors_but_blames_none():
    diagnosis = diagnose(run("Send it.", call("send_mail", {}, "Error: full"), outcome="passed"))
    assert (len(diagnosis.instances), diagnosis.ranking) == (1, [])


def test_without_a_conflict_the_irreversible_step_is_a_suspect_and_says_why():
    made = run(
        "Book a seat.", call("search", {}, "S-100"), call("book_seat", {"id": "S-100"}), say("Booked.")
    )
    critical = diagnose(made).critical
    assert (critical.step, critical.basis) == (2, "suspect")
    assert "irreversible" in [signal.name for signal in critical.signals]


def test_a_hint_lifts_a_step():
    made = run("Book two.", call("book_seat", {}), call("book_meal", {}))
    assert diagnose(made).critical.step == 1
    critical = diagnose(made, hints={2: "Passing runs book no meal."}).critical
    assert (critical.step, critical.summary) == (2, "Passing runs book no meal.")


def test_a_later_failure_on_the_damaged_record_is_downstream():
    made = run(
        "Tidy up. Do not cancel BK-2210.",
        call("cancel_booking", {"booking_id": "BK-2210"}),
        call("update_seat", {"booking_id": "BK-2210"}, "Error: booking is void"),
    )
    cause, symptom = diagnose(made).instances
    assert symptom.downstream_of == cause.id


def test_the_shipped_weights_cover_exactly_the_signals():
    assert json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))["weights"].keys() == PRIOR.keys()


def flags_sudo(context):
    for step in context.run.steps:
        for words in ("sudo", "words that are not in the log"):
            yield Finding.of(
                "site.sudo",
                "task",
                Quote(step=step.step, text=words),
                Quote(step=0, text="as yourself"),
                object="root access",
                explanation="It used sudo.",
                advice="Ask for access instead.",
                strength=0.8,
                mark=Quote(step=step.step, text="sudo"),
            )


def test_an_installed_detector_passes_the_same_gate_and_a_broken_one_is_reported(monkeypatch):
    entries = [
        EntryPoint("sudo", f"{__name__}:flags_sudo", detectors.ENTRY_POINT),
        EntryPoint("gone", "no_such_package:detect", detectors.ENTRY_POINT),
    ]
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: entries)
    monkeypatch.setattr(
        "trajdebug.diagnosis.pipeline.installed_detectors", detectors.installed_detectors.__wrapped__
    )
    diagnosis = diagnose(run("Work as yourself.", shell("sudo ls", "a")))
    assert (diagnosis.critical.summary, diagnosis.critical.basis) == ("It used sudo.", "evidence")
    assert diagnosis.rejected_quotes == 1
    assert "Could not check gone" in diagnosis.warnings[0]


def test_the_manual_lists_exactly_the_detectors():
    page = (SAMPLES.parent / "docs/method.md").read_text(encoding="utf-8")
    assert re.findall(r"(?m)^\| `(\w+\.\w+)` \|", page) == detectors.reported_names()


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry["file"])
def test_no_break_spaces_change_no_answer(entry):
    for made in read_runs(SAMPLES / entry["file"]):
        spaced = made.model_copy(deep=True)
        spaced.task = spaced.task.replace(" ", "\xa0")
        for each in (each for step in spaced.steps for each in step.calls if each.result):
            each.result = each.result.replace(" ", "\xa0")
        answers = [diagnose(made), diagnose(spaced)]
        assert_sound(spaced, answers[1])
        assert (
            len({answer.critical and (answer.critical.step, answer.critical.basis) for answer in answers})
            == 1
        )


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry["file"])
def test_a_diagnosed_run_is_freed_without_the_collector(entry):
    made = read_runs(SAMPLES / entry["file"])[0]
    held = weakref.ref(made)
    gc.disable()
    try:
        diagnose(made)
        del made
        assert held() is None
    finally:
        gc.enable()
