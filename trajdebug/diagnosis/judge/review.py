"""The first pass of the ``default`` profile: find errors, and reason about them, a window at a time."""

from dataclasses import dataclass
from functools import partial

from trajdebug.analysis.quotes import quote_value
from trajdebug.diagnosis.judge import stand_ins
from trajdebug.diagnosis.judge.case import Case, quoted_line
from trajdebug.diagnosis.judge.ledger import ledgers_before
from trajdebug.diagnosis.judge.replies import Review, TracedConflict, WindowReview
from trajdebug.diagnosis.judge.transcript import Window, within
from trajdebug.text import estimate_tokens

_MOST_HINTS = 12


@dataclass(frozen=True, kw_only=True)
class Trace:
    """One reading of the run, or of one window of it."""

    title: str
    reasoning: list[str]
    errors: list[TracedConflict]
    suspects: list[int]
    """Most likely first. A window has none: it cannot weigh its steps against the others."""
    risk: float = 1.0


def review(case: Case, passes: int) -> list[Trace]:
    log = case.transcript.whole()
    if estimate_tokens(log) <= case.room_left("review", hints="", reading=0) - _aside_budget(case):
        return _review_whole(case, log, passes)
    return _review_windows(case, passes)


def _review_whole(case: Case, log: str, passes: int) -> list[Trace]:
    hints = _hints(case, range(1, len(case.run.steps) + 1))
    stand_in = partial(stand_ins.review, case.run)
    questions = [
        case.question(
            f"review-{reading + 1}", Review, stand_in=stand_in, log=log, hints=hints, reading=reading
        )
        for reading in range(passes)
    ]
    titles = [f"reading {reading + 1}" for reading in range(passes)]
    return [
        Trace(
            title=title,
            reasoning=[reply.needed, reply.ending, reply.reasoning],
            errors=reply.errors,
            suspects=case.real_steps(reply.suspects)[:3],
        )
        for title, reply in zip(titles, case.ask(questions, titles), strict=True)
        if reply
    ]


def _review_windows(case: Case, passes: int) -> list[Trace]:
    budget, last = _aside_budget(case), len(case.run.steps)
    ending = case.transcript.digest(budget, steps=range(max(1, last - 1), last + 1)).text
    blank = dict.fromkeys(("span", "ledger", "passages", "hints"), " ")
    windows = case.transcript.windows(
        case.room_left("window", ending=ending, reading=0, **blank) - 3 * budget
    )
    ledgers = ledgers_before(case, windows, budget)
    questions = [
        case.question(
            f"window-{number}-{reading + 1}",
            WindowReview,
            stand_in=partial(stand_ins.window_review, case.run, window.steps),
            span=str(window),
            ledger=ledger,
            passages=_passages(case, window),
            hints=_hints(case, window.steps),
            ending=ending if window.last < last else "",
            reading=reading,
            log=window.text,
        )
        for number, (window, ledger) in enumerate(zip(windows, ledgers, strict=True), 1)
        for reading in range(passes)
    ]
    read = [window for window in windows for _ in range(passes)]
    return [
        Trace(
            title=str(window), reasoning=[reply.reasoning], errors=reply.errors, suspects=[], risk=reply.risk
        )
        for window, reply in zip(read, case.ask(questions, read), strict=True)
        if reply
    ]


def _aside_budget(case: Case) -> int:
    """Tokens for each of the hints, the ledger, the fetched passages and the ending."""
    return min(case.room // 16, 2000)


def _hints(case: Case, steps: range) -> str:
    """The detectors' strongest findings on these steps. Their ranking is withheld, so as not to anchor."""
    findings = [finding for finding in case.rule_findings if finding.trigger.step in steps]
    findings.sort(key=lambda finding: (bool(finding.resolution), -finding.trigger.strength))
    lines = [
        f"- step {finding.trigger.step}: {quoted_line(finding.trigger.explanation)}"
        + (f" (seems put right at step {finding.resolution.step})" if finding.resolution else "")
        for finding in findings[:_MOST_HINTS]
    ]
    return within(_aside_budget(case), dict.fromkeys(lines)) or "(none)"


def _passages(case: Case, window: Window) -> str:
    """The sentences, before the window, that gave the values which its steps use; the rarest first."""
    graph = case.context.graph
    sources = {
        edge.via: edge.source
        for step in window.steps
        for edge in graph.dependencies(step)
        if edge.kind != "delegation" and 0 < edge.source < window.first
    }
    values = sorted(sources, key=lambda value: (len(graph.users.get(value, ())), value))
    quotes = (quote_value(case.run, sources[value], value) for value in values)
    lines = dict.fromkeys(f"- step {quote.step}: {quoted_line(quote.text, 300)}" for quote in quotes if quote)
    return within(_aside_budget(case), lines)
