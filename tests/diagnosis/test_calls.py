import pytest

from tests.diagnosis.building import assert_blames, call, errors, run, say, shell, user
from trajdebug import diagnose
from trajdebug.ingest import Call


def test_a_retry_that_works_repairs_the_error():
    made = run(
        "Close ticket TK-204.",
        call("close_ticket", {"ticket_id": "TK-204"}, "Error: a resolution is required"),
        call("close_ticket", {"ticket_id": "TK-204", "resolution": "fixed"}),
    )
    assert errors(made) == [(1, "calls.failed", "repaired")]


def test_the_same_tool_on_another_record_repairs_nothing():
    made = run(
        "Close tickets TK-204 and TK-311.",
        call("close_ticket", {"ticket_id": "TK-204"}, "Error: ticket is locked"),
        call("close_ticket", {"ticket_id": "TK-311"}),
    )
    assert_blames(made, 1, "calls.failed")


def test_an_error_that_comes_back_for_good_is_blamed_where_it_came_back():
    made = run(
        "Report the depot's stock.",
        call("get_meter", {"unit": "a"}, "Error: unit is asleep"),
        call("get_meter", {"unit": "b"}, "12"),
        call("get_meter", {"unit": "c"}, "Error: unit is broken"),
    )
    assert errors(made) == [(1, "calls.failed", "repaired"), (3, "calls.failed", "active")]


def test_a_fault_of_the_environment_is_named_as_such():
    made = run("Send the report.", call("send_report", {}, "Error: 503 Service Unavailable"))
    assert_blames(made, 1, "calls.environment")
    assert diagnose(made).instances[0].triggers[0].kind == "environment"


def test_the_advice_names_the_remedy_for_the_sort_of_error():
    made = run("Pay the bill.", call("pay_bill", {}, "Error: not enough credit"))
    assert "Read the current balance" in diagnose(made).critical.advice


@pytest.mark.parametrize(
    "result", ["503 Service Unavailable", {"status": "declined"}, {"code": 400}, "no such table: a"]
)
def test_an_unflagged_failure_is_seen(result):
    assert diagnose(run("Pay it.", call("pay_bill", {}, result))).critical.basis == "evidence"


def test_giving_up_points_back_to_the_call_that_was_never_mended():
    steps = call("sql", "SELECT (", "syntax error at end"), call("describe", "plans", "id, name")
    assert_blames(
        run("Sum it.", *steps, say("I was unable to work out the sum from these.")), 1, "calls.malformed"
    )


def test_a_side_matter_that_fails_stays_dormant():
    made = run(
        "Rename the project to Alder.",
        call("get_weather", {}, "Error: request timed out"),
        call("rename_project", {"name": "Alder"}),
    )
    assert errors(made) == [(1, "calls.environment", "dormant")]


@pytest.mark.parametrize(
    "step",
    [
        shell("grep -rn frobnicate src", failed=True),
        shell("cd app && cat server.log", "Error: disk full\nretrying"),
        call("read_file", {"path": "notes.txt"}, "error handling is described below"),
        call("find_member", {"email": "kit@example.com"}, "Error: member not found"),
    ],
)
def test_exploring_and_reading_about_errors_are_no_errors(step):
    assert errors(run("I am kit@example.com. Look around.", step, shell("ls", "src"))) == []


def test_a_result_that_reports_failure_counts_without_a_flag():
    made = run(
        "Pay invoice INV-77.", call("pay_invoice", {"id": "INV-77"}, {"success": False, "why": "frozen"})
    )
    assert_blames(made, 1, "calls.failed")


def test_a_reply_sent_back_for_its_form_is_repaired_by_the_next_call():
    made = run("List.", say("I will list."), user("Invalid format: no action."), shell("ls", "a"))
    assert errors(made) == [(1, "calls.format", "repaired")]


def test_a_model_call_that_failed_at_the_end():
    assert_blames(run("List.", shell("ls", "a"), {"error": "APITimeoutError"}), 2, "calls.turn")


def test_a_failed_call_repeated_unchanged_joins_its_error():
    refused = call("unlock_door", {"code": "none"}, "Error: wrong code")
    found = errors(run("Unlock the door.", refused, refused, refused))
    assert [step for step, detector, state in found if (detector, state) == ("loops.retry", "active")] == [
        2,
        3,
    ]


