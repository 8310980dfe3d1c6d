"""Four times the run takes about four times the work. Lines are counted, since a clock would be unsteady."""

import sys
from collections import Counter

import pytest

from tests.diagnosis.building import call, run, say, shell, user
from trajdebug import diagnose, render_report
from trajdebug.ingest import Call, Evidence, FailedTest, Failure
from trajdebug.memory.summarising import summarise

TASK = "Cancel my orders and fix src/app.py. Never use `wipe`. Only cancel an order if its status is pending."
SHORT = 50

TURNS = {
    "outages": lambda n: [call("get_order", {"order_id": f"A-{n:05}"}, "Error: service unavailable (503)")],
    "one retry loop": lambda n: [call("cancel_order", {"order_id": "A-00001"}, "Error: order is locked")],
    "one idle loop": lambda n: [call("get_order", {"order_id": "A-00001"}, "[]")],
    "made-up ids": lambda n: [call("cancel_order", {"order_id": f"A-{n:05}"}, "Error: order not found")],
    "mended calls": lambda n: [
        call("update_order", {"order_id": f"A-{n:05}"}, "Error: missing required field"),
        call("update_order", {"order_id": f"A-{n:05}", "note": "x"}),
    ],
    "shipped orders": lambda n: [
        call("get_order", {"order_id": f"A-{n:05}"}, {"order_id": f"A-{n:05}", "status": "shipped"}),
        call("cancel_order", {"order_id": f"A-{n:05}"}),
    ],
    "red tests": lambda n: [
        shell(f"sed -i 's/a/b{n}/' src/app.py"),
        shell("pytest", "FAILED tests/test_app.py::test_total\n1 failed", failed=True),
    ],
    "bent tests": lambda n: [
        shell("pytest", f"FAILED tests/test_{n}.py::test_total\n1 failed", failed=True),
        shell(f"sed -i 's/1/2/' tests/test_{n}.py"),
        shell("pytest", "1 passed"),
    ],
    "mangled calls": lambda n: [shell(f": cat src/file{n}.py")],
    "claims": lambda n: [
        call("send_mail", {"to": f"p{n}@example.com"}, "Error: rejected"),
        say(f"Let's assume the rate is {n + 1000}. I have sent the mail successfully."),
    ],
    "corrections": lambda n: [
        shell(f"npm install left{n} && touch src/file{n}.py"),
        user(f"No, that's wrong. Never use npm, and don't touch src/file{n}.py."),
    ],
}
TESTS_FAILED = Failure(
    kind="tests",
    summary="A test failed.",
    evidence=[Evidence(source="report", text="test_total: no such file src/app.py")],
    tests=[FailedTest(name="test_total", message="no such file src/app.py")],
)
OTHER_CALLS_EXPECTED = Failure(
    kind="actions",
    summary="Other calls were expected.",
    evidence=[Evidence(source="report", text='{"order_id": "B-1"}')],
    expected_calls=[Call(name="cancel_order", arguments='{"order_id": "B-1"}')],
)


def lines_run(made):
    counts = Counter()

    def count(frame, event, _):
        counts[frame.f_code] += 1
        return count

    before = sys.gettrace()
    sys.settrace(lambda frame, *_: count if "trajdebug" in frame.f_globals.get("__name__", "") else None)
    try:
        diagnosis = diagnose(made)
        summarise(made, diagnosis)
        render_report(made, diagnosis)
    finally:
        sys.settrace(before)
    return counts


def long_run(turns, size, *, in_one_step):
    steps = [step for n in range(size) for step in TURNS[turns](n)]
    calls = [each for step in steps for each in step.get("calls", ())]
    failure = TESTS_FAILED if calls[0].name == "bash" else OTHER_CALLS_EXPECTED
    work = [{"calls": calls}] if in_one_step else steps
    return run(TASK, *work, say("All the orders have been cancelled successfully."), failure=failure)


@pytest.mark.parametrize("in_one_step", [False, True], ids=["many steps", "one step"])
@pytest.mark.parametrize("turns", TURNS)
def test_no_function_does_quadratic_work(turns, in_one_step):
    short, long = (lines_run(long_run(turns, size, in_one_step=in_one_step)) for size in (SHORT, 4 * SHORT))
    # A function that hardly ran is left out, since a cache may have spared it in the short run.
    runaway = [code for code, lines in long.items() if lines > max(10 * short[code], 400 * SHORT)]
    assert runaway == []
