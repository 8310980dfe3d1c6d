"""The nesting of a run: sub-agents and spans under the step that started them, and plan items."""

from collections import defaultdict
from collections.abc import Iterator

from trajdebug.analysis.values import parse_json
from trajdebug.ingest import Run, Step
from trajdebug.repair.records import Scope
from trajdebug.text import one_line

_ITEM_TITLES = ("content", "step", "title", "description", "task", "text", "name")


class Nesting:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.children: dict[int, list[int]] = defaultdict(list)
        self.parent = {
            step.step: step.parent for step in run.steps if step.parent and step.parent < step.step
        }
        for child, parent in self.parent.items():
            self.children[parent].append(child)

    def ancestors(self, step: int) -> list[int]:
        """The steps that this one ran under, nearest first."""
        chain = []
        while step := self.parent.get(step, 0):
            chain.append(step)
        return chain

    def subtree(self, step: int) -> list[int]:
        steps = [step]
        for each in steps:
            steps += self.children.get(each, [])
        return sorted(steps)

    def common_scope(self, critical: int, affected: set[int]) -> Scope | None:
        """The lowest common ancestor of the affected steps, within the part of the run where the error is.

        Steps outside that part are left out, or the answer would always be the whole run.
        """
        if ancestors := self.ancestors(critical):
            inside = affected.intersection(self.subtree(ancestors[-1]))
            lowest = next(step for step in ancestors if inside.issubset(self.subtree(step)))
            actor = self.run.step(self.children[lowest][0]).actor
            return Scope(title=f"the work that step {lowest} handed to {actor}", steps=self.subtree(lowest))
        item = next((item for item in self._plan_items() if critical in item.steps), None)
        return item if item and len(affected.intersection(item.steps)) > 1 else None

    def _plan_items(self) -> Iterator[Scope]:
        """Each stretch of steps during which the agent's to-do list had one item in progress."""
        current = ""
        steps: list[int] = []
        for step in self.run.steps:
            title = None if step.step in self.parent else _item_in_progress(step)
            if title is not None and title != current:
                if current:
                    yield Scope(title=f"the plan item “{one_line(current, 80)}”", steps=steps)
                current, steps = title, []
            steps.append(step.step)
        if current:
            yield Scope(title=f"the plan item “{one_line(current, 80)}”", steps=steps)


def _item_in_progress(step: Step) -> str | None:
    """The item that a step's to-do list marks as begun; empty if it marks none; None without a list."""
    for call in step.calls:
        arguments = parse_json(call.arguments) if '"status"' in call.arguments and not call.error else None
        for items in arguments.values() if isinstance(arguments, dict) else ():
            if (
                isinstance(items, list)
                and items
                and all(isinstance(i, dict) and "status" in i for i in items)
            ):
                begun = (item for item in items if item["status"] in ("in_progress", "in-progress"))
                return next((str(item[key]) for item in begun for key in _ITEM_TITLES if key in item), "")
    return None
