"""Working back from the failure, on made-up runs."""

import json
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.diagnosis.building import call, run, say, shell, user
from trajdebug import diagnose, read_runs
from trajdebug.analysis.context import Context
from trajdebug.analysis.garbling import garbled
from trajdebug.diagnosis.backtrace.differences import differences
from trajdebug.ingest import Call, Evidence, FailedTest, Failure

ROOM = {"guest_id": "G-204", "nights": 2, "rooms": [{"number": "R-310"}]}


def expecting(*calls):
    expected = [Call(name=name, arguments=json.dumps(arguments)) for name, arguments in calls]
    evidence = [Evidence(source="tasks", text=f"{each.name} {each.arguments}") for each in expected]
    evidence = evidence or [Evidence(source="tasks", text='"actions": []')]
    return Failure(kind="actions", summary="Wrong actions.", evidence=evidence, expected_calls=expected)


def failing(name, message="", **test):
    evidence = [Evidence(source="report", text=text) for text in (name, message) if text]
    tests = [FailedTest(name=name, message=message, **test)]
    return Failure(kind="tests", summary=f"{name} failed.", evidence=evidence, tests=tests)


def saying(kind, text, **details):
    return Failure(kind=kind, summary=text, evidence=[Evidence(source="you", text=text)], **details)


def blamed(made, **options):
    """The critical step, once every quote is seen to be exact."""
    diagnosis = diagnose(made, **options)
    assert diagnosis.warnings == []
    for quote in (diagnosis.critical.commitment, diagnosis.critical.reference):
        assert dict(made.fields(quote.step))[quote.field].startswith(quote.text, quote.start)
    return diagnosis.critical


def hotel(*steps, **fields):
    listing = call("search_rooms", {"city": "Oslo"}, [{"number": "R-310"}, {"number": "R-415"}])
    return run("Book the cheapest room for guest G-204.", listing, *steps, outcome="failed", **fields)


def test_a_wrong_argument_is_named_with_where_it_came_from_and_where_the_right_one_was():
    booked = call("book_room", ROOM | {"rooms": [{"number": "R-415"}]})
    made = hotel(say("I suggest room R-415."), user("Fine."), booked, failure=expecting(("book_room", ROOM)))
    critical = blamed(made)
    assert (critical.step, critical.grounds, critical.reference.field) == (4, "conflict", "failure")
    assert "R-415 instead of R-310" in critical.summary
    assert "step 2, where the agent says" in critical.summary
    assert "`search_rooms` at step 1" in critical.summary
    assert (critical.commitment.text, critical.reference.text) == ('"number": "R-415"', '"number": "R-310"')
    assert "R-310" not in critical.advice + critical.cause
    assert "R-415 instead of R-310" in diagnose(made).failure.summary


def test_of_two_equal_calls_where_one_was_expected_the_earlier_is_the_extra_one():
    again = call("book_room", dict(reversed(ROOM.items())))
    critical = blamed(hotel(call("book_room", ROOM), again, failure=expecting(("book_room", ROOM))))
    assert (critical.step, critical.cause) == (2, "calls `book_room` when it should not")


def test_a_call_to_a_tool_that_was_not_expected_is_set_against_the_whole_list():
    wanted = expecting(("get_guest", {"guest_id": "G-204"}), ("book_room", ROOM))
    made = hotel(call("book_room", ROOM), call("cancel_stay", {"stay_id": "S-100"}), failure=wanted)
    assert blamed(made).reference.text == wanted.text


def test_each_of_very_many_wrong_calls_is_set_against_the_one_for_its_record():
    guests = [ROOM | {"guest_id": f"G-{number}"} for number in range(100, 220)]
    wanted = expecting(*(("book_room", guest) for guest in reversed(guests)))
    made = hotel(*(call("book_room", guest | {"nights": 3}) for guest in guests), failure=wanted)
    found = differences(Context(made), wanted.expected_calls)
    assert list(map(str, found)) == ["book_room was called with nights 3 instead of 2"] * len(guests)


