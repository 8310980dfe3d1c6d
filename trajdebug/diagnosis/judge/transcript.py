"""Writes a run out for a prompt: whole, or folded to fit a budget."""

import hashlib
import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from trajdebug.ingest import Detail, Run, labelled_fields, step_view
from trajdebug.text import estimate_tokens, mask, one_line

_TAGS = ("log", "step", "task", "instructions", "tools", "notes", "failure")
# Tokens of a mark such as "[… 12,345 characters …]".
_MARK_TOKENS = 9
# What an agent did and said keeps more of its length than what it thought or was shown.
_SHARES = {"Call": 4, "State patch": 4, "Says": 2, "Failed": 2, "Error": 2}
_FOCUS_SHARE = 3
_LEAST_SHARE = 20
_MOST_SHARES_IN_A_STEP = 12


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

    def parts(self, number: int, budget: int) -> list[str]:
        if estimate_tokens(self.step(number)) <= budget:
            return [self.step(number)]
        pieces = list(_split(self._body(number, "high"), budget - self._tag_tokens(number)))
        return [
            self._wrap(number, piece, f' part="{index} of {len(pieces)}"')
            for index, piece in enumerate(pieces, 1)
        ]

    def digest(self, budget: int, focus: Sequence[int] = (), steps: Sequence[int] | None = None) -> Digest:
        """As much of the steps as fits. The bulkiest fields are folded first, and those in ``focus`` least.

        Where even that is too long, the steps furthest from the focus and the run's two ends are left out.
        """
        steps = range(1, len(self.run.steps) + 1) if steps is None else steps
        whole = self._lay_out({number: self.step(number) for number in steps})
        if estimate_tokens(whole.text) <= budget:
            return whole
        anchors = [number for number in (*focus, steps[-1], steps[0]) if number in steps]
        nearest = sorted(steps, key=lambda n: min((abs(n - a), rank) for rank, a in enumerate(anchors)))

        def fold(count: int, share: int) -> Digest:
            shares = {number: share * (_FOCUS_SHARE if number in focus else 1) for number in nearest[:count]}
            return self._lay_out({number: self._folded(number, share) for number, share in shares.items()})

        def size(count: int, share: int) -> int:
            return estimate_tokens(fold(count, share).text)

        count = bisect_right(range(1, len(steps) + 1), budget, key=lambda count: size(count, _LEAST_SHARE))
        more = bisect_right(range(_LEAST_SHARE + 1, budget), budget, key=lambda share: size(count, share))
        return fold(count, _LEAST_SHARE + more)

    def _folded(self, number: int, share: int) -> str:
        fields = labelled_fields(self.run.step(number))
        body = "\n".join(f"{label}: {shorten(text, share * _SHARES.get(label, 1))}" for label, text in fields)
        return self._wrap(number, shorten(body or "(empty)", share * _MOST_SHARES_IN_A_STEP), "")

    def _lay_out(self, shown: Mapping[int, str]) -> Digest:
        lines, previous, last = [], 0, len(self.run.steps)
        for number in [*sorted(shown), last + 1]:
            lines += [gap(previous + 1, number - 1)] if number > previous + 1 else []
            lines += [shown[number]] if number <= last else []
            previous = number
        shortened = sum(text != self.step(number) for number, text in shown.items())
        return Digest("\n".join(lines), shortened, last - len(shown))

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
    budget = max(0, budget - _MARK_TOKENS)
    head, tail = _head(text, budget * 2 // 3), _head(text[: -budget * 2 - 1 : -1], budget // 3)[::-1]
    return f"{head}[… {len(text) - len(head) - len(tail):,} characters …]{tail}"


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


def quoted_line(text: str, limit: int = 200) -> str:
    """Words of the log or of a reply as one quoted line, which cannot pass for part of the prompt."""
    return json.dumps(one_line(text, limit), ensure_ascii=False).replace("</", "<\\/")


def _attribute(name: str) -> str:
    return json.dumps(one_line(mask(name), 80).replace("<", "‹").replace(">", "›"), ensure_ascii=False)


def _unused_suffix(run: Run) -> str:
    texts = [text for number in range(len(run.steps) + 1) for _, text in run.fields(number)]
    everything = "\n".join([*texts, *(tool.name + tool.description for tool in run.tools)]).lower()
    if not any(f"<{tag}" in everything or f"</{tag}" in everything for tag in _TAGS):
        return ""
    return "-" + hashlib.sha256(everything.encode(errors="replace")).hexdigest()[:8]
