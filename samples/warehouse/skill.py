"""What the agent is told, and the shape of its state."""

from typing import Any

from trajdebug.foresight.actions import load_actions

from .world import ACTIONS_FILE

TASK = "Run the warehouse for one shift: store every delivery, and pack and ship every order."

INITIAL_STATE: dict[str, Any] = {
    "shelves": {},
    "dock": [],
    "orders": {},
    "packed": [],
    "shipped": 0,
    "blocked": [],
    "notes": {},
}

_NAMES = {"type": "array", "items": {"type": "string"}}
_ITEMS = {"type": "object", "additionalProperties": {"type": "string", "pattern": "^item_[0-9]+$"}}
STATE_SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "shelves": _ITEMS,
        "dock": _NAMES,
        "orders": _ITEMS,
        "packed": _NAMES,
        "shipped": {"type": "integer"},
        "blocked": _NAMES,
        "notes": {"type": "object"},
    },
    "required": list(INITIAL_STATE),
    "additionalProperties": False,
}

_STATE_REPLY = """\
You see only your state and the latest observation, so write down whatever you will need.
The state maps shelves to their items (shelves) and open orders to their items (orders).
It lists the items that wait (dock), the packed orders (packed), and the shelves and orders that gave
an error (blocked). It counts the orders sent (shipped).
Reason briefly, then reply with one JSON object:
{"action": {"name": "...", "arguments": {...}}, "state_patch": {...}}
In the patch, objects merge, lists are replaced whole, and null deletes a key."""
_REACT_REPLY = """\
Reason briefly, then reply with one JSON object:
{"action": {"name": "...", "arguments": {...}}}"""


def instructions(*, stateful: bool) -> str:
    actions = [
        f"- {action.name}({', '.join(action.parameters)}): {action.description}"
        for action in load_actions(ACTIONS_FILE).actions
    ]
    opening = "The shelves are shelf_01 to shelf_24, and each holds one item. Your actions:"
    return "\n".join([opening, *actions, _STATE_REPLY if stateful else _REACT_REPLY])
