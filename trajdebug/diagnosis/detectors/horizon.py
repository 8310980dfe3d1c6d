"""What a long run loses sight of: its own decisions, and its goal."""

from collections.abc import Iterator

from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.prohibitions import breaches
from trajdebug.analysis.quotes import cite, quote_words
from trajdebug.analysis.voices import is_conversation, quote_request
from trajdebug.analysis.words import topic_words
from trajdebug.diagnosis.detectors.wording import tool_of
from trajdebug.diagnosis.findings import Finding

_FEWEST_STEPS = 5
_FEWEST_WORDS = 5


def forgotten(context: Context) -> Iterator[Finding]:
    """A call that does what the agent had itself decided not to do."""
    for decision, attempt, name in breaches(context, own=True):
        yield Finding.of(
            "horizon.forgotten",
            "history",
            attempt.quote(name),
            decision.quote,
            object=f"the decision {decision.cite(60)}",
            explanation=f"The agent used {attempt.label} against its own decision of step {decision.step}: "
            f"{decision.cite()}.",
            cause=f"uses {tool_of(attempt)} against its own earlier decision",
            advice=f"Keep a list of what you have ruled out, and check it before {tool_of(attempt)}.",
            strength=0.8 if name else 0.65,
            mark=attempt.quote_result(),
        )


def drift(context: Context) -> Iterator[Finding]:
    """A run that leaves its goal and never comes back."""
    goal = topic_words(context.run.task[:1500])
    if len(goal) < _FEWEST_WORDS or context.shared(is_conversation) or context.shared(Coding).edits:
        return  # in a conversation the user moves the goal, and code speaks in names of its own
    astray = []
    for step in reversed(context.agent_steps):
        said = " ".join(text[:1500] for _, text in step.fields())
        shared = goal & topic_words(said)
        if len(shared) >= max(2, len(goal) / 4) or (shared and len(said) < 600) or step.state:
            break
        if len(said) > 40 and (step.thought or step.text):
            astray.append(step)
    if len(astray) < max(_FEWEST_STEPS, len(context.agent_steps) / 4) or not (
        goal_quote := quote_request(context)
    ):
        return
    if context.run.task.isascii() != "".join(step.thought + step.text for step in astray).isascii():
        return  # another language shares no words with the task, whatever it is about
    commitment = quote_words(astray[-1])
    yield Finding.of(
        "horizon.drift",
        "task",
        commitment,
        goal_quote,
        object="the goal of the task",
        explanation=f"From here on, {len(astray)} steps have next to nothing to do with the task "
        f"{cite(goal_quote, 100)}.",
        cause="drifts away from the task",
        advice="Restate the goal when handing over or changing course, and check each step against it.",
        strength=0.6,
        mark=context.shared(last_words),
    )
