"""A best-so-far that is overwritten by something worse. Such a key changes often, so habit cannot tell."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from trajdebug.analysis.state.facts import Change, Fact, number_in
from trajdebug.analysis.state.replay import Path
from trajdebug.diagnosis.detectors.state.habits import Habits
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.suspicion import LIKELY, Suspicion, key_of, name_of, origin, said

_BEST = re.compile(r"(?i)(?<![a-z])(?:best|highest|lowest|cheapest|fastest)|最佳|最优")
_MEASURE = re.compile(
    r"(?i)score|metric|loss|acc|f1|auc|reward|error|speed|time|latency|cost|price|best|value"
)


class _Move(NamedTuple):
    change: Change
    old: Fact
    before: float
    after: float

    @property
    def rises(self) -> bool:
        return self.after > self.before


def detect(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    moves: defaultdict[Path, list[_Move]] = defaultdict(list)
    for change in ledger.changes:
        if change.old and change.new and any(map(_BEST.search, change.old.path)):
            before, after = (_measure(ledger, fact, change.step) for fact in (change.old, change.new))
            if before is not None and after is not None and before != after:
                moves[change.old.path].append(_Move(change, change.old, before, after))
    for history in moves.values():
        rises = history[0].rises
        setbacks = [at for at, move in enumerate(history) if move.rises != rises]
        if len(setbacks) <= len(history) / 3:
            yield from (_suspicion(ledger, history[at], history[at + 1 : at + 200]) for at in setbacks)


def _measure(ledger: Ledger, fact: Fact, step: int) -> float | None:
    """The score that a key holds, or that the state gives to the thing which it names."""
    if number_in(fact) is not None:
        return number_in(fact) if len(fact.path) == 1 or _MEASURE.search(fact.path[-1]) else None
    about = [other for term in ledger.words.values(fact) for other in ledger.facts_about(term, step)]
    numbers = [other for other in about if number_in(other) is not None]
    scores = numbers if len(numbers) == 1 else [other for other in numbers if _MEASURE.search(other.path[-1])]
    return number_in(scores[0]) if len(scores) == 1 else None


def _suspicion(ledger: Ledger, setback: _Move, later: list[_Move]) -> Suspicion:
    change, old, before, after = setback
    words = ledger.words
    recovery = next((move.change for move in later if (move.after - before) * (before - after) >= 0), None)
    actions = (action for term in words.values(change.fact) for action in ledger.actions(term, change.step))
    scores = "" if number_in(old) is not None else f" ({after:g} against {before:g})"
    return Suspicion(
        detector="state.overwritten",
        object=name_of(old),
        commitment=change,
        reference=origin(ledger, old, change.step),
        explanation=f"The patch overwrites {key_of(old)} with {said(change.fact.value)}, "
        f"which is worse than the {said(old.value)} that it held{scores}.",
        advice=f"Replace {key_of(old)} only with a result that beats it.",
        strength=LIKELY,
        stakes=words.things((*words.values(old), *words.values(change.fact))),
        repair=recovery,
        use=next(actions, None),
    )