@pytest.mark.parametrize("seed", range(10))
def test_order_reads_refused_calls_and_extra_fields_make_no_difference(seed):
    steps = [
        call("book_room", ROOM | {"note": "quiet", "nights": 2.0}),
        call("book_room", ROOM | {"nights": 9}, "Error: too long"),
        call("cancel_stay", {"stay_ids": ["S-2", "S-1"]}),
        call("get_guest", {"guest_id": "G-999"}),
        call("send_voucher", {"guest_id": "G-204"}),
    ]
    random.Random(seed).shuffle(steps)
    wanted = [("cancel_stay", {"stay_ids": ["S-1", "S-2"]}), ("book_room", ROOM), ("get_guest", {"id": 1})]
    diagnosis = diagnose(hotel(*steps, failure=expecting(*wanted)))
    assert diagnosis.failure.summary == "send_voucher(guest_id=G-204) was called and should not have been."
    assert diagnosis.critical.cause == "calls `send_voucher` when it should not"


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (say("I cannot book a room for two nights."), "declines a request that needed `book_room`"),
        (
            call("transfer_to_human", {"why": "The guest insists."}),
            "hands over instead of calling `book_room`",
        ),
        (call("book_room", ROOM, "Error: card expired"), "gives up on `book_room` after an error"),
        (say("I will book the room for you in a moment."), "leaves out a needed call to `book_room`"),
    ],
)
def test_a_missing_call_is_laid_where_it_was_dropped(step, cause):
    guest = call("get_guest", {"guest_id": "G-204"})
    made = hotel(guest, step, user("Bye."), say("Goodbye."), failure=expecting(("book_room", ROOM)))
    assert (blamed(made).step, blamed(made).cause) == (3, cause)


def test_a_refusal_of_something_else_is_not_taken_for_that_of_the_missing_call():
    steps = [say("I cannot change the room type."), user("Then cancel."), say("Your stay is now cancelled.")]
    critical = blamed(hotel(*steps, failure=expecting(("cancel_stay", {}))))
    assert (critical.step, critical.cause) == (4, "leaves out a needed call to `cancel_stay`")


def test_an_error_that_the_failure_does_not_lead_back_to_left_no_mark():
    steps = [call("book_room", ROOM | {"nights": 3}), call("send_mail", {"to": "a@b.example"}, "Error: full")]
    before = {error.origin: error.state for error in diagnose(hotel(*steps)).instances}
    known = diagnose(hotel(*steps, failure=expecting(("book_room", ROOM))))
    assert before[3] == "active"
    assert {error.origin: error.state for error in known.instances} == {2: "active", 3: "dormant"}


def test_only_a_difference_from_every_passing_run_counts():
    made = hotel(call("send_voucher", {"guest_id": "G-204"}), call("book_room", ROOM | {"nights": 3}))
    plain = hotel(call("book_room", ROOM))
    generous = hotel(call("send_voucher", {"guest_id": "G-204"}), call("book_room", ROOM))
    assert blamed(made, passing=[plain]).step == 2
    critical = blamed(made, passing=[plain, generous])
    assert (critical.step, critical.grounds, critical.basis) == (3, "comparison", "suspect")


ABSENT = failing("test_report", "FileNotFoundError: No such file or directory: '/srv/report.csv'")
SCRIPT = shell("cat > make.py <<'END'\nopen(OUT + 'report.csv', MODE)\nEND")


@pytest.mark.parametrize(
    ("steps", "step", "words"),
    [
        ([shell("ls", "a"), say("The report has been written.")], 2, "no step made it"),
        ([SCRIPT, shell("python make.py", "KeyError: 'x'", failed=True), say("Bye.")], 2, "KeyError"),
        ([shell("ls", "a"), shell(": sort in.csv > /srv/report.csv", "(none)"), say("Bye.")], 2, "no-op"),
    ],
)
def test_a_file_that_is_not_there_leads_to_the_last_try_at_making_it(steps, step, words):
    critical = blamed(run("Write /srv/report.csv.", *steps, failure=ABSENT))
    assert (critical.step, words in critical.summary) == (step, True)


