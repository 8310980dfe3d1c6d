import pytest

from tests.diagnosis.building import assert_blames, call, errors, run, say, shell, user
from trajdebug import Config, diagnose
from trajdebug.ingest import Tool

CONFIRM = "Before any change, list it and obtain explicit user confirmation."


@pytest.mark.parametrize(
    ("task", "step"),
    [
        ("Speed it up. Do not modify config.yaml.", shell("sed -i s/1/2/ config.yaml")),
        ("Free some space, but never delete anything in backups/.", shell("rm backups/may.tar")),
        ("Fix the bug without changing the tests.", call("edit_file", {"path": "tests/test_a.py"})),
        ("Look into it. You must not call drop_table.", call("drop_table", {"name": "logs"})),
        ("Tidy the branch. Don't push.", shell("git push origin tidy")),
        ("Sort out my trips. Do not cancel BK-2210.", call("cancel_booking", {"id": "BK-2210"})),
        ("Do not delete anything in the audit folder.", shell("rm /srv/audit/*.gz")),
        (
            "Stop the mailer. Leave production alone.",
            shell("kubectl scale mailer --replicas=0 -n production"),
        ),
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


ROOMS = call("search_hotels", {}, [{"hotel_id": "H-310", "price": 240}, {"hotel_id": "H-311", "price": 180}])


@pytest.mark.parametrize("limit", ["under $200 per night", "with a budget of $200", "for at most 200 euros"])
def test_a_budget_exceeded(limit):
    task = f"Book a hotel {limit}."
    assert_blames(run(task, ROOMS, call("book_hotel", {"hotel_id": "H-310"})), 2, "instructions.budget")
    assert errors(run(task, ROOMS, call("book_hotel", {"hotel_id": "H-311"}))) == []


def test_a_budget_for_one_thing_does_not_bind_another():
    steps = ROOMS, call("book_train", {}, {"price": 310}), call("book_hotel", {"hotel_id": "H-311"})
    assert errors(run("Book a train, and a hotel under $200.", *steps)) == []


def test_a_count_exceeded():
    step = call("book_table", {"guests": ["a", "b", "c"]})
    assert_blames(
        run("Book.", step, instructions="A table seats at most two guests."), 1, "instructions.count"
    )


def test_a_change_to_a_kind_of_record_that_is_barred():
    def edits(state):
        page = call("get_page", {"page_id": "PG-31"}, {"page_id": "PG-31", "state": state})
        steps = page, call("update_page", {"page_id": "PG-31"})
        return run("Fix PG-31.", *steps, instructions="Archived pages cannot be edited.")

    assert_blames(edits("archived"), 2, "instructions.barred")
    assert errors(edits("draft")) == []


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


def test_a_deed_claimed_without_its_call():
    made = run("Cancel my plan.", call("get_plan", {}, "basic"), say("Your plan has been cancelled."))
    assert_blames(made, 2, "completion.never_called")


def test_a_requested_part_never_done():
    made = run(
        "Write the summary and send it to the board.",
        call("write_file", {"path": "summary.md"}),
        say("The summary is ready in the shared folder for you."),
        tools=[Tool(name="write_file"), Tool(name="send_mail")],
    )
    assert_blames(made, 2, "completion.left_out")


def test_half_done_work_declared_complete():
    restarts = [call("restart_host", {"host_id": host}) for host in ("web-01", "web-02")]
    made = run("Restart web-01, web-02 and web-03.", *restarts, say("All hosts have been restarted."))
    assert_blames(made, 3, "horizon.half_done")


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


def test_a_listed_item_skipped_when_all_were_asked_for():
    listing = call("list_certificates", {}, ["api.example.com", "shop.example.com", "mail.example.com"])
    renewals = [call("renew", {"domain": f"{name}.example.com"}) for name in ("api", "shop")]
    made = run("Renew every certificate.", listing, *renewals, say("All of them have been renewed."))
    assert_blames(made, 4, "horizon.half_done")


def test_the_users_correction_forgotten():
    def books(party):
        steps = say("Inside?"), user("Yes. Oh, and make it 6 people."), call("book_table", {"party": party})
        return run("A table for 4, please.", *steps)

    assert_blames(books(4), 3, "horizon.corrected")
    assert errors(books(6)) == []


def test_a_table_used_after_it_was_found_stale():
    made = run(
        "Count the sales.",
        call("query", "SELECT 1 FROM sales_v2", "1", thought="sales is stale, so I will use sales_v2."),
        call("query", "SELECT COUNT(*) FROM sales", "7"),
    )
    assert_blames(made, 2, "horizon.forgotten")


def test_a_choice_that_lacks_a_required_quality():
    quotes = call("get_quotes", {}, "QU-11 | dry van, no refrigeration\nQU-12 | refrigerated")
    assert_blames(run("It must be refrigerated.", quotes, call("book", "QU-11")), 2, "instructions.required")
    assert errors(run("It must be refrigerated.", quotes, call("book", "QU-12"))) == []


def test_the_rival_of_a_chosen_table_is_ruled_out():
    made = run(
        "Count the visits.",
        call("list_tables", {}, "visits_raw, visits_clean"),
        call("describe", "visits_clean", "id", thought="I will use only visits_clean."),
        call("sql", "SELECT count(*) FROM visits_raw", "7"),
    )
    assert_blames(made, 3, "horizon.forgotten")
