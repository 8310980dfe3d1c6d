"""UCB1 tree search with a transposition table. It is deterministic, and asks no language model."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from math import log, sqrt

from trajdebug.foresight.actions import Action, ActionModel, PlannedCall, unmet_goal
from trajdebug.foresight.conditions import Arguments, Condition, State
from trajdebug.ingest import TrajdebugError
from trajdebug.repair.records import WayOut
from trajdebug.repair.search.estimate import aim_at
from trajdebug.text import count, one_line

MOST_STATES = 50_000

# Values are counted in changes still to make.
_EXPLORATION = 0.4
_STEP_COST = 0.02
_PROGRESS_BONUS = 0.6
"""For a call that closes one gap even if it opens another, as packing an order does before it is shipped."""
_CALLS_AN_ACTION = 300


@dataclass(eq=False)
class _Node:
    state: State
    gaps: list[float]
    value: float
    """The best estimate found at or below this node."""
    call: PlannedCall | None = None
    visits: int = 1
    children: "list[_Node] | None" = field(default=None, repr=False)
    """None until expanded. Dead ends are removed, so an empty list is one itself."""


def find_way_out(
    model: ActionModel, state: State, goal: list[Condition] | None = None, *, most_states: int = MOST_STATES
) -> WayOut:
    """Find calls that lead from ``state`` to ``goal``, which defaults to the model's own."""
    goal = goal or model.goal
    if not goal:
        return WayOut(calls=None, explanation="No way out was looked for: no goal is given.")
    if not unmet_goal(state, goal):
        return WayOut(calls=[], explanation="The goal already holds in this state.")
    search = _Search(model, goal, most_states)
    calls, states = search.run(state), len(search.table)
    if calls is not None:
        calls = _shortened(model, state, goal, calls)
        explanation = f"{count(len(calls), 'call')} to the goal, if the actions work as described."
        return WayOut(calls=calls, explanation=explanation, states=states)
    if search.exhaustive:
        finding = f"There is no way out with these actions: they reach only {count(states, 'state')}."
    else:
        finding = f"No way out was found among {count(states, 'state')}; there may still be one."
    unmet = one_line(unmet_goal(state, goal)[0].explain(state), 200)
    return WayOut(calls=None, explanation=f"{finding} Unmet: {unmet}.", states=states)


class _Search:
    def __init__(self, model: ActionModel, goal: list[Condition], most_states: int) -> None:
        self.model = model
        self.aims = [aim_at(condition, model.actions, {}) for condition in goal]
        self.most_states = most_states
        self.table: set[str] = set()
        """Every state met so far. One that is reached again by other calls is not searched twice."""
        self.exhaustive = True

    def run(self, state: State) -> list[PlannedCall] | None:
        self.table.add(_key(state))
        root = _Node(state, [aim.gap(state) for aim in self.aims], 0)
        while root.children != []:
            if len(self.table) >= self.most_states:
                self.exhaustive = False
                return None
            path = [root]
            while path[-1].children:
                path.append(_most_promising(path[-1].children, path[-1].visits))
            leaf = path[-1]
            leaf.children = []
            for child in self._expand(leaf, len(path)):
                if not any(child.gaps):
                    return [node.call for node in (*path, child) if node.call]
                leaf.children.append(child)
            _back_up(path)
        return None

    def _expand(self, node: _Node, depth: int) -> Iterator[_Node]:
        for action, arguments in self._calls(node.state):
            try:
                after = action.apply(node.state, arguments)
            except TrajdebugError:
                continue  # a broken state may hold a value of a type that the effect cannot work on
            if (key := _key(after)) in self.table:
                continue
            self.table.add(key)
            gaps = [aim.gap(after) for aim in self.aims]
            progress = any(now < before for now, before in zip(gaps, node.gaps, strict=True))
            cost = sum(aim.cost(after) for aim, gap in zip(self.aims, gaps, strict=True) if gap)
            value = _PROGRESS_BONUS * progress - cost - _STEP_COST * depth
            yield _Node(after, gaps, value, PlannedCall(name=action.name, arguments=dict(arguments)))

    def _calls(self, state: State) -> Iterator[tuple[Action, Arguments]]:
        """Every possible call. Of an action with too many, the first ones and those the goal points at."""
        for action in self.model.actions:
            choices = list(islice(action.bindings(state), _CALLS_AN_ACTION + 1))
            if len(choices) > _CALLS_AN_ACTION:
                self.exhaustive = False
                leads = (means for aim in self.aims for means in aim.leads(state) if means.action is action)
                choices += [
                    each for means in leads for each in islice(action.bindings(state, means.arguments), 10)
                ]
            yield from ((action, arguments) for arguments in choices)


def _most_promising(children: list[_Node], visits: int) -> _Node:
    """UCB1: the best value so far, plus a bonus that shrinks with each visit."""
    return max(children, key=lambda child: child.value + _EXPLORATION * sqrt(log(visits) / child.visits))


def _back_up(path: list[_Node]) -> None:
    for node in reversed(path):
        node.visits += 1
        node.children = [child for child in node.children or [] if child.children != []]
        node.value = max((child.value for child in node.children), default=node.value)


def _key(state: State) -> str:
    return json.dumps(state, sort_keys=True)


def _shortened(
    model: ActionModel, state: State, goal: list[Condition], calls: list[PlannedCall]
) -> list[PlannedCall]:
    """Drop each call that the goal can be reached without, along with the calls that then fail."""
    for position in reversed(range(len(calls))):
        reached, made = state, []
        for call in calls[:position] + calls[position + 1 :]:
            if not model.unmet(reached, call):
                try:
                    reached = model.apply(reached, call)
                except TrajdebugError:
                    continue
                made.append(call)
        if not unmet_goal(reached, goal):
            calls = made
    return calls
