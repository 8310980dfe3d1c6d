"""What a state detector hands over, and how it quotes a patch."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from trajdebug.analysis.quotes import Quote, quote_action, quote_around, quote_span, quote_words
from trajdebug.analysis.state.facts import Change, Fact, path_text
from trajdebug.analysis.state.replay import Path
from trajdebug.diagnosis.detectors.state.events import Event
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.records import TriggerKind
from trajdebug.ingest import Run
from trajdebug.text import one_line

CERTAIN = 0.95
"""It breaks a schema, or a habit that the agent keeps all through the run."""
LIKELY = 0.88
"""It conflicts with the log, but the run is too short to show a habit."""
POSSIBLE = 0.7
FAINT = 0.5
"""It concerns a field that nothing is seen to read."""

_DECODER = json.JSONDecoder()

Moment = Change | Event | Quote
"""A place in the run. It is quoted only if its suspicion is reported."""


@dataclass(kw_only=True)
class Suspicion:
    detector: str
    kind: TriggerKind = "history"
    object: str
    commitment: Moment
    reference: Moment
    explanation: str
    advice: str
    strength: float
    stakes: frozenset[str]
    """The things that it makes the state wrong about. A later failure that names one is its mark."""
    repair: Moment | None = None
    """Where the right thing was written or done."""
    end: Moment | None = None
    """Where the wrong value merely went away. That is a repair unless a failure goes on to name it."""
    use: Moment | None = None
    """Where the wrong value was acted on, or the lost one was asked for."""
    needs_proof: bool = False
    """Whether it may well be innocent, and so is reported only if a failure bears it out."""
    aimless: bool = False
    """Whether it is too slight to explain a failure, unless the failure names it or it is used."""

    @property
    def step(self) -> int:
        return self.commitment.step


def said(text: object) -> str:
    """Log text inside an explanation."""
    return f"“{one_line(str(text), 110)}”"


def key_of(fact: Fact) -> str:
    return said(path_text(fact.path))


def name_of(fact: Fact) -> str:
    return f"{fact.value} in {path_text(fact.path)}"


def describe(fact: Fact) -> str:
    return f"{said(fact.value)} {'in' if fact.listed else 'at'} {key_of(fact)}"


def describe_event(event: Event) -> str:
    if event.call:
        return said(f"{event.tool} {event.text.replace(' ; ', ' ')}")
    return said(event.text.strip().rstrip(".;。；"))


def quote_patch(run: Run, step: int, path: Path = ()) -> Quote:
    """Quote the part of a step's patch that writes a path: all of it where no part does."""
    turn = run.step(step)
    text = turn.state.text if turn.state else ""
    if not text.strip():
        return quote_action(turn)
    start, end, at = 0, None, 0
    for key in path:
        label = json.dumps(key, ensure_ascii=False) + ": "
        if (found := text.find(label, at)) < 0:
            break
        start, at = found, found + len(label)
    if at:
        try:
            end = _DECODER.raw_decode(text, at)[1]
        except ValueError:
            start = 0
    return quote_span(step, "state.text", text, start, end)


def quote(run: Run, moment: Moment) -> Quote:
    if isinstance(moment, Change):
        return quote_patch(run, moment.step, moment.fact.path)
    return moment.quote(run) if isinstance(moment, Event) else moment


def quote_turn(run: Run, step: int) -> Quote:
    """Quote a step's patch, or where that is empty, what the step did."""
    turn = run.step(step)
    if turn.state and turn.state.text.strip() not in ("", "{}", "[]"):
        return quote_patch(run, step)
    return quote_action(turn) if turn.calls else quote_words(turn)


def origin(ledger: Ledger, fact: Fact, before: int) -> Moment:
    """Where a fact was written. The initial state is not text, so there a mention of it stands in."""
    writer = ledger.writer(fact, before)
    if writer and writer.step:
        return writer
    return mention(ledger, reversed(ledger.words.terms(fact)), fact.path[-1], before)


def mention(ledger: Ledger, terms: Iterable[str], key: str, step: int) -> Moment:
    for field, text in ledger.run.opening():
        if (start := text.find(key)) >= 0:
            return quote_around(0, field, text, start, start + len(key))
    events = (event for term in filter(ledger.words.is_thing, terms) for event in ledger.mentions(term))
    return next(events, None) or quote_action(ledger.run.step(step))
