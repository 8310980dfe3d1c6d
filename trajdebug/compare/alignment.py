"""Lays two matched runs side by side."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from trajdebug.compare.actions import Action, ActionGraph
from trajdebug.compare.arguments import Arguments, differences
from trajdebug.compare.records import Match, Row, Side
from trajdebug.text import one_line


@dataclass(frozen=True)
class Alignment:
    ours: ActionGraph
    theirs: ActionGraph
    distance: float
    pairs: dict[int, int]
    """Positions in ``ours.actions``, each with its partner's in ``theirs.actions``."""

    @cached_property
    def partners(self) -> dict[int, int]:
        return {theirs: ours for ours, theirs in self.pairs.items()}

    @cached_property
    def gaps(self) -> dict[int, list[int]]:
        """The actions that only the passing run has, under the action of the run that they would follow."""
        gaps, anchor = defaultdict(list), 0
        for position, action in enumerate(self.theirs.actions):
            if position not in self.partners:
                gaps[anchor].append(position)
            elif not action.is_message:
                anchor = max(anchor, self.partners[position])
        return gaps

    def row(self, ours: int | None, theirs: int | None) -> Row:
        left = None if ours is None else self.ours.actions[ours]
        right = None if theirs is None else self.theirs.actions[theirs]
        row = Row(
            status="extra" if left else "missing",
            run=left and _side(left),
            reference=right and _side(right),
            decisive=any(action and action.decisive for action in (left, right)),
        )
        row.chat = not row.decisive and any(action and action.is_message for action in (left, right))
        if left and right:
            row.differences = differences(_compared(left), _compared(right))
            row.status = "changed" if row.differences else "same"
        return row

    def to_match(self) -> Match:
        rows = []
        for position in range(len(self.ours.actions)):
            if position:
                rows.append(self.row(position, self.pairs.get(position)))
            rows += [self.row(None, missing) for missing in self.gaps.get(position, [])]
        return Match(run=self.theirs.run.id, file=self.theirs.run.file, distance=self.distance, rows=rows)


def describe(action: Action, limit: int = 160) -> str:
    """The action on one line."""
    if action.is_message:
        return one_line(f"says: {action.wording}", limit)
    shown = [
        f"{path}={json.dumps(value, ensure_ascii=False) if ' ' in value else value}" if path else value
        for path, value in action.arguments.items()
    ]
    return f"{one_line(action.tool, 60)}({one_line(', '.join(shown) or action.wording, limit)})"


def _compared(action: Action) -> Arguments:
    return {"answer": action.wording} if action.is_message and action.decisive else action.arguments


def _side(action: Action) -> Side:
    return Side(
        step=action.step,
        message=action.message,
        action=describe(action),
        effect=action.effect,
        failed=action.failed,
    )
