"""Expected actions: where a wrong or extra call came from, and where a missing one was dropped."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.cues import Cue
from trajdebug.analysis.effects import hands_over, name_words, resources_of
from trajdebug.analysis.quotes import Quote, cite, quote_action, quote_span, sentences
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.analysis.voices import agent_words, user_turns
from trajdebug.analysis.words import stem, topic_words
from trajdebug.diagnosis.backtrace.differences import Difference, WrongArgument, shown
from trajdebug.diagnosis.backtrace.wording import code, listed, narrowed
from trajdebug.ingest import Call, Step

_DECLINES = Cue(
    r"cannot\b", r"can't\b", r"unable to\b", r"not (?:be )?(?:able|allowed|eligible|possible|permitted)\b",
    r"does not (?:allow|qualify|permit|meet)", r"won't be able", "无法", "不能",
)  # fmt: skip
_SAME_WORD = 3
"""Letters that two words must open with to be taken as one, as "bags" and "baggage" do."""


class Account(NamedTuple):
    """What to say of one difference."""

    kind: str
    commitment: Quote
    sentences: Sequence[str]
    cause: str
    advice: str


def account(context: Context, difference: Difference) -> Account:
    if difference.made and difference.wrong:
        return _wrong_call(context, difference.made, difference.wrong)
    if difference.made:
        return _extra_call(context, difference.made)
    return _missing_call(context, difference.call)


def _wrong_call(context: Context, call: Attempt, wrong: Sequence[WrongArgument]) -> Account:
    main = wrong[0]
    sent, wanted = _only_in(main.sent, main.wanted), _only_in(main.wanted, main.sent)
    tool = code(call.name)
    seen = _first_seen(context, wanted, call.step)
    unseen = bool(wanted) and seen is None and _is_distinctive(wanted)
    story = [
        f"Step {call.step} called {tool} with {listed([str(each) for each in wrong])}.",
        _first_said(context, sent, main.path, call.step),
        f"The right value, {wanted}, had been {seen}." if seen else "",
        f"The right value, {wanted}, never came up before the call." if unseen else "",
    ]
    commitment = narrowed(call.quote(), call.call.arguments, main.key, main.sent)
    return Account("wrong_argument", commitment, story, *_wrong_value(tool, main, wanted, unseen))


def _wrong_value(tool: str, wrong: WrongArgument, wanted: str, unseen: bool) -> tuple[str, str]:
    """The cause and the advice. They may say which way a figure was off, but never its value."""
    argument = code(wrong.argument)
    if wrong.path == wrong.argument and {type(wrong.sent), type(wrong.wanted)} <= {int, float}:
        if wrong.sent > wrong.wanted:
            return f"sets {argument} too high in {tool}", (
                f"Work {argument} out in writing from the user's own record and the rules. Count only what "
                "the user asked for, not all that is allowed, and charge for nothing that is included."
            )
        return f"sets {argument} too low in {tool}", (
            f"Work {argument} out in writing from the user's own record and the rules, and count in all "
            "that the user asked for earlier."
        )
    if unseen:
        advice = f"Look up all the options before choosing {argument}, not only the first that fits."
    elif _is_distinctive(wanted):
        advice = (
            f"List every candidate for {argument} that the tools returned. Test each against the rules and "
            "all that the user has said, then name your choice and its reason before you act."
        )
    else:
        advice = (
            f"Take {argument} from what the user asked for, not from a default or another record, and read "
            "it back to them before you act."
        )
    return f"sends the wrong {argument} to {tool}", advice


def _extra_call(context: Context, call: Attempt) -> Account:
    tool, record = code(call.name), record_of(call.call)
    story = [f"Step {call.step} called {about(call.call)}, a change that should not have been made."]
    refusal = _refusal(context, call.call)
    spoken = [step for step in context.agent_steps if step.step <= call.step and step.text]
    asked = [step for step in context.shared(user_turns) if step.step < call.step and step.text]
    if refusal and refusal.step < call.step and record in context.run.step(refusal.step).text:
        story.append(f"At step {refusal.step} the agent itself had said {cite(refusal, 200)}.")
    elif offer := _best_sentence(spoken[-1:], call.call):
        story.append(f"The agent offers it at step {offer.step}: {cite(offer, 200)}.")
    if asked:
        story.append(f"It acts on the user's words at step {asked[-1].step}: {cite(asked[-1].text, 200)}.")
    advice = (
        f"The user's yes does not make {tool} allowed. First check each condition in the rules, and each "
        "that the user set, against the record itself. If one fails, decline, even when pressed."
    )
    return Account("extra_call", call.quote(), story, f"calls {tool} when it should not", advice)


def _missing_call(context: Context, wanted: Call) -> Account:
    tool, calls, record = code(wanted.name), context.shared(attempts), record_of(wanted)
    story = [f"{about(wanted)} was needed and never carried out."]
    same_tool = [call for call in calls if call.name == wanted.name]
    tries = [call for call in same_tool if call.failed and record in call.call.arguments]
    if tries:
        story.append(f"Step {tries[-1].step} tried it, got {cite(tries[-1].complaint)}, and got no further.")
        advice = f"When {tool} is refused, correct what the error names and call it again."
        return Account("missing_call", tries[-1].quote(), story, f"gives up on {tool} after an error", advice)
    unopened = bool(record) and not any(record in call.call.arguments for call in calls)
    handover = next((call for call in reversed(calls) if hands_over(call.name)), None)
    if refusal := _refusal(context, wanted):
        story.append(f"At step {refusal.step} the agent declines: {cite(refusal, 220)}.")
        story.append(f"It hands over at step {handover.step}." if handover else "")
        commitment, cause = refusal, f"declines a request that needed {tool}"
        advice = (
            "Before declining or handing over, reread the rule and its exceptions against the record. Take "
            "each part of the request by itself, and offer any other way to it that the rules allow."
        )
    elif handover:
        reason = next((leaf for _, leaf in handover.leaves if isinstance(leaf, str)), handover.name)
        story.append(f"At step {handover.step} the agent hands over instead: {cite(reason, 260)}.")
        commitment, cause = handover.quote(), f"hands over instead of calling {tool}"
        advice = (
            f"Hand over only when no tool can do what is asked; first look up the records and try {tool}."
        )
    else:
        since = same_tool[-1].step if same_tool else 0
        spoken = [step for step in reversed(context.agent_steps) if step.text and step.step > since]
        said = None if same_tool else _best_sentence(spoken, wanted)
        commitment = said or quote_action(spoken[-1] if same_tool and spoken else context.agent_steps[-1])
        if same_tool:
            story.append(
                f"The agent does it for {listed([record_of(call.call) for call in same_tool])} only."
            )
        moment = "last speaks of it" if said else "moves on" if same_tool else "stops without raising it"
        story.append(f"The agent {moment} at step {commitment.step}: {cite(commitment, 220)}.")
        cause = f"leaves out a needed call to {tool}"
        advice = (
            "Keep a list of each change that the user asks for, record by record. Make each once it is "
            "agreed, and before closing, check the list against the calls that succeeded."
        )
    if unopened:
        listing = _first_seen(context, record, len(context.run.steps))
        story.append(f"It never looked up {record}" + (f", which was {listing}." if listing else "."))
        cause = f"never looks up the record that needed {tool}"
        advice = (
            "Do not depend on the user for a record's id, or stop at the first records. Look up the user, "
            "open each record listed there, and only then decide what can be done."
        )
    return Account("missing_call", commitment, story, cause, advice)


def record_of(call: Call) -> str:
    return next(iter(resources_of(call)), "")


def about(call: Call) -> str:
    record = record_of(call)
    return f"{code(call.name)} on {shown(record)}" if record else code(call.name)


def _only_in(value: Any, other: Any) -> str:
    """The first scalar of one argument that the other lacks."""
    theirs = {shown(leaf) for _, leaf in argument_leaves(other)}
    return next((shown(leaf) for _, leaf in argument_leaves(value) if shown(leaf) not in theirs), "")


def _is_distinctive(value: str) -> bool:
    """Whether it is an id or a date, which has to be looked up, rather than a word or a figure."""
    return len(value) > 4 and any(map(str.isdigit, value)) and not value.replace(".", "").isdigit()


def _whole(value: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w.,:-]){re.escape(value)}(?![\w-]|[.,:]\d)", re.IGNORECASE)


def _first_seen(context: Context, value: str, before: int) -> str | None:
    if not _is_distinctive(value):
        return None
    for step in context.run.steps[: before - 1]:
        if step.role == "user" and value in step.text:
            return f"given by the user at step {step.step}"
        for call in step.calls:
            if value in (call.result or ""):
                return f"in the result of {code(call.name)} at step {step.step}"
    return "in the task" if value in context.run.task else None


def _openings(words: frozenset[str]) -> set[str]:
    return {word[:_SAME_WORD] for word in words}


def _sentences(steps: Sequence[Step]) -> Iterator[Quote]:
    for step in steps:
        for field, text in (("thought", step.thought), ("text", step.text)):
            yield from (quote_span(step.step, field, text, *bounds) for bounds in sentences(text[:6000]))


def _first_said(context: Context, value: str, path: str, before: int) -> str:
    """Where a wrong value entered the talk. A plain figure or word counts only beside the argument's name."""
    if not value:
        return ""
    pattern, topic = _whole(value), _openings(frozenset(name_words(path)))
    for said in _sentences([step for step in context.run.steps[:before] if step.role != "environment"]):
        words = said.text.lstrip("0123456789. ") if said.text[:4].count(". ") else said.text
        if pattern.search(words) and (len(value) > 2 or topic & _openings(topic_words(words))):
            who = "the user" if context.run.step(said.step).role == "user" else "the agent"
            return f"That value first comes up at step {said.step}, where {who} says {cite(said, 200)}."
    return ""


