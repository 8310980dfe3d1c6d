"""What a run's context cost: its prompts, how they grew, and what filled them."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean, linear_regression
from typing import Literal

from trajdebug.analysis.state.facts import value_text
from trajdebug.analysis.state.replay import carries_state, committed_edits, state_after
from trajdebug.ingest import Record, Run, Step, apply_edit, value_at
from trajdebug.text import estimate_tokens, one_line

Growth = Literal["linear", "quadratic", "unknown"]

WINDOW_MESSAGES = 20
ASSUMED_STATE_TOKENS = 500
_FEWEST_PROMPTS = 4
_COSTLIEST = 5
# Our estimate of a text can be well above a tokenizer's count, and must not pass for a trimmed history.
_SLACK = 1.5


class Prompt(Record):
    """One call to the model."""

    step: int
    tokens: int
    estimated: bool
    """True where the log has no count for this call."""
    reread: int
    """Tokens of history that the call before had already read."""
    with_state: int
    """Projection: instructions, a bounded state and the latest observation."""
    with_window: int
    """Projection: instructions and the last 20 messages."""


class CostlyObservation(Record):
    """An observation, and what it cost to carry it through later prompts."""

    step: int
    source: str
    excerpt: str
    tokens: int
    """Estimated, like ``total``."""
    prompts: int
    """How many prompts held it."""
    total: int


class ContextCost(Record):
    """The prompt tokens of a run, how they grew, and what other ways of keeping context would cost."""

    prompts: list[Prompt]
    total: int
    growth: Growth
    """How the total grows with the number of calls. Unknown for fewer than four."""
    slope: float
    """Tokens that each prompt has more than the one before, by least squares."""
    reread_share: float
    costliest: list[CostlyObservation]
    total_with_state: int
    total_with_window: int

    @property
    def estimated(self) -> int:
        return sum(prompt.estimated for prompt in self.prompts)


@dataclass(slots=True)
class _Message:
    step: int
    source: str
    """Empty for the model's own reply."""
    text: str
    tokens: int


@dataclass(slots=True)
class _Turn:
    step: Step
    seen: int
    """How many of its thread's messages came before it."""
    fresh: int
    """Tokens observed since the turn before."""
    state: int


@dataclass
class _Thread:
    """One context: the main agent's, or a sub-agent's."""

    messages: list[_Message] = field(default_factory=list)
    turns: list[_Turn] = field(default_factory=list)
    fresh: int = 0

    def add(self, step: Step, source: str, text: str) -> None:
        if text:
            self.messages.append(_Message(step.step, source, text, tokens := estimate_tokens(text)))
            self.fresh += tokens if source else 0

    def history(self) -> list[int]:
        """At each position, the tokens of all the messages before it."""
        return [0, *accumulate(message.tokens for message in self.messages)]


def context_cost(run: Run) -> ContextCost:
    """Prompt tokens as logged, else estimated from the text, and what follows from them."""
    threads = [thread for thread in _threads(run) if thread.turns]
    # LangGraph keeps its messages beside its state; only a SKILL.state loop prompts from the state alone.
    bounded = carries_state(run) and run.format in ("skill-state", "recording")
    opening = estimate_tokens(
        run.instructions + run.task + "".join(tool.model_dump_json() for tool in run.tools)
    )
    prompts: list[Prompt] = []
    costly: list[CostlyObservation] = []
    slope, growth = _growth([], 0)
    # The longest thread comes last, and its growth stands for the run.
    for thread in sorted(threads, key=lambda thread: len(thread.turns)):
        sizes = _sizes(thread, opening, bounded)
        slope, growth = _growth(sizes, sum(message.tokens for message in thread.messages) / len(sizes))
        forgets = bounded and growth != "quadratic"
        prompts += _prompts(thread, sizes, forgets)
        costly += _observations(thread, sizes, forgets)
    total = sum(prompt.tokens for prompt in prompts)
    return ContextCost(
        prompts=sorted(prompts, key=lambda prompt: prompt.step),
        total=total,
        growth=growth,
        slope=round(slope, 1),
        reread_share=round(sum(prompt.reread for prompt in prompts) / total, 3) if total else 0,
        costliest=sorted(costly, key=lambda observation: -observation.total)[:_COSTLIEST],
        total_with_state=sum(prompt.with_state for prompt in prompts),
        total_with_window=sum(prompt.with_window for prompt in prompts),
    )