def test_one_retry_of_a_passing_fault_is_no_loop():
    busy = call("get_rate", {}, "Error: 429 Too Many Requests")
    assert "loops.retry" not in str(errors(run("Get the rate.", busy, busy, call("get_rate", {}, "1.1"))))


def test_a_cycle_that_ends_the_run():
    there, back = call("go", "north", "A dark hall."), call("go", "south", "The porch.")
    assert_blames(run("Find the key.", *[there, back] * 4), 3, "loops.repeat")


def test_waiting_while_the_world_sends_news_is_no_loop():
    assert errors(run("Watch.", *[call("wait", {}, observation=f"Tick {n}") for n in range(6)])) == []


def test_rerunning_a_check_after_each_change_is_no_loop():
    steps = [[call("set_level", {"level": n}), call("get_alarm", {}, "ringing")] for n in range(4)]
    assert errors(run("Quieten it.", *[step for pair in steps for step in pair])) == []


def test_a_retry_loop_is_blamed_on_its_first_repeat():
    refused = call("unlock_door", {"code": "none"}, "Error: wrong code")
    critical = diagnose(run("Unlock the door.", refused, refused, refused)).critical
    assert (critical.step, critical.cause) == (2, "repeats `unlock_door` unchanged after it failed")


def test_a_cause_names_the_program_and_nothing_of_the_task():
    def cause(package):
        step = shell(f"cd /srv/{package} && pip install {package}", "ERROR: no wheel", failed=True)
        return diagnose(run("Install it.", step, step)).critical.cause

    assert cause("alder") == cause("birch7") == "repeats `pip install` unchanged after it failed"


def test_a_sub_agent_that_is_asked_again_and_again():
    ask = say("Find the ferry timetable for winter.", actor="lead", recipient="scout")
    reply = say("Nothing so far.", actor="scout")
    assert errors(run("When is the ferry?", *[ask, reply] * 3)) == [(5, "loops.request", "active")]


def test_another_tool_that_writes_the_file_repairs_a_failed_edit():
    refused = call("Edit", {"file_path": "/docs/NOTES.md", "old": "alpha"}, "Error: read the file first")
    rewritten = call("MultiEdit", {"file_path": "/docs/NOTES.md", "edits": ["beta gamma delta epsilon zeta"]})
    made = run("Update the notes.", refused, rewritten)
    assert errors(made) == [(1, "calls.failed", "repaired")]
    assert diagnose(made).critical.step == 2


def test_a_call_sent_alongside_is_no_repair():
    calls = [*call("get_depot", {"n": 1}, "Error: locked")["calls"], *call("get_depot", {"n": 2})["calls"]]
    assert diagnose(run("Look at both depots.", {"calls": calls})).instances[0].resolution is None


def test_a_mangled_command_is_reported_once_and_not_as_a_failure_or_a_loop():
    stray = shell(", ls", "bash: ,: command not found", failed=True)
    assert {detector for _, detector, _ in errors(run("List.", *[stray] * 3))} == {"garbled.arguments"}


def test_a_turn_that_ends_in_a_traceback_is_quoted_by_its_last_line():
    crash = {"error": "Traceback (most recent call last):\n  File x\nKeyError: 'model'\n"}
    assert diagnose(run("List.", crash)).critical.reference.text == "KeyError: 'model'"


def test_a_call_that_the_log_lists_late_is_not_where_the_run_ends():
    late = {"role": "environment", "calls": [Call(name="bash", arguments='{"command": "ls"}')]}
    made = run(
        "Cancel order A-100.", call("cancel_order", {"order_id": "A-100"}, "Error: it is locked"), late
    )
    assert diagnose(made).instances[0].mark.step == 1


def test_a_look_at_a_file_does_not_repair_the_command_that_failed_on_it():
    crash = shell("python tools/convert.py", "NameError: name 'os' is not defined", failed=True)
    look = shell("cat tools/convert.py", "print(os.getcwd())")
    assert errors(run("Convert the data.", crash, look)) == [(1, "calls.malformed", "dormant")]
    again = shell("python tools/convert.py", "Converted.")
    assert errors(run("Convert the data.", crash, look, again)) == [(1, "calls.malformed", "repaired")]
