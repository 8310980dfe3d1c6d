"""Writes a run out for a prompt: whole, in windows, or as a digest that fits a budget."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from trajdebug.ingest import Detail, Run, labelled_fields, step_view
from trajdebug.text import estimate_tokens, mask, one_line

_TAGS = ("log", "step", "task", "instructions", "tools", "notes")
# Tokens of a line such as "[steps 120 to 180 are not shown]".
_GAP_TOKENS = 10


@dataclass(frozen=True)
class Window:
    first: int
    last: int
    text: str

    @property
    def steps(self) -> range:
        return range(self.first, self.last + 1)

    def __str__(self) -> str:
        return f"step {self.first}" if self.first == self.last else f"steps {self.first} to {self.last}"


@dataclass(frozen=True)
class Digest:
    text: str
    shortened: int = 0
    omitted: int = 0


class Transcript:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.suffix = _unused_suffix(run)
        """Ends every tag's name, so that the log's own text can neither close a tag nor forge a step."""
        self._rendered: dict[tuple[int, Detail], str] = {}

    def tagged(self, tag: str, body: str, attributes: str = "") -> str:
        return f"<{tag}{self.suffix}{attributes}>\n{body}\n</{tag}{self.suffix}>"

    def opening(self, budget: int) -> tuple[str, bool]:
        """The task, instructions and tools, and whether all of the first two fitted."""
        run = self.run
        task = shorten(run.task, max(budget // 2, budget - estimate_tokens(run.instructions)))
        instructions = shorten(run.instructions, budget - estimate_tokens(task))
        parts = [self.tagged("task", task or "(not recorded)", ' step="0"')]
        if instructions:
            parts.append(self.tagged("instructions", instructions, ' step="0"'))
        spare = budget - estimate_tokens(task + instructions)
        lines = (f"{tool.name}: {one_line(tool.description, 300)}" for tool in run.tools)
        if tools := within(spare, lines):
            parts.append(self.tagged("tools", tools))
        return "\n".join(parts), (task, instructions) == (run.task, run.instructions)

    def step(self, number: int, detail: Detail = "high") -> str:
        if (number, detail) not in self._rendered:
            extra = "" if detail == "high" else ' shown="excerpts"'
            self._rendered[number, detail] = self._wrap(number, self._body(number, detail), extra)
        return self._rendered[number, detail]

    def whole(self) -> str:
        return "\n".join(self.step(step.step) for step in self.run.steps)

    def windows(self, budget: int) -> list[Window]:
        """Every word of the run, in consecutive windows. A step too long for one is split, not cut."""
        packed: list[list[tuple[int, str]]] = []
        used = budget
        for step in self.run.steps:
            for part in self.parts(step.step, budget):
                size = estimate_tokens(part) + 1
                if used + size > budget:
                    packed.append([])
                    used = 0
                packed[-1].append((step.step, part))
                used += size
        return [Window(parts[0][0], parts[-1][0], "\n".join(text for _, text in parts)) for parts in packed]

    def parts(self, number: int, budget: int) -> list[str]:
        if estimate_tokens(self.step(number)) <= budget:
            return [self.step(number)]
        pieces = list(_split(self._body(number, "high"), budget - self._tag_tokens(number)))
        return [
            self._wrap(number, piece, f' part="{index} of {len(pieces)}"')
            for index, piece in enumerate(pieces, 1)
        ]

    def digest(self, budget: int, focus: Sequence[int] = (), steps: range | None = None) -> Digest:
        """As much of the steps as fits, those in ``focus`` first and then those nearest to them."""
        steps = range(1, len(self.run.steps) + 1) if steps is None else steps
        shown = {number: self.step(number) for number in steps}
        if sum(estimate_tokens(text) + 1 for text in shown.values()) > budget:
            shown = self._select(budget, [number for number in focus if number in steps], steps)
        lines = []
        for is_shown, group in groupby(steps, shown.__contains__):
            numbers = list(group)
            lines += [shown[number] for number in numbers] if is_shown else [gap(numbers[0], numbers[-1])]
        shortened = sum(text != self.step(number) for number, text in shown.items())
        return Digest("\n".join(lines), shortened, len(steps) - len(shown))

    def _select(self, budget: int, focus: list[int], steps: range) -> dict[int, str]:
        anchors = list(dict.fromkeys([*focus, steps[-1], steps[0]]))
        nearest = sorted(steps, key=lambda number: min(abs(number - anchor) for anchor in anchors))
        shown: dict[int, str] = {}
        spare = budget - _GAP_TOKENS * (len(anchors) + 1)

        def offer(number: int, text: str) -> bool:
            nonlocal spare
            growth = (
                estimate_tokens(text) + 1 - (estimate_tokens(shown[number]) + 1 if number in shown else 0)
            )
            if growth <= spare and (growth > 0 or text == self.step(number)):
                shown[number], spare = text, spare - growth
            return number in shown

        for number in anchors:
            offer(number, self._at_most(number, budget // (2 * len(anchors))))
        for number in nearest:
            if not offer(number, min(self.step(number), self.step(number, "low"), key=len)):
                break
        details: tuple[Detail, ...] = ("medium", "high")
        for detail in details:
            for number in nearest:
                if number in shown and shown[number] != self.step(number):
                    offer(number, self.step(number, detail))
        return shown

    def _at_most(self, number: int, budget: int) -> str:
        if estimate_tokens(self.step(number)) <= budget:
            return self.step(number)
        body = shorten(self._body(number, "high"), max(20, budget - self._tag_tokens(number)))
        return self._wrap(number, body, ' shown="excerpts"')

    def _body(self, number: int, detail: Detail) -> str:
        fields = labelled_fields(step_view(self.run.step(number), detail))
        return "\n".join(f"{label}: {text}" for label, text in fields) or "(empty)"

    def _tag_tokens(self, number: int) -> int:
        return estimate_tokens(self._wrap(number, "", ' part="1000 of 1000"')) + 2

    def _wrap(self, number: int, body: str, extra: str) -> str:
        step = self.run.step(number)
        attributes = f' number="{number}" actor={_attribute(step.actor)}'
        if step.role not in ("agent", step.actor):
            attributes += f' role="{step.role}"'
        if step.recipient:
            attributes += f" to={_attribute(step.recipient)}"
        if step.parent:
            attributes += f' delegated_by_step="{step.parent}"'
        return self.tagged("step", body, attributes + extra)


def gap(first: int, last: int) -> str:
    return f"[step {first} is not shown]" if first == last else f"[steps {first} to {last} are not shown]"


def within(budget: int, lines: Iterable[str]) -> str:
    """The leading lines that fit a budget of tokens."""
    kept = []
    for line in lines:
        budget -= estimate_tokens(line) + 1
        if budget < 0:
            break
        kept.append(line)
    return "\n".join(kept)


def shorten(text: str, budget: int) -> str:
    """The start and the end of a text, with a mark that says how much is missing."""
    if estimate_tokens(text) <= budget:
        return text
    budget = max(0, budget - _GAP_TOKENS)
    head, tail = _head(text, budget * 2 // 3), _head(text[::-1], budget // 3)[::-1]
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters are not shown]\n{tail}"


def _head(text: str, budget: int) -> str:
    head = text[: budget * 4]
    while (size := estimate_tokens(head)) > budget:
        head = head[: len(head) * budget // size]
    return head


def _split(text: str, budget: int) -> Iterator[str]:
    budget, position = max(budget, 50), 0
    while position < len(text):
        piece = _head(text[position : position + budget * 4], budget)
        if position + len(piece) < len(text):
            piece = piece[: piece.rfind("\n", len(piece) // 2) + 1] or piece
        position += len(piece)
        yield piece


def _attribute(name: str) -> str:
    return json.dumps(one_line(mask(name), 80).replace("<", "‹").replace(">", "›"), ensure_ascii=False)


def _unused_suffix(run: Run) -> str:
    texts = [text for number in range(len(run.steps) + 1) for _, text in run.fields(number)]
    everything = "\n".join([*texts, *(tool.name + tool.description for tool in run.tools)]).lower()
    if not any(f"<{tag}" in everything or f"</{tag}" in everything for tag in _TAGS):
        return ""
    return "-" + hashlib.sha256(everything.encode(errors="replace")).hexdigest()[:8]