def _concerns(text: str, call: Call) -> int:
    """How many of the words in a tool's name, and of the call's records, a passage mentions."""
    shared = _openings(frozenset(map(stem, name_words(call.name)))) & _openings(topic_words(text))
    return len(shared) + 2 * any(record in text for record in resources_of(call)[:1])


def _best_sentence(steps: Sequence[Step], call: Call) -> Quote | None:
    """The sentence most about a call; of equals, that of the first step given."""
    prose = (said for said in _sentences(steps) if len(said.text.split()) > 5 and said.text[-1] != ":")
    best = max(prose, key=lambda said: min(_concerns(said.text, call), 2), default=None)
    return best if best and _concerns(best.text, call) else None


def _refusal(context: Context, call: Call) -> Quote | None:
    """Where the agent says that such a call cannot be made, if possible of this very record."""
    record = record_of(call)
    declined = [
        hit
        for hit in context.shared(agent_words).find(_DECLINES)
        if hit.passage.field == "text"
        and _concerns(hit.quote.text, call)
        and not hit.sentence.startswith("if ")
    ]
    best = max(
        declined,
        key=lambda hit: (bool(record) and record in hit.passage.text, _concerns(hit.quote.text, call)),
        default=None,
    )
    return best.quote if best else None


def is_free_form(call: Call) -> bool:
    """Whether it carries prose or code, which no two runs would write alike."""
    leaves = argument_leaves(parse_json(call.arguments) or call.arguments)
    return any(isinstance(leaf, str) and (len(leaf) > 120 or "\n" in leaf) for _, leaf in leaves)