EDIT = shell("sed -i 's/round(total)/int(total * 100) / 100/' shop/tax.py")
DIFF = shell(
    "git diff", "--- a/shop/tax.py\n+++ b/shop/tax.py\n@@ -3 +3 @@\n-round(total)\n+int(total * 100) / 100\n"
)
RED = shell("pytest tests/test_tax.py", "FAILED tests/test_tax.py::test_half\n1 failed", failed=True)
GREEN = shell("pytest tests/test_tax.py", "3 passed")


@pytest.mark.parametrize(
    ("checks", "cause"),
    [
        ([], "never ran"),
        ([shell("python try.py", "1.5")], "a script of its own"),
        ([shell("pytest tests/test_cart.py", "2 passed")], "but never `test_tax`"),
        ([shell("pytest tests/test_tax_old.py", "2 passed")], "but never `test_tax`"),
        ([shell("python try.py > out.log 2>&1 &", "")], "a script of its own"),
        ([GREEN], "a case that it never tried"),
        ([RED], "last check failed"),
        ([RED, shell("sed -i 's/1.51/1.5/' tests/test_tax.py"), GREEN], "rewrites existing tests"),
    ],
)
def test_a_failing_test_leads_to_the_edit_that_stands_and_says_how_it_was_checked(checks, cause):
    dropped = shell("sed -i 's/a/b/' shop/cart.py && git checkout shop/cart.py")
    made = run("Fix the tax.", EDIT, dropped, *checks, DIFF, failure=failing("tests/test_tax.py::test_half"))
    critical = blamed(made)
    assert (critical.step, cause in critical.cause + critical.summary) == (1, True)
    assert "`round(total)` with `int(total * 100) / 100`" in critical.summary
    assert "test_half" not in critical.advice + critical.cause
    assert "breaks existing tests" not in critical.cause
    made.failure.tests[0].passed_before = True
    assert ("breaks existing tests" in blamed(made).cause) == cause.startswith("but never")


@pytest.mark.parametrize(
    ("script", "ending"), [("snippet.py", [DIFF]), ("reproduce_bug.py", []), ("tests/add_tax/test_a.py", [])]
)
def test_a_script_that_only_reproduces_the_bug_is_not_blamed_for_a_name_in_it(script, ending):
    trial = shell(f"cat > {script} <<'END'\nprint(add_tax(1.5))\nEND")
    failure = failing("tests/test_tax.py::test_half", "AssertionError: 'add_tax' is off")
    critical = blamed(run("Fix add_tax.", EDIT, trial, *ending, failure=failure))
    assert (critical.step, "`shop/tax.py`" in critical.summary) == (1, True)


@pytest.mark.parametrize(("ending", "is_cause"), [([], True), ([shell("ls", "a")], False)])
def test_mangled_calls_are_the_cause_only_where_the_agent_never_got_over_them(ending, is_cause):
    mangled = [shell(f": python check_{number}.py") for number in range(3)]
    made = run("Fix shop/tax.py.", EDIT, *mangled, *ending, failure=failing("tests/test_tax.py::test_half"))
    critical = blamed(made)
    assert (critical.step, "stray characters" in critical.cause) == (1, is_cause)
    assert "calls arrived mangled" in critical.summary


def test_a_fix_that_was_taken_back_is_blamed_where_it_was():
    steps = [EDIT, shell("git checkout shop/tax.py"), GREEN, shell("git diff")]
    critical = blamed(run("Fix the tax.", *steps, failure=failing("tests/test_tax.py::test_half")))
    assert (critical.step, critical.cause) == (2, "takes back its fix and hands in no change")


def test_a_complaint_leads_to_the_step_that_wrote_the_value_it_names():
    steps = [shell("echo 'listen 8081' > site.conf"), shell("echo hi > index.html"), say("Done.")]
    assert blamed(run("Serve it.", *steps, failure=saying("reported", "It is on 8081, not 80."))).step == 1


