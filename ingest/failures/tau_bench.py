"""How a run failed, by the reward records of tau-bench and tau2-bench."""

from functools import reduce

from ..records import Call, FailedTest, Failure
from ..values import Object, as_list, as_object, as_text, as_word, dig, first, objects
from .kinds import combined, failed_tests, quoted, wrong_actions, wrong_answer


def tau_failure(record: Object, source: str) -> Failure | None:
    info = as_object(record.get("info"))
    if error := as_word(info.get("error")):
        return quoted("crash", f"The run ended on an error: {error[:200]}", error, source)
    task = as_object(info.get("task"))
    if "actions" not in task:
        return None
    actions = _actions(objects(task["actions"]), source)
    checks = as_object(dig(info, "reward_info", "info"))
    said = as_object(checks.get("outputs"))
    unsaid = [as_text(output) for output in as_list(task.get("outputs")) if not said.get(as_text(output))]
    answer = wrong_answer(unsaid, source) if unsaid else None
    if info.get("reward_info", True) is None:  # the reward is only worked out when the conversation ends
        stop = quoted("timeout", "The conversation ran out of turns.", '"reward_info": null', source)
        return combined(combined(stop, actions), answer)
    return combined(answer, actions) if answer and said else actions


def tau2_failure(simulation: Object, task: Object, source: str) -> Failure | None:
    reward = as_object(simulation.get("reward_info"))
    basis = as_list(reward.get("reward_basis")) or ["DB", "COMMUNICATE", "ENV_ASSERTION", "NL_ASSERTION"]
    checks = objects(reward.get("action_checks"))
    expected = [as_object(check.get("action")) for check in checks]
    expected = expected or objects(dig(task, "evaluation_criteria", "actions"))
    unsaid = [as_text(check.get("info")) for check in _unmet(reward, "communicate_checks")]
    assertions = [
        FailedTest(
            name=as_word(dig(check, "env_assertion", "func_name")),
            message=as_text(dig(check, "env_assertion", "arguments")),
        )
        for check in _unmet(reward, "env_assertions")
    ]
    assertions += [
        FailedTest(name=as_word(check.get("nl_assertion")), message=as_word(check.get("justification")))
        for check in _unmet(reward, "nl_assertions")
        if "NL_ASSERTION" in basis
    ]
    missed = any(check.get("action_match") is False for check in checks)
    actions_failed = ("DB" in basis and dig(reward, "db_check", "db_match") is False) or (
        missed and not {"ACTION", "ENV_ASSERTION"}.isdisjoint(map(as_word, basis))
    )
    actions = _actions(expected, source)
    found = [
        actions if actions_failed else None,
        wrong_answer(unsaid, source) if unsaid else None,
        failed_tests(assertions, source) if assertions else None,
        actions if expected else None,
    ]
    failures = [failure for failure in found if failure]
    return reduce(combined, failures) if failures else None


def _unmet(reward: Object, key: str) -> list[Object]:
    return [check for check in objects(reward.get(key)) if check.get("met") is False]


def _actions(actions: list[Object], source: str) -> Failure:
    calls = [
        Call(name=as_word(action.get("name")), arguments=as_text(first(action, "kwargs", "arguments") or {}))
        for action in actions
    ]
    return wrong_actions(calls, list(map(as_text, actions)), source)
