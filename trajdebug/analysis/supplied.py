"""Whether the task, a user or a tool had given a value by some step, however it was spelt."""

import re

from trajdebug.analysis.context import Context
from trajdebug.analysis.graph import is_supplied

# Two characters, since a loose spelling may bridge one.
_GAP = "\0\0"


class Supplied:
    """Each value is searched for once, however many steps ask."""

    def __init__(self, context: Context) -> None:
        texts = [text.lower() + _GAP for _, text in context.run.opening()]
        self._known_at = [length := sum(map(len, texts))]
        """For each step, how much of the text it could have seen."""
        for step in context.run.steps:
            self._known_at.append(length + len(step.observation.lower()))
            for field, text in step.fields():
                if is_supplied(step, field):
                    texts.append(text.lower() + _GAP)
                    length += len(texts[-1])
        self._text = "".join(texts)
        self._first: dict[str, re.Match[str] | None] = {}

    def before(self, value: str, step: int) -> bool:
        """Looks past spelling: ``W-123`` is given by ``w123``, and ``ann_lee_7`` by ``ann.lee7``."""
        if value not in self._first:
            loose = r"[\W_]?".join(map(re.escape, re.sub(r"[\W_]", "", value.lower())))
            self._first[value] = re.search(loose, self._text)
        first = self._first[value]
        return first is not None and first.end() <= self._known_at[step]


def new_values(context: Context, step: int) -> list[str]:
    """The values that a step brings into the run on its own authority and that later steps repeat."""
    graph = context.graph
    own = (value for value in graph.used[step] if graph.origins[value].step == step)
    return sorted(value for value in own if not graph.origins[value].supplied and len(graph.users[value]) > 1)
