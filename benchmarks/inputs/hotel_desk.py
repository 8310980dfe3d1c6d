"""A second generated domain for the state detectors, as unlike the warehouse as could be.

Things have names, not ids. The state holds nested records and running totals. Events have several wordings,
actions are plain commands, a wrong bill raises no error, and half of the failures do not say what went wrong.
"""

import copy
import json
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from random import Random
from typing import Any

from trajdebug.ingest import merge_patch

State = dict[str, Any]

_GIVEN = "Ana Bo Chidi Dana Emil Farah Goran Hana Ivo Juno Kai Lena Milo Noor Omar Pia"
_FAMILY = "Arden Brook Corvo Dunmore Elwin Frost Garrow Holt Imber Jarvis Keel Lorne"
_WORDINGS = {
    "book": (
        "New reservation: {name}, room {n}.",
        "{name} booked room {n} online.",
        "Room {n} is held for {name}.",
    ),
    "arrive": ("{name} is at the desk with luggage.", "A taxi drops off {name}.", "{name} asks for the key."),
    "charge": (
        "The bar served {name} for {n} euros.",
        "Laundry for {name}: {n} euros.",
        "{name} owes the spa {n}.",
    ),
    "swap": ("Housekeeping gave {name} room {n}.", "Because of a leak, {name} gets room {n}."),
    "leave": ("{name} wants to settle up.", "{name} is leaving."),
    "gossip": ("Our sister hotel billed {name} {n} euros last year.", "{name} wonders if a tour costs {n}."),
    "weather": ("Wind at {n} km/h.", "The lobby is quiet."),
}
_OPENINGS = {
    "delete": None,
    "overwrite": None,
    "wrong_type": "charge",
    "syntax": "charge",
    "missed": "charge",
    "missed_booking": "book",
    "misread": "charge",
    "wrong_action": "leave",
    "noise": "gossip",
    "stale": "swap",
}
FAULTS = list(_OPENINGS)


@dataclass
class _Event:
    kind: str
    name: str = ""
    n: int = 0


@dataclass
class _Hotel:
    random: Random
    guests: State = field(default_factory=dict)
    wronged: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.names = [" ".join(pair) for pair in product(_GIVEN.split(), _FAMILY.split())]
        self.random.shuffle(self.names)

    def next_event(self, steps_left: int) -> _Event:
        random = self.random
        booked = [name for name, guest in self.guests.items() if guest["status"] == "expected"]
        staying = [name for name in self.guests if name not in booked]
        if steps_left <= 2 * len(booked) + len(staying) + 2:
            return (
                _Event("arrive", booked[0])
                if booked
                else _Event("leave", staying[0])
                if staying
                else _Event("weather", n=9)
            )
        taken = {guest["room"] for guest in self.guests.values()}
        room = random.choice([number for number in range(201, 240) if number not in taken])
        options = [_Event("weather", n=random.randint(5, 60))]
        if len(self.guests) < 8:
            options += [_Event("book", self.names[-1], room)] * 3
        if booked:
            options += [_Event("arrive", booked[0])] * 2 + [_Event("swap", random.choice(booked), room)]
        if staying:
            name, amount = random.choice(staying), random.randint(12, 95)
            options += [_Event("charge", name, amount)] * 4 + [_Event("gossip", name, amount)] * 2
            options += [_Event("leave", staying[0])] * 2
        event = random.choice(options)
        if event.kind == "book":
            self.names.pop()
        return event

    def execute(self, event: _Event, action: str) -> str:
        right, _ = _handle(self.guests, event)
        if action != right:
            self.wronged.append(event.name)
        if action.startswith("ADMIT"):
            return "Key issued." if action == right else f"Error: that is not the room of {event.name}."
        if action.startswith("APOLOGISE"):
            return f"{event.name} is not pleased."
        return "Card accepted." if action.startswith("SETTLE") else "OK."


