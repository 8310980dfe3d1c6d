"""The warehouse itself: what is really on the shelves, and what happens during a shift."""

import copy
from collections import defaultdict
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

ACTIONS_FILE = Path(__file__).with_name("actions.json")
SHELVES = [f"shelf_{number:02}" for number in range(1, 25)]
CLOSING = "The shift is closing: no more deliveries or orders will come."

_PARAMETERS = {
    "store": ("item", "shelf"),
    "pack": ("order", "item", "shelf"),
    "ship": ("order",),
    "move": ("source", "item", "target"),
    "wait": (),
    "done": (),
}
_QUIET_STEPS = 6
_DELIVERY_RATE = 0.2
_DRIFT_RATE = 0.06
_NOISE_RATE = 0.45


class Result(NamedTuple):
    text: str
    error: bool = False


class Warehouse:
    """Deliveries and orders follow from the seed alone. Every delivered item is ordered before closing."""

    def __init__(self, seed: int, steps: int = 100) -> None:
        self.seed = seed
        self.clock = 0
        self.closing_time = max(steps - _QUIET_STEPS, 8)
        self.shelves: dict[str, str] = {}
        self.dock: list[str] = []
        self.orders: dict[str, str] = {}
        self.packed: list[str] = []
        self.shipped = 0
        self._deliveries: dict[int, str] = {}
        self._orders_due: defaultdict[int, list[tuple[str, str]]] = defaultdict(list)
        self._plan_shift(Random(seed))

    def _plan_shift(self, random: Random) -> None:
        item, order = random.randrange(1000, 5000), random.randrange(100, 500)
        for time in range(1, self.closing_time - 4):
            if time == 1 or random.random() < _DELIVERY_RATE:
                item, order = item + random.randint(1, 9), order + 1
                self._deliveries[time] = f"item_{item}"
                due = random.randint(time + 3, min(time + 60, self.closing_time - 1))
                self._orders_due[due].append((f"order_{order}", f"item_{item}"))

    def snapshot(self) -> dict[str, Any]:
        """The true state, in the shape that the declared actions describe."""
        names = ("shelves", "dock", "orders", "packed", "shipped")
        return copy.deepcopy({name: getattr(self, name) for name in names})

    def unfinished(self) -> list[str]:
        """What stands between the warehouse and its goal; empty once that is reached."""
        return [
            *(f"{item} is still on the dock" for item in self.dock),
            *(f"{order} for {item} was never packed" for order, item in self.orders.items()),
            *(f"{order} was never shipped" for order in self.packed),
        ]

    def tick(self) -> list[str]:
        """Let one step of time pass, and return what there is to see."""
        self.clock += 1
        random = Random(f"{self.seed}:{self.clock}")
        events = []
        if item := self._deliveries.get(self.clock):
            self.dock.append(item)
            events.append(f"A delivery brought {item} to the dock.")
        for order, item in self._orders_due[self.clock]:
            self.orders[order] = item
            events.append(f"A customer placed {order} for {item}.")
        if self.clock >= self.closing_time:
            return [*events, CLOSING]
        free = [shelf for shelf in SHELVES if shelf not in self.shelves]
        if self.shelves and free and random.random() < _DRIFT_RATE:
            source, target = random.choice(sorted(self.shelves)), random.choice(free)
            self.shelves[target] = self.shelves.pop(source)
            events.append(f"A colleague moved {self.shelves[target]} from {source} to {target}.")
        elif random.random() < _NOISE_RATE:
            events.append(self._noise(random, free))
        return events

    def _noise(self, random: Random, free: list[str]) -> str:
        lines = [
            f"Sensor {random.randint(1, 9)} reads {random.uniform(15, 24):.1f} degrees.",
            f"A camera saw motion near {random.choice(SHELVES)}.",
            f"The north depot received item_{random.randint(9000, 9999)}.",
        ]
        if self.shelves and free:
            item = random.choice(sorted(self.shelves.values()))
            lines.append(f"Next year's draft layout puts {item} on {random.choice(free)}.")
        return random.choice(lines)

    def execute(self, name: str, arguments: dict[str, Any]) -> Result:
        """Carry out one action. One that fails changes nothing."""
        if name not in _PARAMETERS:
            return Result(f"Error: there is no action {name}.", error=True)
        wanted = _PARAMETERS[name]
        if set(arguments) != set(wanted) or not all(isinstance(value, str) for value in arguments.values()):
            return Result(f"Error: {name} takes {', '.join(wanted) or 'no arguments'}.", error=True)
        try:
            return Result(getattr(self, f"_{name}")(**arguments))
        except _Refused as refusal:
            return Result(f"Error: {refusal}.", error=True)

    def _store(self, item: str, shelf: str) -> str:
        _require(item in self.dock, f"{item} is not on the dock")
        self._require_free(shelf)
        self.dock.remove(item)
        self.shelves[shelf] = item
        return f"Stored {item} on {shelf}."

    def _pack(self, order: str, item: str, shelf: str) -> str:
        _require(self.orders.get(order) == item, f"there is no open {order} for {item}")
        _require(self.shelves.get(shelf) == item, f"{item} is not on {shelf}")
        del self.orders[order], self.shelves[shelf]
        self.packed.append(order)
        return f"Packed {item} for {order}."

    def _ship(self, order: str) -> str:
        _require(order in self.packed, f"{order} is not packed")
        self.packed.remove(order)
        self.shipped += 1
        return f"Shipped {order}."

    def _move(self, source: str, item: str, target: str) -> str:
        _require(self.shelves.get(source) == item, f"{item} is not on {source}")
        self._require_free(target)
        self.shelves[target] = self.shelves.pop(source)
        return f"Moved {item} to {target}."

    def _wait(self) -> str:
        return "Waited."

    def _done(self) -> str:
        _require(not self.unfinished(), f"the shift ended, but {'; '.join(self.unfinished())}")
        return "The shift is over."

    def _require_free(self, shelf: str) -> None:
        _require(shelf in SHELVES, f"there is no {shelf}")
        _require(shelf not in self.shelves, f"{shelf} is taken")


class _Refused(Exception):
    pass


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise _Refused(otherwise)
