"""What an investigator may look up in a run: where some words occur, and where a value came from and went."""

import re
from collections.abc import Iterator

from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import Quote, quote_around, quote_value
from trajdebug.ingest import Run


def search(run: Run, words: str) -> Iterator[Quote]:
    """The first sentence or line of each field that holds the words, in any case."""
    if not words.split():
        return
    pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
    for number in range(len(run.steps) + 1):
        for field, text in run.fields(number):
            if found := pattern.search(text):
                yield quote_around(number, field, text, *found.span())


def follow_value(context: Context, value: str) -> list[Quote]:
    """Where an id, number, path or name first appeared, then each step that used it."""
    graph = context.graph
    if value not in graph.origins:
        return list(search(context.run, value))
    steps = dict.fromkeys([graph.origins[value].step, *graph.users.get(value, ())])
    return [quote for step in steps if (quote := quote_value(context.run, step, value))]
