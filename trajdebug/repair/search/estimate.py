"""Guesses how far a state is from the goal, by working back from each part of the goal."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from trajdebug.foresight.actions import Action
from trajdebug.foresight.conditions import Arguments, Condition, Effect, State, is_number, keys_of, read

_DEPTH = 4


@dataclass(frozen=True)
class Means:
    """An action that could bring a condition about, the arguments that takes, and what it needs first."""

    action: Action
    arguments: Arguments
    needs: list["Aim"]


@dataclass(frozen=True)
class Aim:
    condition: Condition
    arguments: Arguments
    means: list[Means]

    def gap(self, state: State) -> float:
        """0 when the condition holds, else about how many changes it is short of."""
        if self.condition.holds(state, self.arguments):
            return 0
        found = read(state, keys_of(self.condition.path, self.arguments))
        wanted = self.condition.operand(state, self.arguments)
        return (
            max(1, _changes(found, wanted)) if self.condition.op in ("equals", "at_least", "at_most") else 1
        )

    def cost(self, state: State) -> float:
        """The gap, plus what the readiest means to close it still needs."""
        if not (gap := self.gap(state)):
            return 0
        return gap + min((sum(need.cost(state) for need in means.needs) for means in self.means), default=0)

    def leads(self, state: State) -> Iterator[Means]:
        """The actions worth trying first in this state."""
        if self.gap(state):
            for means in self.means:
                yield means
                for need in means.needs:
                    yield from need.leads(state)


def aim_at(condition: Condition, actions: list[Action], arguments: Arguments, depth: int = _DEPTH) -> Aim:
    means = []
    for action in actions if depth else ():
        for effect in action.effects:
            if (bound := _unify(effect, condition, arguments)) is not None:
                decidable = [rule for rule in action.requires if rule.mentions() <= bound.keys()]
                means.append(
                    Means(action, bound, [aim_at(rule, actions, bound, depth - 1) for rule in decidable])
                )
    return Aim(condition, arguments, means)


def _unify(effect: Effect, condition: Condition, arguments: Arguments) -> dict[str, JsonValue] | None:
    """The arguments with which an effect would write what a condition reads; None if it cannot help."""
    written, wanted = keys_of(effect.path, {}), keys_of(condition.path, arguments)
    bound: dict[str, JsonValue] = {}
    for pattern, key in zip(written, wanted, strict=False):
        if name := _parameter(pattern):
            bound[name] = key
        elif pattern != key and "{" not in pattern:
            return None
    if len(written) != len(wanted) or effect.value_at is not None or condition.value_at is not None:
        return bound
    if (name := _parameter(effect.value)) and condition.op in ("equals", "contains", "lacks"):
        value = condition.operand({}, arguments)
        if not isinstance(value, list | dict) and effect.op not in ("add", "subtract"):
            bound[name] = value
    decided = effect.op in ("set", "delete") and effect.mentions() <= bound.keys()
    return None if decided and not condition.holds(effect.apply({}, bound, {}), arguments) else bound


def _parameter(value: JsonValue) -> str | None:
    whole = isinstance(value, str) and value[:1] + value[-1:] == "{}" and value[1:-1].isidentifier()
    return str(value)[1:-1] if whole else None


def _changes(found: JsonValue, wanted: JsonValue) -> float:
    if found == wanted:
        return 0
    if isinstance(found, dict) and isinstance(wanted, dict):
        return sum(_changes(found.get(key), wanted.get(key)) for key in found | wanted)
    if isinstance(found, list) and isinstance(wanted, list):
        return sum(item not in wanted for item in found) + sum(item not in found for item in wanted)
    return 1 + abs((found or 0) - wanted) if is_number(wanted) and (found is None or is_number(found)) else 1
