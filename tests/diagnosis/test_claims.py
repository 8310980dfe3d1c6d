import pytest

from tests.diagnosis.building import assert_blames, call, errors, run, say, user
from trajdebug import diagnose

ORDERS = call("list_orders", {}, {"orders": [{"order_id": "ORD-7731", "status": "shipped", "price": 84.5}]})


def test_an_id_that_nothing_supplied():
    made = run("Refund my order.", ORDERS, call("refund_order", {"order_id": "ORD-7713"}), say("Done."))
    assert_blames(made, 2, "provenance.argument")
    assert "ORD-7731" in diagnose(made).critical.reference.text


def test_blame_moves_back_to_where_the_value_entered():
    made = run(
        "Refund my order.",
        ORDERS,
        say("The order to refund is ORD-9002."),
        call("get_policy", {}, "Refunds are free."),
        call("refund_order", {"order_id": "ORD-9002"}),
    )
    assert_blames(made, 2, "provenance.argument")
    assert diagnose(made).chain == [2, 4]


def test_an_id_in_another_spelling_was_supplied():
    assert errors(run("Refund ord 7731.", call("refund_order", {"order_id": "ORD-7731"}))) == []


def test_an_answer_that_no_result_holds():
    made = run(
        "How long is the Tessel bridge?",
        call("Search", "Tessel bridge", "The Tessel bridge crosses the Orn at Vik."),
        call("Finish", "1,480 metres", "", thought="It is 1,480 metres long."),
    )
    assert_blames(made, 2, "provenance.figure")


@pytest.mark.parametrize("answer", ["365.5", "134.5", "751.5", "251", "250.50"])
def test_a_figure_that_can_be_worked_out_is_not_made_up(answer):
    made = run(
        "Add up.", call("list_bills", {}, "water 250.5, power 115, gas 385"), say(f"Final answer: {answer}")
    )
    assert errors(made) == []


def test_data_assumed_after_a_failed_call_outranks_the_failure():
    made = run(
        "What did the harbour handle last year?",
        call("fetch_statistics", {"port": "Vik"}, "Error: 502 Bad Gateway"),
        say("The service is down, so I will assume a volume of 48000 tonnes."),
        say("Final answer: 48000 tonnes"),
    )
    assert_blames(made, 2, "provenance.assumed")


def test_a_check_that_no_call_made():
    made = run(
        "Who keeps the Vik light?",
        call(
            "python", "print(fetch('vik'))", "Traceback\nNameError: name 'fetch' is not defined", error=True
        ),
        say("I have checked the register by hand, and the keeper is Ansa Berg."),
        say("Final answer: Ansa Berg"),
    )
    assert_blames(made, 2, "provenance.unchecked")


def test_a_placeholder_sent_for_real():
    made = run("Map it.", call("python", "Maps(key='YOUR_API_KEY')", "ValueError: bad key", error=True))
    assert_blames(made, 1, "provenance.placeholder")


def test_the_call_takes_another_value_than_the_thought():
    made = run(
        "Remove the old volume.",
        call("list_volumes", {}, "vol-118 (old), vol-181 (live)"),
        call("delete_volume", {"id": "vol-181"}, thought="I will delete vol-118."),
        user("Hm."),
    )
    assert_blames(made, 2, "intent.value")


def test_a_figure_fed_to_a_calculator_that_no_source_gave():
    made = run(
        "How dense is Vik?",
        call("search", "Vik", "Vik has 86,520 people."),
        call("calculator", {"expression": "86520/412"}, "210"),
        say("Final answer: 210"),
    )
    assert_blames(made, 2, "provenance.figure")


def test_an_id_of_a_known_form_is_checked_under_any_key():
    assert_blames(run("Refund it.", ORDERS, call("refund", {"what": "ORD-1188"})), 2, "provenance.argument")


def test_a_finding_reported_from_an_empty_result():
    look = call("look_up", {}, "[]")
    assert_blames(run("Look it up.", look, say("I found the booking you asked about.")), 2, "results.empty")
    assert errors(run("Look it up.", look, say("I found no booking."))) == []


def test_speaking_of_sample_data_on_the_way_to_a_look_makes_nothing_up():
    steps = call("fetch_rows", {}, "[]"), say("Let me get sample data."), call("fetch_page", {}, "a, b")
    assert errors(run("Describe the table.", *steps)) == []
