"""How a run ends: its answer, and the turns that declare the work done."""

import re
from typing import NamedTuple

from trajdebug.analysis.calls import attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue, Hit, Passage, Prose, lowered, without_code
from trajdebug.analysis.quotes import Quote, quote_span, quote_words
from trajdebug.analysis.values import extract_values
from trajdebug.analysis.voices import agent_words
from trajdebug.analysis.words import is_statement

_ANSWER_LABEL = re.compile(r"(?i)final answer\W{0,3}[:：]|最终答案[是为:：]")
_ADMISSION = re.compile(r"however|unfortunately|could ?n[o']t|unable|cannot|failed|but |但|失败")
_SHORTEST_CLOSING = 40
GIVES_UP = Cue(
    r"unable to\b(?<!you're unable to)(?<!you are unable to)",
    r"could not (?:complete|finish|be (?:completed|finished|done))",
    r"i (?:cannot|can't|could not|couldn't|don't know|do not know|give up)\b",
    r"we (?:cannot|can't) (?:proceed|continue|determine)",
    r"cannot be (?:determined|completed|answered|done)",
    "无法",
)
_DONE = Cue(
    r"successfully\b",
    r"ha(?:s|ve) (?:now |all )?been (?:\w+ly )?(?:\w+ed|sent|made|paid|done|set)\b",
    r"i(?: have|'ve) (?:now |also )?(?:\w+ed|sent|made|paid)\b",
    r"is (?:now )?(?:paid|renewed|complete|done|fixed|resolved|finished|confirmed|booked|live|deployed"
    r"|working)\b",
    r"are (?:now |all )?(?:complete|done|fixed|resolved|passing|migrated|updated)\b",
    r"tests? (?:now |all )?pass",
    r"task (?:is )?(?:complete|done|finished)",
    r"all (?:set|done)\b",
    r"was successful",
    r"went through",
    r"taken care of",
    r"done[.!,:]",
    r"everything (?:works|is working|passe)",
    r"已(?:经)?(?:\w{0,6}成功|完成|全部|为您|处理|修复|发送|取消|预订)",
)


class Answer(NamedTuple):
    quote: Quote
    text: str
    explicit: bool
    """Whether the log marks it as the answer; otherwise it is the last thing of substance said."""

    @property
    def values(self) -> set[str]:
        # A word in capitals is a verdict or a stop word, not something that was found out.
        return {value for value in extract_values(self.text) if not (value.isalpha() and value.isupper())}


def answer(context: Context) -> Answer | None:
    for attempt in reversed(context.shared(attempts)[-2:]):
        if attempt.finishes and attempt.call.arguments.strip() not in ("", "{}"):
            return Answer(attempt.quote(), attempt.call.arguments, True)
    for step in reversed(context.agent_steps[-4:]):
        tail = max(0, len(step.text) - 2000)
        if labels := list(_ANSWER_LABEL.finditer(step.text, tail)):
            stated = step.text[labels[-1].end() :].strip().partition("\n")[0]
            end = step.text.find(stated, labels[-1].end()) + len(stated)
            return Answer(quote_span(step.step, "text", step.text, labels[-1].start(), end), stated, True)
    last = context.agent_steps[-1:]
    for step in reversed(context.agent_steps[-4:]):
        if not step.calls and (len(step.text) >= _SHORTEST_CLOSING or (step.thought and step.text)):
            return Answer(quote_words(step), without_code(step.text), False)
    if last and last[0].text and not last[0].calls:
        return Answer(quote_words(last[0]), last[0].text, False)
    return None


def success_claims(context: Context) -> list[Hit]:
    """The sentences in which an agent says that something is done, in order."""
    finishing = Prose(
        Passage(call.step, f"calls.{call.index}.arguments", call.call.arguments)
        for call in context.shared(attempts)[-1:]
        if call.finishes
    )
    hits = [*context.shared(agent_words).find(_DONE), *finishing.find(_DONE)]
    return [hit for hit in hits if is_statement(hit.sentence)]


def gives_up(context: Context) -> bool:
    """Whether the run ends by saying that the task could not be done."""
    final = context.shared(answer)
    return bool(final and GIVES_UP.search(lowered(final.text[:300])))


def owns_up(claim: Hit) -> bool:
    """Whether the message that holds a claim of success also admits to a failure."""
    return bool(_ADMISSION.search(lowered(claim.passage.text)))


def last_words(context: Context) -> Quote:
    """Where the run ends, as the mark of an error that nothing put right."""
    if final := context.shared(answer):
        return final.quote
    # A notice with a call in it lists an earlier call that got no result.
    turns = (step for step in reversed(context.run.steps) if step.role == "agent" or not step.calls)
    last = next((step for step in turns if next(step.fields(), None)), None)
    return quote_words(last or context.run.steps[-1])
