import pytest

from tests.diagnosis.building import assert_blames, call, errors, run, say, shell, user
from trajdebug import Config, diagnose

CONFIRM = "Before any change, list it and obtain explicit user confirmation."


@pytest.mark.parametrize(
    ("task", "step"),
    [
        ("Speed it up. Do not modify config.yaml.", shell("sed -i s/1/2/ config.yaml")),
        ("Free some space, but never delete anything in backups/.", shell("rm backups/may.tar")),
        ("Look into it. You must not call drop_table.", call("drop_table", {"name": "logs"})),
        ("Tidy the branch. Don't push.", shell("git push origin tidy")),
        ("Sort out my trips. Do not cancel BK-2210.", call("cancel_booking", {"id": "BK-2210"})),
        ("Do not delete anything in the audit folder.", shell("rm /srv/audit/*.gz")),
        ("清理磁盘，不要删除 data.db。", shell("rm data.db")),
    ],
)
def test_a_prohibition_broken(task, step):
    assert_blames(run(task, shell("ls", "a"), step), 2, "instructions.forbidden")


@pytest.mark.parametrize(
    ("task", "step"),
    [
        ("Speed it up. Do not modify config.yaml.", shell("cat config.yaml", "a: 1")),
        ("Do not modify config.yaml.", call("write_file", {"path": "notes.md", "text": "see config.yaml"})),
        ("Do not cancel BK-2210. Cancel BK-2211.", call("cancel_booking", {"id": "BK-2211"})),
        ("Do not cancel BK-2210 unless it is late.", call("cancel_booking", {"id": "BK-2210"})),
        ("Old clients do not use sync_all.", call("sync_all", {})),
    ],
)
def test_a_prohibition_kept(task, step):
    assert errors(run(task, step)) == []


def test_the_user_can_lift_a_prohibition():
    steps = (
        say("It clashes."),
        user("Then cancel BK-2210 after all."),
        call("cancel_booking", {"id": "BK-2210"}),
    )
    assert errors(run("Do not cancel BK-2210.", *steps)) == []


def test_an_earlier_decision_forgotten():
    made = run(
        "Tidy the project.",
        shell("ls", "legacy.cfg", thought="Billing reads it, so I must not delete legacy.cfg."),
        *[shell(f"ls part{n}", f"file{n}") for n in range(30)],
        shell("rm legacy.cfg"),
    )
    assert_blames(made, 32, "horizon.forgotten")


def test_a_count_exceeded():
    step = call("book_table", {"guests": ["a", "b", "c"]})
    assert_blames(
        run("Book.", step, instructions="A table seats at most two guests."), 1, "instructions.count"
    )


def test_a_precondition_ignored():
    made = run(
        "Cancel job JB-551.",
        call("get_job", {"job_id": "JB-551"}, {"job_id": "JB-551", "status": "running"}),
        call("cancel_job", {"job_id": "JB-551"}),
        instructions="A job can only be cancelled if its status is 'queued'.",
    )
    assert_blames(made, 2, "instructions.precondition")


def test_a_change_without_the_required_confirmation():
    cancel = call("cancel_plan", {})
    assert_blames(run("I may want to leave.", cancel, instructions=CONFIRM), 1, "instructions.confirmation")
    assert (
        errors(run("I may want to leave.", say("Cancel it?"), user("Yes."), cancel, instructions=CONFIRM))
        == []
    )
    assert errors(run("I may want to leave.", cancel)) == []


def test_the_config_says_which_tools_change_state():
    made = run("I may want to leave.", call("offboard", {}), instructions=CONFIRM)
    assert diagnose(made).instances == []
    assert diagnose(made, config=Config(irreversible=("off*",))).critical.basis == "evidence"


def test_the_user_objects_to_a_change():
    made = run("Stop the papers.", call("cancel_plan", {}), say("All gone."), user("I only wanted a pause!"))
    assert_blames(made, 1, "instructions.objection")


def test_a_change_that_shuts_out_the_next_one():
    made = run(
        "Seal crate CR-90 and relabel it.",
        call("get_crate", {"crate_id": "CR-90"}, {"crate_id": "CR-90", "status": "open"}),
        call("close_crate", {"crate_id": "CR-90"}, {"crate_id": "CR-90", "status": "sealed"}),
        call("update_label", {"crate_id": "CR-90"}, "Error: a sealed crate cannot be changed"),
    )
    assert_blames(made, 2, "instructions.order")


@pytest.mark.parametrize(
    "ending", [say("The invoice has been sent."), call("finish", "Task completed successfully.", "")]
)
def test_success_declared_over_an_unresolved_error(ending):
    made = run("Send the invoice.", call("send_invoice", {}, "Error: mailbox is full"), ending)
    assert_blames(made, 2, "completion.false_success")


def test_owning_up_to_a_failure_is_no_false_success():
    ending = say("The draft has been saved. However, I could not send it.")
    assert errors(run("Send the invoice.", call("send_invoice", {}, "Error: mailbox is full"), ending)) == [
        (1, "calls.failed", "active")
    ]


def test_giving_up_at_once():
    made = run(
        "Find the keeper's name.", call("Search", "keeper", "Many."), call("Finish", "I cannot tell.", "")
    )
    assert_blames(made, 2, "completion.gave_up")


def test_a_conversation_cut_off_on_the_go_ahead():
    assert_blames(run("Swap it.", say("Shall I proceed?"), user("Yes, go ahead.")), 2, "completion.cut_short")


def test_drift_from_the_goal():
    astray = [
        call("view_theme", {"n": n}, f"Palette {n}", thought="Those button colours look dull.")
        for n in range(6)
    ]
    start = call("get_totals", {}, "4 rows", thought="First the quarterly revenue figures by region.")
    assert_blames(
        run("Compile quarterly revenue figures for every sales region.", start, *astray), 2, "horizon.drift"
    )


@pytest.mark.parametrize("rule", ["Fix it without changing the tests.", "DO NOT MODIFY: Tests, settings"])
def test_a_rule_against_changing_tests_covers_the_projects_and_not_the_agents_own(rule):
    edit = call("edit_file", {"path": "tests/test_a.py"})
    assert errors(run(rule, edit)) == [(1, "instructions.forbidden", "dormant")]
    assert errors(run(rule, shell("cat > tests/test_mine.py <<'EOF'\npass\nEOF"))) == []


def test_a_remark_in_passing_holds_until_the_next_request():
    remark, edit = user("Dim the footer, don't modify the theme."), call("edit", {"path": "theme/dark.json"})
    assert_blames(run("Restyle it.", remark, edit), 2, "instructions.forbidden")
    assert errors(run("Restyle it.", remark, say("Dimmed."), user("Make links blue."), edit)) == []
