import importlib.util
from statistics import mean

import pytest

from tests.support.workflows import acts, call, damaged, make_run, reordered, says, user, workflow
from trajdebug import TrajdebugError
from trajdebug.compare import compare_runs, comparison, divergence_hints

LOOK_UP = call("get_order", '{"order": "ord_77", "card": "card_12"}', customer="cus_100")
WEATHER = call("get_weather", "Sunny.", city="Oslo")
REFUND = call("refund_order", order_id="ord_77", card="card_12", amount=40)
GOOD = make_run(LOOK_UP, REFUND, says("Refunded."))


def statuses(result):
    return [(row.status, (row.run or row.reference).step) for row in result.against[0].rows]


@pytest.mark.parametrize("seed", range(25))
def test_a_legal_reordering_costs_nothing(seed):
    calls, needs = workflow(seed, 6 + 2 * seed)
    result = compare_runs(make_run(*reordered(calls, needs, seed)), [make_run(*calls)])
    assert result.distance == pytest.approx(0, abs=1e-6)
    assert result.divergence is None


def test_reordering_two_sources_of_one_value_costs_nothing():
    other = call("list_orders", '["ord_77"]', customer="cus_100")
    assert compare_runs(make_run(other, LOOK_UP, REFUND), [make_run(LOOK_UP, other, REFUND)]).distance == 0


def test_changes_commute_unless_they_are_to_the_same_thing():
    flight, hotel = (call(f"book_{thing}", user_id="cus_100") for thing in ("flight", "hotel"))
    assert compare_runs(make_run(hotel, flight), [make_run(flight, hotel)]).distance == 0
    edit, ship = (call(f"{verb}_order", order_id="ord_77") for verb in ("edit", "ship"))
    assert compare_runs(make_run(ship, edit), [make_run(edit, ship)]).divergence.kind == "reordered"


def test_calls_made_together_equal_calls_made_in_turn():
    assert (
        compare_runs(make_run(acts(WEATHER, LOOK_UP), REFUND), [make_run(LOOK_UP, WEATHER, REFUND)]).distance
        == 0
    )


def test_distance_rises_with_damage():
    from scipy.stats import spearmanr

    shares, correlations = [0.05, 0.15, 0.3, 0.5, 0.75], []
    for seed in range(10):
        calls, _ = workflow(seed, 40)
        distances = [
            compare_runs(make_run(*damaged(calls, s, seed)), [make_run(*calls)]).distance for s in shares
        ]
        assert all(0 < distance <= 1 for distance in distances)
        correlations.append(spearmanr(shares, distances).statistic)
    assert mean(correlations) >= 0.9


def test_only_structure_sees_a_change_made_before_its_facts_were_known():
    hasty = make_run(REFUND, LOOK_UP, says("Refunded."))
    result = compare_runs(hasty, [GOOD])
    assert result.distance > 1e-4
    assert (result.divergence.step, result.divergence.kind) == (1, "reordered")
    assert compare_runs(hasty, [GOOD], structure=False).distance == 0


def test_a_wrong_argument_is_named():
    wrong = call("refund_order", order_id="ord_77", card="card_12", amount=400)
    result = compare_runs(make_run(WEATHER, LOOK_UP, wrong, says("Refunded.")), [GOOD])
    assert statuses(result) == [("extra", 1), ("same", 2), ("changed", 3), ("same", 4)]
    assert (result.divergence.step, result.divergence.message) == (3, 3)
    assert [(d.argument, d.run, d.reference) for d in result.divergence.differences] == [
        ("amount", "400", "40")
    ]
    assert result.distance > 0.2


def test_spelling_of_arguments_and_prose_do_not_count():
    first = call("refund_order", order_id="ord_77", amount=40, reason="The boots were too small.")
    second = call("refund_order", reason="She asked for her money back.", amount=40.0, order_id="ord_77")
    result = compare_runs(make_run(first), [make_run(second)])
    assert result.divergence is None
    assert result.distance < 0.1


