"""Gathers what the search for a way out needs: the broken state, the goal and the actions."""

from pydantic import TypeAdapter, ValidationError

from trajdebug.analysis.state.replay import carries_state, state_after
from trajdebug.foresight.actions import goal_from_state, parse_actions
from trajdebug.foresight.conditions import Condition, State
from trajdebug.foresight.learning import learn_from_store
from trajdebug.foresight.plans import read_json
from trajdebug.ingest import LogFile, Run, TrajdebugError
from trajdebug.repair.records import WayOut
from trajdebug.repair.search import find_way_out
from trajdebug.store import Store
from trajdebug.text.validation import first_fault

_LEARNED = "The actions were learned from runs, so some actions or preconditions may be missing."
_BELIEVED = (
    "The search began at the agent's own last state, which may be the very thing that is wrong: "
    "give the real state of the world if you can."
)


def propose_way_out(
    run: Run,
    store: Store,
    *,
    actions: LogFile | None = None,
    goal: LogFile | None = None,
    state: LogFile | None = None,
) -> WayOut:
    """Search from ``state``, which defaults to the state that the agent held when the run ended."""
    conditions = _read_goal(goal) if goal else None
    world = _read_state(state) if state else None
    model = parse_actions(actions.read_bytes(), actions.name) if actions else learn_from_store(store, run)
    if not model.actions:
        return WayOut(calls=None, explanation="No way out was looked for: no action is declared or learned.")
    if world is None and not carries_state(run):
        explanation = "No way out was looked for: the log holds no state, so give the state of the world."
        return WayOut(calls=None, explanation=explanation)
    way_out = find_way_out(model, state_after(run, len(run.steps)) if world is None else world, conditions)
    if not actions:
        way_out.explanation += f" {_LEARNED}"
    if world is None:
        way_out.explanation += f" {_BELIEVED}"
    return way_out


def _read_state(file: LogFile) -> State:
    state = read_json(file.read_bytes(), file.name)
    if not isinstance(state, dict):
        raise TrajdebugError(f"{file.name}: a state is a JSON object")
    return state


def _read_goal(file: LogFile) -> list[Condition]:
    """A list of conditions, or an object that the state must match."""
    document = read_json(file.read_bytes(), file.name)
    try:
        if isinstance(document, dict):
            goal = goal_from_state(document)
        else:
            goal = TypeAdapter(list[Condition]).validate_python(document)
    except ValidationError as error:
        raise TrajdebugError(f"{file.name}: {first_fault(error)}") from error
    if not goal:
        raise TrajdebugError(f"{file.name}: the goal asks for nothing")
    return goal
