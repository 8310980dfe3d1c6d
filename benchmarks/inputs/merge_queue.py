"""A third generated domain: a merge queue, whose statuses and flags are worded otherwise in the text."""

import copy
from pathlib import Path
from random import Random
from typing import Any

from trajdebug import Recorder
from trajdebug.ingest import merge_patch

Requests = dict[str, dict[str, Any]]

_LINES = {
    "open": "{pr} was opened against main.",
    "green": "All checks are green on {pr}.",
    "red": "The build broke on {pr}.",
    "approve": "A maintainer signed off on {pr}.",
    "push": "New commits landed on {pr}, so its checks start again.",
    "fork": "A fork's own build is green for its copy of {pr}.",
    "chatter": "The chat bot posted a greeting.",
}
_EFFECTS: dict[str, dict[str, Any]] = {
    "green": {"ci": "passing"},
    "red": {"ci": "failing"},
    "approve": {"approved": True},
    "push": {"ci": "running"},
}
_OPENINGS = {
    "delete": tuple(_LINES),
    "overwrite": tuple(_LINES),
    "wrong_type": ("approve",),
    "syntax": ("open", "approve"),
    "missed": ("open", "approve"),
    "misread": ("red",),
    "wrong_action": ("red", "chatter"),
    "noise": ("fork",),
    "stale": ("push",),
}
FAULTS = list(_OPENINGS)


def _next_event(truth: Requests, random: Random, fresh: str, *, closing: bool) -> tuple[str, str]:
    options = [] if closing or len(truth) > 4 else [("open", fresh)] * 2
    for name, request in truth.items():
        wanted = {"running": ["green"], "failing": ["push"], "passing": []}[request["ci"]]
        wanted += [] if request["approved"] else ["approve"]
        if not closing and wanted:
            wanted += {"running": ["red", "fork"], "failing": ["fork"], "passing": ["push"]}[request["ci"]]
        options += [(kind, name) for kind in wanted]
    return random.choice(options if closing and options else [*options, ("chatter", "")])


def _observed(requests: Requests, kind: str, name: str) -> Requests:
    requests = copy.deepcopy(requests)
    if kind == "open":
        requests[name] = {"ci": "running", "approved": False}
    elif name in requests:
        requests[name] |= _EFFECTS.get(kind, {})
    return requests


def _ready(requests: Requests) -> str | None:
    return next(
        (name for name, r in requests.items() if r["ci"] == "passing" and r["approved"] is True), None
    )


def _spoil(fault: str, before: Requests, kind: str, name: str, random: Random) -> Requests | None:
    """The requests as a faulty patch leaves them; None where the event gives no opening."""
    requests = _observed(before, kind, name)
    others = [
        other for other, r in requests.items() if other != name and (r["approved"] or fault == "delete")
    ]
    if kind not in _OPENINGS[fault] or (name and name not in requests):
        return None
    if fault in ("delete", "overwrite"):
        if not others:
            return None
        victim = random.choice(others)
        requests[victim]["approved"] = False
        return {key: value for key, value in requests.items() if key != victim or fault == "overwrite"}
    if fault in ("wrong_type", "misread", "noise"):
        requests[name] |= {"approved": "yes"} if fault == "wrong_type" else {"ci": "passing"}
        return requests
    return requests if fault == "wrong_action" else copy.deepcopy(before)


def merge_queue(log: Path, seed: int, steps: int, fault: str | None, at: int) -> int | None:
    """Write a run, and return the step of the fault."""
    random = Random(f"queue {seed}")
    truth: Requests = {}
    state: Requests = {}
    intended, fault_step, broken = None, None, []
    with Recorder(
        log, task="Merge each request that is approved and passing.", initial_state={"prs": {}}
    ) as out:
        for number in range(1, steps + 1):
            kind, name = _next_event(truth, random, f"PR-{1000 + number}", closing=number > steps - 22)
            truth = _observed(truth, kind, name)
            known, mending, intended = state if intended is None else intended, intended is not None, None
            after, made = _observed(known, kind, name), None
            target = _ready(known) if _ready(known) == _ready(after) else None
            if fault and not fault_step and number >= at and not mending and not target:
                if after and (spoilt := _spoil(fault, known, kind, name, random)) is not None:
                    after, fault_step, made = spoilt, number, fault
                    target = next(iter(after)) if fault == "wrong_action" else None
            elif not mending and not target and number < steps and random.random() < 0.15:
                slip = random.choice([other for other in FAULTS if other != "wrong_action"])
                if (spoilt := _spoil(slip, known, kind, name, random)) is not None:
                    intended, after, made = after, spoilt, slip
            if target:
                del after[target]
                broken += [] if _ready({target: truth.pop(target)}) else [target]
            patch = {"prs": merge_patch(state, after)}
            out.step(
                observation=_LINES[kind].format(pr=name),
                patch=str(patch)[:-2] if made == "syntax" else patch,
                action=f"merge {target}" if target else "wait",
                result="Merged." if target else "Nothing to do.",
            )
            state = after
        out.finish(passed=not (broken or truth), reason=f"Mishandled: {', '.join([*broken, *truth])}.")
    return fault_step
