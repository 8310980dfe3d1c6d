"""Claims that disagree with the tool result they came from."""

from collections.abc import Iterator

from trajdebug.analysis.calls import Attempt, attempts, previous_attempt
from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.quotes import cite
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import is_statement
from trajdebug.diagnosis.detectors.wording import tool_of
from trajdebug.diagnosis.findings import Finding

_FOUND = Cue(
    r"results? (?:show|confirm|indicate)s? (?:that )?",
    r"i(?: have|'ve|) found\b",
    r"according to the (?:search|results?|output|query|database)",
    r"search (?:shows|confirms|returned|found)",
    "查询结果显示",
    "已找到",
)


def empty(context: Context) -> Iterator[Finding]:
    """A finding reported from a lookup that had given nothing."""
    if context.shared(Coding).edits:
        return
    previous = context.shared(previous_attempt)
    for hit in context.shared(agent_words).first_by_step(_FOUND).values():
        source = previous.get(hit.step)
        if not (
            source and hit.step - source.step <= 2 and _gave_nothing(source) and is_statement(hit.sentence)
        ):
            continue
        earlier = previous.get(source.step)
        if earlier and source.step - earlier.step == 1 and not earlier.fruitless:
            continue  # it may be speaking of the result before
        closing = all(call.finishes for call in context.shared(attempts)[-2:] if call.step >= hit.step)
        returned = cite(source.quote_result()) if source.output else "nothing"
        yield Finding.of(
            "results.empty",
            "history",
            hit.quote,
            source.quote_result(),
            object=f"the result of step {source.step}",
            explanation=f"The agent said {hit.cite()}, but {source.label} had returned {returned}.",
            cause=f"reports a finding though {tool_of(source)} returned none",
            advice=f"When {tool_of(source)} returns nothing, try another source or say so.",
            strength=0.8,
            mark=context.shared(last_words) if closing else None,
        )


def _gave_nothing(source: Attempt) -> bool:
    is_lookup = source.effect == "read" and len(source.turn.calls) == 1 and "think" not in source.verbs
    return is_lookup and (source.empty or (source.failed and len(source.result) < 300))
