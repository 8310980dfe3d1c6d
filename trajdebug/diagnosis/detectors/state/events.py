"""What happened around the state: each sentence that the agent was shown, and each action that it took."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from trajdebug.analysis.quotes import Quote, quote_call, quote_span
from trajdebug.analysis.state.terms import SLOT, Scan, Vocabulary
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.ingest import Call, Run, Step

_BREAK = re.compile(r"\n|(?<=[.!?;]) ++| \| |(?<=[。！？；])")
_LONGEST_PATTERN = 30
_MOST_TERMS = 12


@dataclass(slots=True, eq=False)
class Event:
    step: int
    due: int | None
    """The last step that can write it into the state in time; None if the run ended first."""
    field: str
    source: str
    start: int
    end: int
    scan: Scan
    call: Call | None = None
    """The call, where the event is an action."""
    failed: bool = False
    """Whether it is an action that failed, or the error that says so."""

    @property
    def terms(self) -> tuple[str, ...]:
        return self.scan.terms

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def is_statement(self) -> bool:
        """Whether it is short enough for its terms to be about each other. A listing is not."""
        return 0 < len(self.terms) <= _MOST_TERMS

    @property
    def is_sound(self) -> bool:
        """Whether it is a statement that the state can go by."""
        return self.is_statement and not self.failed

    @property
    def tool(self) -> str:
        return self.call.name if self.call else ""

    def names(self, terms: Iterable[str]) -> bool:
        return all(term in self.terms for term in terms)

    def spelling(self, term: str) -> str:
        start, end = self.scan.spans[self.terms.index(term)]
        return self.text[start:end]

    def quote(self, run: Run) -> Quote:
        if self.call:
            return quote_call(run.step(self.step), int(self.field.split(".")[1]))
        return quote_span(self.step, self.field, self.source, self.start, self.end)


def read_events(run: Run, vocabulary: Vocabulary) -> list[Event]:
    events = _read(run, vocabulary)
    if names := set(_unknown_names(events)):
        vocabulary.add_names(names)
        events = _read(run, vocabulary)
    return events


def _read(run: Run, vocabulary: Vocabulary) -> list[Event]:
    events: list[Event] = []
    for step, next_turn in zip(run.steps, _next_turns(run), strict=True):
        due = step.step if step.role == "agent" else next_turn
        events += _sentences(step, due, "observation", step.observation, vocabulary)
        if step.role != "agent":
            events += _sentences(step, due, "text", step.text, vocabulary)
        for index, call in enumerate(step.calls):
            events.append(_action(step, next_turn, index, vocabulary))
            result = list(_sentences(step, next_turn, f"calls.{index}.result", call.result or "", vocabulary))
            for event in result:
                # An observation that follows the error on a line of its own is no part of it.
                event.failed = call.error and "\n" not in event.source[result[0].start : event.start][:2000]
            events += result
    return events


def _next_turns(run: Run) -> list[int | None]:
    """For each step, the next in which the agent decides. A graph's node that only writes state is none."""
    turns: list[int | None] = []
    upcoming = None
    for step in reversed(run.steps):
        turns.append(upcoming)
        if step.role == "agent" and (
            step.calls or step.thought or step.text or step.observation or not upcoming
        ):
            upcoming = step.step
    return turns[::-1]


def _sentences(step: Step, due: int | None, field: str, text: str, vocabulary: Vocabulary) -> Iterator[Event]:
    start = 0
    for end, following in (*(match.span() for match in _BREAK.finditer(text)), (len(text), 0)):
        if text[start:end].strip():
            yield Event(step.step, due, field, text, start, end, vocabulary.scan(text[start:end]))
        start = following


def _action(step: Step, due: int | None, index: int, vocabulary: Vocabulary) -> Event:
    call = step.calls[index]
    parsed = parse_json(call.arguments)
    words = call.arguments if parsed is None else " ; ".join(str(leaf) for _, leaf in argument_leaves(parsed))
    scan = vocabulary.scan(words)
    scan = scan._replace(pattern=(f"{call.name}()", *scan.pattern))
    return Event(step.step, due, f"calls.{index}.arguments", words, 0, len(words), scan, call, call.error)


def _unknown_names(events: list[Event]) -> Iterator[tuple[str, str]]:
    """A name that never reached the state is not in the vocabulary, but its place in a pattern shows it.

    Yields each with a known term that has that place in another sentence.
    """
    counts = Counter(event.scan.pattern for event in events)
    examples = {event.scan.pattern: event.terms for event in events if event.terms and not event.call}
    known = {
        pattern: terms
        for pattern, terms in examples.items()
        if counts[pattern] > 1 and len(terms) + 1 < len(pattern) <= _LONGEST_PATTERN
    }
    lengths = set(map(len, known))
    for pattern in (pattern for pattern, count in counts.items() if count == 1):
        for width in (width for width in (1, 2, 3) if len(pattern) - width + 1 in lengths):
            for at in range(len(pattern) - width + 1):
                words, terms = (
                    pattern[at : at + width],
                    known.get((*pattern[:at], SLOT, *pattern[at + width :])),
                )
                if terms and SLOT not in words:
                    yield " ".join(words), terms[pattern[:at].count(SLOT)]
