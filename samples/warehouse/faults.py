"""Ways to spoil one decision. Each returns None where the step gives it no opening."""

import copy
import re
from collections.abc import Callable
from random import Random

from .loop import State, Turn
from .policy import MOVED, ORDERED, Decision, decide, free_shelves, shelf_of

Fault = Callable[[Turn, Random], Decision | None]

_DRAFT = re.compile(r"draft layout puts (item_\d+) on (shelf_\d+)")
_READING = re.compile(r"Sensor (\d) reads ([\d.]+)")


def _sound(turn: Turn) -> Decision:
    return decide(turn.state, turn.observation)


def _untouched_shelves(turn: Turn, after: State) -> list[str]:
    return [shelf for shelf, item in after["shelves"].items() if turn.state["shelves"].get(shelf) == item]


def delete(turn: Turn, random: Random) -> Decision | None:
    """Drop a shelf whose item will be ordered."""
    decision = _sound(turn)
    if not (shelves := _untouched_shelves(turn, decision.state)):
        return None
    del decision.state["shelves"][random.choice(shelves)]
    return decision


def _misfile(decision: Decision, shelves: list[str], random: Random) -> Decision | None:
    if decision.name != "store" or not shelves:
        return None
    decision.state["shelves"][random.choice(shelves)] = decision.state["shelves"].pop(
        decision.arguments["shelf"]
    )
    return decision


def overwrite(turn: Turn, random: Random) -> Decision | None:
    """Write a stored item over another one's entry."""
    decision = _sound(turn)
    return _misfile(decision, _untouched_shelves(turn, decision.state), random)


def wrong_patch(turn: Turn, random: Random) -> Decision | None:
    """Store an item on one shelf, and write down another."""
    decision = _sound(turn)
    return _misfile(decision, free_shelves(decision.state), random)


def misread(turn: Turn, random: Random) -> Decision | None:
    """Write down an order with another item than the one observed."""
    if not (placed := ORDERED.search(turn.observation)):
        return None
    other = f"item_{int(placed[2].removeprefix('item_')) + random.randint(3000, 3999)}"
    return decide(turn.state, turn.observation.replace(placed[0], f"placed {placed[1]} for {other}"))


def wrong_type(turn: Turn, random: Random) -> Decision | None:
    """Write a stored item as a list, or as a bare number."""
    decision = _sound(turn)
    if decision.name != "store":
        return None
    item = decision.arguments["item"]
    wrong = random.choice([[item], int(item.removeprefix("item_"))])
    decision.state["shelves"][decision.arguments["shelf"]] = wrong
    return decision


def syntax(turn: Turn, random: Random) -> Decision | None:
    """Break the JSON of a patch that records a stored item."""
    decision = _sound(turn)
    decision.broken = True
    return decision if decision.name == "store" else None


def _overlook(turn: Turn, event: re.Pattern[str]) -> Decision | None:
    return decide(turn.state, event.sub("", turn.observation, 1)) if event.search(turn.observation) else None


def missed(turn: Turn, random: Random) -> Decision | None:
    """Overlook a new order."""
    return _overlook(turn, ORDERED)


def stale(turn: Turn, random: Random) -> Decision | None:
    """Keep the old shelf of an item that a colleague has moved."""
    return _overlook(turn, MOVED)


def wrong_action(turn: Turn, random: Random) -> Decision | None:
    """Pack from another shelf than the state says."""
    decision = _sound(turn)
    if decision.name != "pack" or not (shelves := free_shelves(turn.state)):
        return None
    decision.arguments["shelf"] = random.choice([s for s in shelves if s != decision.arguments["shelf"]])
    return decision


def noise(turn: Turn, random: Random) -> Decision | None:
    """Take a draft layout for where an item is."""
    draft = _DRAFT.search(turn.observation)
    if not draft or not (shelf := shelf_of(turn.state, draft[1])):
        return None
    state = copy.deepcopy(turn.state)
    state["shelves"][draft[2]] = state["shelves"].pop(shelf)
    return decide(state, turn.observation)


def idle_note(turn: Turn, random: Random) -> Decision | None:
    """Write down a sensor reading that nothing needs."""
    if not (reading := _READING.search(turn.observation)):
        return None
    decision = _sound(turn)
    decision.state["notes"][f"sensor_{reading[1]}"] = float(reading[2])
    return decision


FAULTS: dict[str, Fault] = {
    fault.__name__: fault
    for fault in (
        delete,
        overwrite,
        wrong_type,
        syntax,
        missed,
        misread,
        wrong_patch,
        wrong_action,
        noise,
        stale,
    )
}
