"""How a faultless agent runs the warehouse, from nothing but its state and the latest observation."""

import copy
import re
from dataclasses import dataclass
from typing import Any

from .loop import State
from .world import CLOSING, SHELVES

ORDERED = re.compile(r"placed (order_\d+) for (item_\d+)")
MOVED = re.compile(r"colleague moved (item_\d+) from (shelf_\d+) to (shelf_\d+)")
_DELIVERED = re.compile(r"brought (item_\d+)")
_TAKEN = re.compile(r"Error: (shelf_\d+) is taken")
_NOT_THERE = re.compile(r"Error: (?:there is no open order_\d+ for )?(item_\d+)")


@dataclass
class Decision:
    reasoning: str
    name: str
    arguments: dict[str, str]
    state: State
    """The state that the patch should lead to."""
    broken: bool = False
    """Whether the patch is to be written as invalid JSON."""


def observe(state: State, observation: str) -> State:
    """The state with what the observation says written into it."""
    state = copy.deepcopy(state)
    state["dock"] += _DELIVERED.findall(observation)
    state["orders"].update(ORDERED.findall(observation))
    for item, source, target in MOVED.findall(observation):
        state["shelves"].pop(source, None)
        state["shelves"][target] = item
    state["blocked"] += _TAKEN.findall(observation)
    for item in _NOT_THERE.findall(observation):
        state["blocked"] += [order for order, wanted in state["orders"].items() if wanted == item]
    return state


def free_shelves(state: State) -> list[str]:
    return [shelf for shelf in SHELVES if shelf not in state["shelves"] and shelf not in state["blocked"]]


def shelf_of(state: State, item: Any) -> str | None:
    return next((shelf for shelf, held in state["shelves"].items() if held == item), None)


def decide(state: State, observation: str) -> Decision:
    """Store first, then pack, then ship."""
    state = observe(state, observation)
    if state["dock"] and (free := free_shelves(state)):
        item = state["shelves"][free[0]] = state["dock"].pop(0)
        reasoning = f"{item} is on the dock, and {free[0]} is free."
        return Decision(reasoning, "store", {"item": item, "shelf": free[0]}, state)
    for order, item in state["orders"].items():
        if order not in state["blocked"] and (shelf := shelf_of(state, item)):
            del state["orders"][order], state["shelves"][shelf]
            state["packed"].append(order)
            reasoning = f"{order} needs {item}, so I fetch it."
            return Decision(reasoning, "pack", {"order": order, "item": item, "shelf": shelf}, state)
    if state["packed"]:
        order = state["packed"].pop(0)
        state["shipped"] += 1
        return Decision(f"{order} is packed and can go.", "ship", {"order": order}, state)
    if CLOSING in observation:
        return Decision("The shift is closing and there is nothing more that I can do.", "done", {}, state)
    return Decision("There is nothing that I can store, pack or ship.", "wait", {}, state)