def _threads(run: Run) -> list[_Thread]:
    threads: defaultdict[int | None, _Thread] = defaultdict(_Thread)
    state = state_after(run, 0)
    size = estimate_tokens(value_text(state)) if carries_state(run) else ASSUMED_STATE_TOKENS
    for step in run.steps:
        thread = threads[step.parent]
        thread.add(step, "observation", step.observation)
        if step.role != "agent":
            thread.add(step, step.actor, step.text)
        elif step.usage or step.thought or step.text or step.calls or step.observation:
            thread.turns.append(_Turn(step, len(thread.messages), thread.fresh, max(size, 0)))
            thread.fresh = 0
            calls = "".join(call.name + call.arguments for call in step.calls)
            thread.add(step, "", step.thought + step.text + calls)
        for call in step.calls:
            thread.add(step, f"result of {call.name}", call.result or "")
        for edit in committed_edits(step):
            replaced = None if edit.extend else value_at(state, edit.path)
            size += _entry_tokens(edit.path[-1], edit.value) - _entry_tokens(edit.path[-1], replaced)
            apply_edit(state, edit)
    return list(threads.values())


def _entry_tokens(key: str, value: object) -> int:
    return 0 if value is None else estimate_tokens(f'"{key}": {value_text(value)}, ')


def _logged(step: Step) -> int | None:
    """A count of zero is a replay's or a mock's placeholder."""
    return (step.usage.prompt or None) if step.usage else None


def _sizes(thread: _Thread, opening: int, bounded: bool) -> list[int]:
    """Each prompt's tokens. A gap in the log's counts is bridged from the count before it."""
    history = thread.history()
    sizes, correction = [], 0
    for turn in thread.turns:
        estimate = opening + (turn.state + turn.fresh if bounded else history[turn.seen])
        if logged := _logged(turn.step):
            correction = logged - estimate
        sizes.append(max(estimate + correction, 1))
    return sizes


def _growth(sizes: list[int], added: float) -> tuple[float, Growth]:
    """Quadratic when prompts keep a fair part of what each turn adds, or growth is much of the total."""
    if len(sizes) < _FEWEST_PROMPTS:
        return 0, "unknown"
    slope = linear_regression(range(len(sizes)), sizes).slope
    keeps_history = slope > 0.3 * added > 0 and sizes[-1] > 1.1 * sizes[0]
    growth_dominates = slope * (len(sizes) - 1) / 2 > 0.3 * fmean(sizes)
    return slope, "quadratic" if keeps_history or growth_dominates else "linear"


def _prompts(thread: _Thread, sizes: list[int], forgets: bool) -> list[Prompt]:
    history = thread.history()
    first = thread.turns[0]
    base = max(sizes[0] - history[first.seen] - (first.state if forgets else 0), 0)
    # Projections are scaled so that the whole history comes to what the log counted for it.
    scale = 1.0 if forgets else _scale(sizes, [history[turn.seen] for turn in thread.turns])
    prompts = []
    for turn, size, previous in zip(thread.turns, sizes, [0, *sizes], strict=False):
        recent = history[turn.seen] - history[max(turn.seen - WINDOW_MESSAGES, 0)]
        window = round(base + scale * recent) if forgets or turn.seen > WINDOW_MESSAGES else size
        prompts.append(
            Prompt(
                step=turn.step.step,
                tokens=size,
                estimated=_logged(turn.step) is None,
                reread=0 if forgets else max(min(size, previous) - sizes[0], 0),
                with_state=size if forgets else min(size, round(base + turn.state + scale * turn.fresh)),
                with_window=window if forgets else min(size, window),
            )
        )
    return prompts


def _scale(sizes: list[int], histories: list[int]) -> float:
    counted, estimated = sum(sizes) - sizes[0] * len(sizes), sum(histories) - histories[0] * len(sizes)
    return min(max(counted / estimated, 0.5), 2) if estimated else 1


def _observations(thread: _Thread, sizes: list[int], forgets: bool) -> list[CostlyObservation]:
    """An observation costs its size in each prompt that holds it: until the prompts get too small to."""
    messages = thread.messages
    history = thread.history()
    # Differences of how many prompts hold each message.
    rises = [0] * (len(messages) + 1)
    oldest = previous = 0
    for turn, size in zip(thread.turns, sizes, strict=True):
        while oldest < previous and (forgets or history[turn.seen] - history[oldest] > _SLACK * size):
            oldest += 1
        rises[oldest] += 1
        rises[turn.seen] -= 1
        previous = turn.seen
    held = [
        (message, times)
        for message, times in zip(messages, accumulate(rises), strict=False)
        if message.source and times
    ]
    held.sort(key=lambda pair: -pair[0].tokens * pair[1])
    return [
        CostlyObservation(
            step=message.step,
            source=message.source,
            excerpt=one_line(message.text, 100),
            tokens=message.tokens,
            prompts=times,
            total=message.tokens * times,
        )
        for message, times in held[:_COSTLIEST]
    ]
