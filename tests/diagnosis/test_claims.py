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


@pytest.mark.parametrize(
    ("result", "claim", "detector"),
    [
        ({"sku": "B-12", "stock": 3}, "The stock is 30, which is plenty.", "results.number"),
        ("Account balance: $120.50", "Your account balance is $1,205.00.", "results.number"),
        ("The tunnel is 912 metres long.", "The tunnel is 921 metres long.", "results.number"),
        ("It was founded by Ilse Marr. Otto Venn left.", "It was founded by Otto Venn.", "results.name"),
        ({"room": "R-4", "available": False}, "Good news: room R-4 is available.", "results.flag"),
        ("Room R-4 is not available.", "Room R-4 is available, so you can have it.", "results.flag"),
        ({"seats": ["1A", "2C"]}, "There are five seats.", "results.count"),
        ({"order_id": "ORD-7731", "status": "pending"}, "Order ORD-7731 is delivered.", "results.status"),
        ([{"id": "IT-41", "price": 20}, {"id": "IT-42", "price": 35}], "IT-41 costs $35.", "results.price"),
        ({"state": "unlocked"}, "The door is locked.", "results.flag"),
        ("East 3120; North 4475; West 5890", "North has the highest total.", "results.extreme"),
        ([{"id": "B-10", "fare": 90}, {"id": "B-11", "fare": 70}], "B-10 is cheapest.", "results.extreme"),
        ("[]", "I found the booking that you asked about.", "results.empty"),
    ],
)
def test_a_claim_against_the_result(result, claim, detector):
    assert_blames(run("Look it up.", call("look_up", {}, result), say(claim)), 2, detector)


@pytest.mark.parametrize(
    ("result", "claim"),
    [
        ({"sku": "B-12", "stock": 3}, "The stock is 3."),
        ({"amount": 490}, "The refund amount is 64."),
        ({"stock": 12}, "After selling 5, the stock is 7."),
        ("Account balance: $120.50", "Your account balance is about $120."),
        ({"room": "R-4", "available": False}, "Room R-4 is not available."),
        ({"room": "R-4", "available": False}, "I will look for one that is available."),
        ({"seats": [{"free": True}, {"free": False}]}, "There are two seats."),
        ({"order_id": "ORD-7731", "status": "pending"}, "Once ORD-7731 is delivered, you can return it."),
        ("East 3120; North 4475; West 5890", "West has the highest total."),
        ({"payment": "P-100", "status": "declined"}, "That payment was declined."),
        ({"saved_guests": ["a"]}, "There are two guests."),
        ({"seats": {"economy": 9}, "fares": {"economy": 120}}, "Economy: $86"),
        ("[]", "I found no booking."),
    ],
)
def test_a_true_account_of_the_result(result, claim):
    assert errors(run("Look it up.", call("look_up", {}, result), say(claim))) == []


def test_a_misreading_that_is_read_again_is_repaired():
    look = call("look_up", {}, {"stock": 3})
    made = run("Look it up.", look, say("The stock is 30."), look, say("Sorry, the stock is 3."))
    assert errors(made) == [(2, "results.number", "repaired")]


@pytest.mark.parametrize(
    ("sum_", "wrong"), [("120 + 135 = 265", True), ("12 × 15 = 180", False), ("10 / 3 = 3.33", False)]
)
def test_arithmetic(sum_, wrong):
    found = errors(run("Use 120, 135, 12 and 15.", say(f"Final answer: {sum_}")))
    assert ((1, "results.arithmetic", "active") in found) == wrong


def test_a_choice_that_lacks_what_the_user_asked_for():
    fares = [{"fare_id": "F-101", "refundable": False}, {"fare_id": "F-102", "refundable": True}]
    made = run("Book a refundable fare.", call("search", {}, fares), call("book_fare", {"fare_id": "F-101"}))
    assert_blames(made, 2, "results.choice")


def test_the_call_takes_another_value_than_the_thought():
    made = run(
        "Remove the old volume.",
        call("list_volumes", {}, "vol-118 (old), vol-181 (live)"),
        call("delete_volume", {"id": "vol-181"}, thought="I will delete vol-118."),
        user("Hm."),
    )
    assert_blames(made, 2, "intent.value")


def test_the_call_takes_another_tool_than_the_thought():
    made = run(
        "Tidy up mailbox MB-20.",
        call("archive_mail", {"box": "spam"}),
        call("delete_mail", {"box": "MB-20"}, thought="Next I should use archive_mail on the box."),
    )
    assert_blames(made, 2, "intent.tool")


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


def test_source_and_target_the_wrong_way_round():
    move = call(
        "transfer", {"from": "AC-222", "to": "AC-111"}, thought="I will move it from AC-111 to AC-222."
    )
    assert_blames(run("Use AC-111 and AC-222.", move), 1, "intent.direction")


@pytest.mark.parametrize(
    ("listing", "thought", "action"),
    [
        ("i-0a41 live, i-0c77 idle", "So I will stop i-0c77.", ("stop_host", {"id": "i-0a41"})),
        ("two tables", "I will append the rows.", ("copy_table", {"mode": "overwrite"})),
        ("On the shelf 1, you see a bowl 2 and a mug 1.", "So I will pick up mug 1.", ("take", "bowl 2")),
    ],
)
def test_slips_between_thought_and_action(listing, thought, action):
    made = run("Do it.", call("list", {}, listing), call(*action, thought=thought), say("That is all."))
    assert_blames(made, 2, "intent.value")


def test_a_flag_misread_in_chinese():
    made = run("到哪了？", call("track", {}, '{"已签收": false}'), say("包裹已经签收，不需要催单。"))
    assert_blames(made, 2, "results.flag")