def _handle(guests: State, event: _Event) -> tuple[str, State]:
    """Apply an event to the guests, in place. Returns the action that it calls for, and the guests."""
    guest = guests.get(event.name)
    if event.kind == "book":
        guests[event.name] = {"room": event.n, "status": "expected", "tab": 0, "pillow": "soft"}
    elif guest is None and event.kind in ("arrive", "leave"):
        return f"APOLOGISE {event.name}", guests
    elif guest and event.kind == "arrive":
        guest["status"] = "staying"
        return f"ADMIT {event.name} {guest['room']}", guests
    elif guest and event.kind == "leave":
        tab = guests.pop(event.name)["tab"]
        return f"SETTLE {event.name} {tab if isinstance(tab, int) else 0}", guests
    elif guest and event.kind == "charge":
        guest["tab"] = event.n + (guest["tab"] if isinstance(guest["tab"], int) else 0)
    elif guest and event.kind == "swap":
        guest["room"] = event.n
    return "IDLE", guests


def _spoil(fault: str, event: _Event, before: State, random: Random) -> tuple[str, State] | None:
    """The action and the guests as a faulty step leaves them; None where the event gives no opening."""
    action, guests = _handle(copy.deepcopy(before), event)
    others = [name for name in guests if name != event.name]
    if _OPENINGS[fault] not in (None, event.kind) or (
        event.kind != "book" and event.name and event.name not in before
    ):
        return None
    if fault in ("delete", "overwrite") and not others:
        return None
    if fault == "delete":
        del guests[random.choice(others)]
    elif fault == "overwrite":
        guests[random.choice(others)]["tab"] = random.randint(100, 300)
    elif fault == "wrong_type":
        guests[event.name]["tab"] = f"{guests[event.name]['tab']} euros"
    elif fault == "misread":
        _, guests = _handle(
            copy.deepcopy(before), _Event("charge", event.name, event.n + random.randint(2, 40))
        )
    elif fault == "noise":
        _handle(guests, _Event("charge", event.name, event.n))
    elif fault == "wrong_action":
        action = f"SETTLE {event.name} {random.randint(400, 900)}"
    else:
        guests = copy.deepcopy(before)
    return action, guests


def hotel(log: Path, seed: int, steps: int, fault: str | None, at: int) -> int | None:
    """Write a run as one document whose steps record the state too. Returns the step of the fault."""
    random = Random(f"hotel {seed}")
    world = _Hotel(random)
    state: State = {"guests": {}, "last_command": ""}
    intended: State | None = None
    fault_step, rows, result = None, [], "The night shift begins."
    for number in range(1, steps + 1):
        event = world.next_event(steps - number)
        seen = f"{result} {random.choice(_WORDINGS[event.kind]).format(name=event.name, n=event.n)}"
        known, mending, intended = (
            state["guests"] if intended is None else intended,
            intended is not None,
            None,
        )
        action, guests = _handle(copy.deepcopy(known), event)
        made = None
        if fault and not fault_step and number >= at and not mending:
            if spoilt := _spoil(fault, event, known, random):
                (action, guests), fault_step, made = spoilt, number, fault
        elif not mending and number < steps and random.random() < 0.15:
            slip = random.choice([name for name in FAULTS if name != "wrong_action"])
            if spoilt := _spoil(slip, event, known, random):
                intended, guests, made = guests, spoilt[1], slip
        elif guests and random.random() < 0.02:
            guests[random.choice(list(guests))].pop("pillow", None)  # never needed again
        after = {"guests": guests, "last_command": action}
        row = {"step": number - 1, "observation": seen, "action": action, "state_before": state}
        if made == "syntax":
            after = state
            row |= {"state_patch": f"{{'guests': {{'{event.name}': {{'tab': ", "validation_error": "bad JSON"}
        rows.append({"state_patch": merge_patch(state, after), **row, "state_after": after})
        state, result = after, world.execute(event, action)
    audit = (
        f"Night audit: complaint from {world.wronged[0]}."
        if world.wronged and seed % 2
        else "Night audit failed."
    )
    episode = {"task": "Run the front desk.", "success": not world.wronged, "steps": rows}
    log.write_text(json.dumps(episode | ({"fail_reason": audit} if world.wronged else {})), encoding="utf-8")
    return fault_step
