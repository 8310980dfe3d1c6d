from itertools import islice

import pytest

from benchmarks.state_accuracy import DOMAINS, failing_runs, generate
from tests.state.building import episode, turn
from trajdebug import diagnose
from trajdebug.ingest import read_runs


def blamed(run):
    diagnosis = diagnose(run)
    assert diagnosis.warnings == []
    assert all(t.cause and t.advice for found in diagnosis.instances for t in found.triggers)
    instance = next((found for found in diagnosis.instances if found.id == diagnosis.critical.instance), None)
    return diagnosis.critical.step, instance and instance.triggers[0].detector


def state_errors(run):
    found = (instance for instance in diagnose(run).instances)
    return [(i.origin, i.state) for i in found if i.triggers[0].detector.startswith("state.")]


PARKED = turn("van_7 pulls in.", {"bays": {"bay_1": "van_7"}}, "PARK van_7 bay_1")
IDLE = turn("It is raining.")
LOST = turn("The owner wants van_7.", action="CLOSE", result="Error: van_7 was never handed back.")

CASES = {
    "deleted": [PARKED, turn("It is quiet.", {"bays": {"bay_1": None}}), IDLE, LOST],
    "overwritten": [
        PARKED,
        turn("van_8 pulls in.", {"bays": {"bay_1": "van_8"}}, "PARK van_8 bay_1"),
        IDLE,
        LOST,
    ],
    "wrong_type": [PARKED, turn("It is quiet.", {"bays": ["van_7"]}), IDLE, LOST],
    "rejected": [IDLE, PARKED | {"state_patch": '{"bays": {"bay_1": "van_7"'}, IDLE, LOST],
    "missed": [turn("van_5 pulls in.", {"bays": {"bay_2": "van_5"}}), turn("van_7 pulls in."), IDLE, LOST],
    "wrong_patch": [IDLE, PARKED | {"state_patch": {"bays": {"bay_2": "van_7"}}}, IDLE, LOST],
    "wrong_action": [PARKED, turn("", None, "FETCH van_7 bay_4", "Error: that bay is empty."), IDLE, LOST],
    "stale": [PARKED, turn("A valet moved van_7 to bay_3."), IDLE, LOST],
    "noise": [
        PARKED,
        turn("Unrelated: a toy van_7 sits in bay_9.", {"bays": {"bay_9": "van_7"}}),
        IDLE,
        LOST,
    ],
}


@pytest.mark.parametrize("detector", CASES)
def test_each_fault_is_found_in_a_run_too_short_for_habits(detector):
    assert blamed(episode({"bays": {}}, *CASES[detector])) == (2, f"state.{detector}")


def test_the_quotes_are_the_bad_write_and_the_one_that_it_undid():
    critical = diagnose(episode({"bays": {}}, *CASES["deleted"])).critical
    assert (critical.commitment.step, critical.commitment.text) == (2, '"bay_1": null')
    assert (critical.reference.step, critical.reference.text) == (1, '"bay_1": "van_7"')


def test_a_stale_belief_counts_the_steps_until_recovery():
    caught_up = turn("", {"bays": {"bay_1": None, "bay_3": "van_7"}})
    run = episode({"bays": {}}, *CASES["stale"][:3], IDLE, caught_up, success=True)
    assert state_errors(run) == [(2, "repaired")]
    assert diagnose(run).instances[0].triggers[0].explanation.endswith("it recovers after 3 steps.")


def test_a_loss_that_is_restored_or_never_matters_is_not_blamed():
    run = episode(
        {"bays": {"bay_5": "van_2", "bay_6": "van_3"}},
        turn("It is quiet.", {"bays": {"bay_5": None}}),
        PARKED,
        turn("", {"bays": {"bay_6": None}}),
        turn("", {"bays": {"bay_6": "van_3"}}),
        turn("A valet moved van_7 to bay_3."),
        LOST,
    )
    assert state_errors(run) == [(1, "dormant"), (3, "repaired"), (5, "active")]
    assert blamed(run) == (5, "state.stale")


SCHEMA = {
    "$defs": {
        "job": {"type": "object", "required": ["size", "owner"], "properties": {"size": {"maximum": 9}}}
    },
    "properties": {"job": {"anyOf": [{"$ref": "#/$defs/job"}, {"type": "null"}]}},
    "additionalProperties": False,
}


@pytest.mark.parametrize(
    ("patch", "breaks"),
    [
        ({"job": {"size": 5}}, False),
        ({"job": {"size": 12}}, True),
        ({"job": {"owner": None}}, True),
        ({"x": 1}, True),
    ],
)
def test_a_schema_is_checked_at_the_keys_that_a_patch_writes(patch, breaks):
    run = episode({"job": {"size": 1, "owner": "me"}}, turn(patch=patch), state_schema=SCHEMA)
    detectors = {trigger.detector for found in diagnose(run).instances for trigger in found.triggers}
    assert ("state.schema" in detectors) == breaks


