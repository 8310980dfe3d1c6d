"""Puts a trace's spans in order, and works out which agent each one belongs to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .span import Span


class Placed(NamedTuple):
    span: Span
    owner: Span | None
    """The nearest agent or tool span above it."""


def in_order(spans: list[Span]) -> list[Placed]:
    """By start time, and a parent before its children. A span that only repeats its parent is left out."""
    placed = list(_walk(spans))
    if all(item.span.start for item in placed):
        placed.sort(key=lambda item: item.span.start or 0)
    return placed


def _walk(spans: list[Span]) -> Iterator[Placed]:
    known = {span.id for span in spans}
    children: defaultdict[str, list[Span]] = defaultdict(list)
    roots: list[Span] = []
    for span in spans:
        is_root = not span.parent or span.parent not in known or span.parent == span.id
        (roots if is_root else children[span.parent]).append(span)
    stack: list[tuple[Span, Span | None, Span | None]] = [(span, None, None) for span in reversed(roots)]
    while stack or children:
        if not stack:  # parents that form a loop
            stack = [(span, None, None) for span in children.pop(next(iter(children)))]
        span, owner, model = stack.pop()
        below = children.pop(span.id, [])
        if span.kind == "model" and sum(child.kind == "model" for child in below) > (span.output is not None):
            span.kind = "other"  # a loop of model calls, recorded as if it were one
        twin = _twin(span, owner, model)
        if twin:
            # The inner span is nearer to the provider, whose own counts it has.
            twin.usage = span.usage or twin.usage
            twin.input = twin.input or span.input
            twin.output = span.output if twin.output is None else twin.output
        else:
            yield Placed(span, owner)
        if span.kind in ("agent", "tool") and not twin:
            owner, model = span, None
        stack += [(child, owner, span if span.kind == "model" else model) for child in reversed(below)]


def _twin(span: Span, owner: Span | None, model: Span | None) -> Span | None:
    """The span above this one that records the same call, as two layers of instrumentation do."""
    if span.kind == "model":
        return model
    same_tool = owner is not None and owner.kind == span.kind == "tool" and owner.name == span.name
    return owner if same_tool else None