def test_an_idle_look_up_and_a_failed_try_are_named_but_do_not_matter():
    refused = call("refund_order", "Error: no such order", error=True, order_id="77")
    result = compare_runs(make_run(WEATHER, LOOK_UP, refused, REFUND, says("Refunded.")), [GOOD])
    assert [entry for entry in statuses(result) if entry[0] != "same"] == [("extra", 1), ("extra", 3)]
    assert result.divergence is None
    assert result.distance < 0.05


def test_a_change_left_out_points_at_what_was_done_instead():
    result = compare_runs(make_run(LOOK_UP, says("I cannot help."), user("Oh.")), [GOOD])
    assert (result.divergence.step, result.divergence.kind) == (2, "missing")
    assert "refund_order" in result.divergence.summary


def test_a_change_made_twice_diverges_the_second_time():
    assert compare_runs(make_run(LOOK_UP, REFUND, REFUND), [GOOD]).divergence.step == 3


def test_a_change_that_any_passing_run_made_is_not_the_divergence():
    note, cancel = call("create_ticket", order_id="ord_77"), call("cancel_order", order_id="ord_77")
    other = make_run(
        WEATHER, note, call("book_courier", parcel_id="par_1"), call("send_label", parcel_id="par_1")
    )
    result = compare_runs(make_run(LOOK_UP, note, REFUND, cancel), [other, GOOD])
    assert result.against[0].run == GOOD.id
    assert result.divergence.step == 4


def test_a_run_that_only_reads_diverges_at_the_wrong_look_up():
    good = make_run(call("search", "Built in 1872.", query="north light"), says("1872"))
    bad = make_run(call("search", "Built in 1904.", query="south light"), says("1904"))
    result = compare_runs(bad, [good])
    assert result.divergence.step == 1
    assert result.distance > 0.2


def test_in_a_shell_the_edit_to_the_project_matters_and_scratch_scripts_do_not():
    def session(script, edit):
        commands = [
            "ls",
            f"echo 1 > {script}",
            f"python {script}",
            f"sed -i s/a/{edit}/ core.py",
            f"rm {script}",
        ]
        return make_run(*(call("bash", "core.py", command=command) for command in commands))

    assert compare_runs(session("try_1.py", "b"), [session("probe.py", "c")]).divergence.step == 4
    assert compare_runs(session("try_1.py", "b"), [session("probe.py", "b")]).distance < 0.1


def test_hints_name_the_divergence_and_ignore_the_run_itself():
    bad = make_run(LOOK_UP, call("cancel_order", order_id="ord_77"))
    assert list(divergence_hints(bad, [bad, GOOD])) == [2]
    assert divergence_hints(GOOD, [GOOD]) == {}


def test_refusals_are_clear(monkeypatch):
    with pytest.raises(TrajdebugError, match="no passing run"):
        compare_runs(GOOD, [])
    with pytest.raises(TrajdebugError, match=r"empty\.json: has no steps"):
        compare_runs(GOOD, [make_run(file="empty.json")])
    monkeypatch.setattr(comparison, "MOST_ACTIONS", 2)
    with pytest.raises(TrajdebugError, match="too long to compare: 3 calls and messages"):
        compare_runs(GOOD, [GOOD])


def test_without_scipy_the_message_says_what_to_install(monkeypatch):
    monkeypatch.setattr(comparison, "find_spec", lambda name: importlib.util.find_spec(f"no_{name}"))
    with pytest.raises(TrajdebugError, match=r"pip install 'trajdebug\[compare\]'"):
        compare_runs(GOOD, [GOOD])


def test_in_a_shell_the_program_is_the_tool_wherever_it_is_run():
    run = make_run(call("bash", command="cd app && grep -r x ."), call("bash", command="cd app && pytest"))
    rows = compare_runs(run, [make_run(call("bash", command="cd app; pytest -q"))]).against[0].rows
    assert [row.status for row in rows if not row.chat] == ["extra", "changed"]