@pytest.mark.parametrize("schema", [{"type": 5}, {"$ref": "other.json"}, {"bays": "object"}])
def test_a_schema_that_cannot_be_used_does_not_stop_the_other_checks(schema):
    diagnosis = diagnose(episode({"bays": {}}, *CASES["deleted"], state_schema=schema))
    assert diagnosis.critical.step == 2
    assert any("schema" in warning for warning in diagnosis.warnings) == ("bays" not in schema)


def test_a_wrong_total_is_carried_through_later_sums():
    def paid(amount, total):
        return turn(f"Mira Okon paid in {amount} pounds.", {"accounts": {"Mira Okon": {"balance": total}}})

    opening = {"accounts": {"Mira Okon": {"balance": 100}}}
    closing = turn("Mira Okon closes her account.", None, "PAYOUT Mira Okon 245", "Error: the books are off.")
    assert blamed(episode(opening, paid(20, 120), paid(17, 191), paid(54, 245), closing)) == (
        2,
        "state.wrong_patch",
    )
    assert state_errors(episode(opening, paid(20, 120), paid(17, 191), paid(30, 167))) == [(2, "repaired")]


def test_a_status_that_breaks_the_agents_habit():
    def broke(number, status="failing"):
        return turn(f"The build broke on PR-{number}.", {"prs": {f"PR-{number}": {"ci": status}}})

    opening = {"prs": {f"PR-{number}": {"ci": "running"} for number in range(10, 14)}}
    merged = turn("", None, "merge PR-11", "Error: PR-11 broke the main branch.")
    run = episode(opening, broke(10), broke(11, "passing"), broke(12), broke(13), merged)
    assert blamed(run) == (2, "state.wrong_patch")


def test_a_best_so_far_that_gives_way_to_a_worse_one():
    turns = [turn(f"The trial scored {score}.", {"best_score": score}) for score in (61, 74, 52, 58)]
    assert state_errors(episode({"best_score": 40}, *turns))[0][0] == 3
    beaten = turn("The trial scored 80.", {"best_score": 80})
    assert state_errors(episode({"best_score": 40}, *turns, beaten)) == [(3, "repaired")]


def test_a_belief_that_is_kept_after_its_thing_has_ended():
    run = episode({"bays": {}}, PARKED, turn("van_7 was withdrawn."), IDLE, LOST)
    assert blamed(run) == (2, "state.stale")


def test_a_record_that_comes_back_with_its_error_is_not_repaired():
    def request(**fields):
        return turn("It is quiet.", {"prs": {"PR-10": fields or None}})

    closing = turn("", None, "close", "Error: PR-10 was never merged.")
    turns = request(size="large"), request(), request(size="large"), closing
    assert state_errors(episode({"prs": {"PR-10": {"size": 3}}}, *turns))[0] == (1, "active")


def test_waiting_out_a_quiet_shift_is_no_loop():
    assert diagnose(episode({"bays": {}}, PARKED, *[IDLE] * 8)).instances == []


def test_ticking_off_a_to_do_list_is_not_blamed():
    run = episode({"todo": ["read the code", "write tests"]}, turn("", {"todo": ["write tests"]}), IDLE)
    assert "active" not in {state for _, state in state_errors(run)}


def test_chinese():
    run = episode(
        {"房间": {}},
        turn("张伟入住了东厅。", {"房间": {"张伟": "东厅"}}),
        turn("李娜入住了西厅。", {"房间": {"李娜": "西厅"}}),
        turn("李娜已改到东厅。"),
        turn("请给李娜送餐。", None, "送餐 李娜 西厅", "错误：李娜不在西厅。"),
    )
    assert blamed(run) == (3, "state.stale")


def test_the_real_log_is_blamed_on_the_delivery_that_it_overlooked(logs):
    (run,) = read_runs(logs / "skill-state")
    assert blamed(run) == (2, "state.missed")
    assert "item_01" in diagnose(run).critical.reference.text


@pytest.mark.parametrize("domain", DOMAINS)
def test_generated_runs(domain):
    steps = range(60, 120)
    runs = list(islice(failing_runs(domain, 0, steps), 20))
    assert sum(diagnose(run).critical.step == step for _, _, run, step in runs) >= 16
    for seed in range(5):
        clean = generate(domain, seed, None, steps)[0].model_copy(update={"outcome": "unknown"})
        assert {state for _, state in state_errors(clean)} <= {"repaired", "dormant"}