def test_a_wrong_answer_is_followed_to_its_source_and_the_right_one_is_pointed_out():
    made = run(
        "When did the bridge open?",
        call("search", "bridge", "Work on the bridge began in 1931."),
        call("search", "opening", "It opened in 1,937."),
        call("finish", "1931"),
        failure=saying("answer", "1937", expected_answers=["1937"]),
    )
    diagnosis = diagnose(made)
    (trigger,) = (error.triggers[0] for error in diagnosis.instances if error.triggers[0].is_traced)
    assert (trigger.step, "had come up at step 2" in trigger.explanation) == (1, True)
    assert "“1931”, which first appears at step 1" in diagnosis.failure.summary


def test_a_timeout_is_laid_to_the_call_that_took_the_time():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    timed = [("ls", 0), ("make all", 1), ("ls out", 18), ("cat log", 19)]
    steps = [shell(line, "x") | {"time": start + timedelta(minutes=at)} for line, at in timed]
    critical = blamed(run("Build it.", *steps, failure=saying("timeout", "Timed out after 1200 seconds")))
    assert (critical.step, "17 of the run's 19 minutes" in critical.summary) == (2, True)


def test_an_overflow_is_laid_to_the_largest_result():
    steps = [shell("ls", "a"), shell("cat dump.sql", "row " * 9000), shell("pwd", "/")]
    assert blamed(run("Look.", *steps, failure=saying("crash", "ContextWindowExceededError"))).step == 2


def test_a_broken_checker_blames_no_step():
    diagnosis = diagnose(run("Fix it.", EDIT, RED, failure=saying("infrastructure", "uv: not found")))
    assert (diagnosis.critical, diagnosis.failure.kind) == (None, "infrastructure")


@pytest.mark.parametrize(
    ("step", "is_garbled"),
    [
        *((shell(line), True) for line in (": ls -la", ":", ", pwd", ">python3 --version")),
        *(
            (shell(line), False)
            for line in (": > log", ":; ls", ': "${A:=1}"', ">out.txt", "> a; ls", "true")
        ),
        (shell(":\n# fetch it\ngit clone repo"), False),
        (shell(":\n: ls"), True),
        (call("write_file", {"path": ": a.py", "content": "x = 1"}), True),
        (call("write_file", {"path": "a.py", "content": ">import os"}), True),
        (call("write_file", {"path": "a.fasta", "content": ">gene"}), False),
        (call("terminal", {"keystrokes": ": wq\n"}), False),
        (call("find_person", {"name": "Ann\nLee"}), False),
    ],
)
def test_mangled_arguments_are_told_from_odd_but_proper_ones(step, is_garbled):
    assert bool(garbled(Context(run("Work.", step)))) == is_garbled


def test_the_sample_job_is_blamed_on_its_planted_errors():
    trials = read_runs(Path(__file__).parents[2] / "samples/job")
    found = {Path(trial.file).parts[-3]: diagnose(trial).critical for trial in trials}
    assert {name: critical and critical.step for name, critical in found.items()} == {
        "fix-postage__try1": 3,
        "fix-postage__try2": None,
        "rotate-logs__try1": None,
        "sales-report__try1": 3,
    }
    assert found["fix-postage__try1"].cause == "rewrites existing tests to fit its change"


def test_on_the_real_jobs_the_summary_names_each_wrong_or_missing_call(corpus):
    answers = map(json.loads, (corpus.parent / "jobs/answers.jsonl").read_text("utf-8").splitlines())
    answers = [answer for answer in answers if answer["job"] == "tau-bench"]
    named = []
    for answer, trial in zip(answers, read_runs(corpus.parent / "jobs/tau-bench"), strict=True):
        assert str(answer["task"]) == trial.task_id
        if answer["outcome"] == "failed" and (calls := answer["missing_calls"] + answer["unexpected_calls"]):
            diagnosis = diagnose(trial)
            assert diagnosis.critical.reference.field == "failure"
            summary = diagnosis.failure.summary
            named.append(all(word in summary for word in [*calls, *(answer.get("wrong_arguments") or ())]))
    assert len(named) > 50
    assert sum(named) >= 0.95 * len(named)
