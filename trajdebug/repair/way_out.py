"""Gathers what the search for a way out needs: the broken state, the goal and the actions."""

import json

from pydantic import TypeAdapter, ValidationError

from trajdebug.foresight.actions import ActionModel, goal_from_state, parse_actions
from trajdebug.foresight.conditions import Condition, State
from trajdebug.ingest import LogFile, Run, TrajdebugError, decode_text
from trajdebug.repair.records import WayOut
from trajdebug.repair.search import find_way_out
from trajdebug.state.replay import carries_state, state_after
from trajdebug.store import Store


def propose_way_out(
    run: Run,
    store: Store,
    *,
    actions: LogFile | None = None,
    goal: LogFile | None = None,
    state: LogFile | None = None,
) -> WayOut:
    """Search from ``state``, which defaults to the state that the agent held when the run ended."""
    model = parse_actions(actions.read_bytes(), actions.name) if actions else ActionModel()
    conditions = _read_goal(goal) if goal else None
    if not model.actions:
        return WayOut(calls=None, explanation="No way out was looked for: no action is declared or learned.")
    if state:
        return find_way_out(model, _read_state(state), conditions)
    if not carries_state(run):
        explanation = "No way out was looked for: the log holds no state, so give the state of the world."
        return WayOut(calls=None, explanation=explanation)
    way_out = find_way_out(model, state_after(run, len(run.steps)), conditions)
    way_out.explanation += (
        " The search began at the agent's own last state, which may be the very thing that is wrong:"
        " give the real state of the world if you can."
    )
    return way_out


def _read_state(file: LogFile) -> State:
    state = _read_json(file)
    if not isinstance(state, dict):
        raise TrajdebugError(f"{file.name}: a state is a JSON object")
    return state


def _read_goal(file: LogFile) -> list[Condition]:
    """A list of conditions, or an object that the state must match."""
    document = _read_json(file)
    try:
        if isinstance(document, dict):
            goal = goal_from_state(document)
        else:
            goal = TypeAdapter(list[Condition]).validate_python(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the goal"
        raise TrajdebugError(f"{file.name}: {place}: {first['msg']}") from error
    if not goal:
        raise TrajdebugError(f"{file.name}: the goal asks for nothing")
    return goal


def _read_json(file: LogFile) -> object:
    try:
        return json.loads(decode_text(file.read_bytes(), file.name))
    except (ValueError, RecursionError) as error:
        raise TrajdebugError(f"{file.name}: not valid JSON: {error}") from error
