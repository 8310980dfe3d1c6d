"""Expected actions: where a wrong or extra call came from, and where a missing one was dropped."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from trajdebug.analysis.calls import Attempt, attempts
from trajdebug.analysis.context import Context
from trajdebug.analysis.effects import hands_over
from trajdebug.analysis.quotes import Quote, cite, code_span, quote_action
from trajdebug.analysis.values import argument_leaves, parse_json
from trajdebug.analysis.voices import user_turns
from trajdebug.diagnosis.backtrace.differences import Difference, WrongArgument, shown
from trajdebug.diagnosis.backtrace.talk import (
    first_said,
    first_seen,
    is_distinctive,
    last_mention,
    last_request_for_record,
    record_of,
    refusal_of,
)
from trajdebug.diagnosis.backtrace.wording import listed, narrowed
from trajdebug.ingest import Call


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
    tool = code_span(call.name)
    seen = first_seen(context, wanted, call.step)
    unseen = bool(wanted) and seen is None and is_distinctive(wanted)
    story = [
        f"Step {call.step} called {tool} with {listed([str(each) for each in wrong])}.",
        first_said(context, sent, main.path, call.step),
        f"The right value, {wanted}, had been {seen}." if seen else "",
        f"The right value, {wanted}, never came up before the call." if unseen else "",
    ]
    commitment = narrowed(call.quote(), call.call.arguments, main.key, main.sent)
    return Account("wrong_argument", commitment, story, *_wrong_value(tool, main, wanted, unseen))


def _wrong_value(tool: str, wrong: WrongArgument, wanted: str, unseen: bool) -> tuple[str, str]:
    """The cause and the advice. They may say which way a figure was off, but never its value."""
    argument = code_span(wrong.argument)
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
    elif is_distinctive(wanted):
        advice = (
            f"List every candidate for {argument} that the tools returned. Test each against the rules and "
            "all that the user has said before you offer or choose one, and give your reason."
        )
    else:
        advice = (
            f"Check {argument} against all that the user has said and against the records, and raise any "
            "conflict with them before you act."
        )
    return f"sends the wrong {argument} to {tool}", advice


def _extra_call(context: Context, call: Attempt) -> Account:
    tool, record = code_span(call.name), record_of(call.call)
    story = [f"Step {call.step} called {about(call.call)}, a change that should not have been made."]
    refusal = refusal_of(context, call.call)
    spoken = [step for step in context.agent_steps if step.step <= call.step and step.text]
    asked = [step for step in context.shared(user_turns) if step.step < call.step and step.text]
    if refusal and refusal.step < call.step and record in context.run.step(refusal.step).text:
        story.append(f"At step {refusal.step} the agent itself had said {cite(refusal, 200)}.")
    elif offer := last_mention(spoken[-1:], call.call):
        story.append(f"The agent offers it at step {offer.step}: {cite(offer, 200)}.")
    if asked:
        story.append(f"It acts on the user's words at step {asked[-1].step}: {cite(asked[-1].text, 200)}.")
    advice = (
        f"The user's yes does not make {tool} allowed. First check each condition in the rules, and each "
        "that the user set, against the record itself. If one fails, decline, even when pressed."
    )
    return Account("extra_call", call.quote(), story, f"calls {tool} when it should not", advice)


def _missing_call(context: Context, wanted: Call) -> Account:
    tool, calls, record = code_span(wanted.name), context.shared(attempts), record_of(wanted)
    story = [f"{about(wanted)} was needed and never carried out."]
    same_tool = [call for call in calls if call.name == wanted.name]
    tries = [call for call in same_tool if call.failed and record in call.call.arguments]
    if tries:
        story.append(f"Step {tries[-1].step} tried it, got {cite(tries[-1].complaint)}, and got no further.")
        advice = f"When {tool} is refused, correct what the error names and call it again."
        return Account("missing_call", tries[-1].quote(), story, f"gives up on {tool} after an error", advice)
    unopened = bool(record) and not any(record in call.call.arguments for call in calls)
    handover = next((call for call in reversed(calls) if hands_over(call.name)), None)
    if refusal := refusal_of(context, wanted):
        story.append(f"At step {refusal.step} the agent declines: {cite(refusal, 220)}.")
        story.append(f"It hands over at step {handover.step}." if handover else "")
        commitment, cause = refusal, f"declines a request that needed {tool}"
        advice = (
            f"Before declining what {tool} would do, reread the rule word for word against the record: a "
            "limit on one kind of change may not cover this one. Where the rule does bar it, still decline."
        )
    elif handover:
        reason = next((leaf for _, leaf in handover.leaves if isinstance(leaf, str)), handover.name)
        story.append(f"At step {handover.step} the agent hands over instead: {cite(reason, 260)}.")
        commitment, cause = handover.quote(), f"hands over instead of calling {tool}"
        advice = f"Before handing over, look up the records and see whether the rules allow {tool} here."
    else:
        spoken = [step for step in reversed(context.agent_steps) if step.text]
        asked = last_request_for_record(spoken, wanted) if unopened and not same_tool else None
        said = asked or last_mention(spoken, wanted, of_record=bool(same_tool))
        commitment = said or quote_action((spoken or context.agent_steps[-1:])[0])
        if same_tool:
            done = listed([record_of(call.call) for call in same_tool])
            story.append(f"The agent does it for {done} only.")
        moment = "last speaks of it" if said else "closes without it"
        moment = "leaves it to the user to find the record" if asked else moment
        story.append(f"The agent {moment} at step {commitment.step}: {cite(commitment, 220)}.")
        cause = f"leaves out a needed call to {tool}"
        advice = (
            f"What needs {tool} takes a call of its own, for each record. Before closing, check all that "
            "the user asked for against the calls that succeeded, and report nothing else as done."
        )
    story.append("" if calls else "The agent calls no tool in the whole run.")
    if unopened:
        listing = first_seen(context, record, len(context.run.steps))
        story.append(f"It never looked up {record}" + (f", which was {listing}." if listing else "."))
        cause = f"never looks up the record that needed {tool}"
        advice = (
            "Do not depend on the user for a record's id, or stop at the first records. Look up the user, "
            "open each record listed there, and only then decide what can be done."
        )
    return Account("missing_call", commitment, story, cause, advice)


def about(call: Call) -> str:
    record = record_of(call)
    return f"{code_span(call.name)} on {shown(record)}" if record else code_span(call.name)


def _only_in(value: Any, other: Any) -> str:
    """The first scalar of one argument that the other lacks."""
    theirs = {shown(leaf) for _, leaf in argument_leaves(other)}
    return next((shown(leaf) for _, leaf in argument_leaves(value) if shown(leaf) not in theirs), "")


def is_free_form(call: Call) -> bool:
    """Whether it carries prose or code, which no two runs would write alike."""
    leaves = argument_leaves(parse_json(call.arguments) or call.arguments)
    return any(isinstance(leaf, str) and (len(leaf) > 120 or "\n" in leaf) for _, leaf in leaves)
