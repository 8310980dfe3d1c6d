"""A run that leaves its goal and never comes back."""

from collections.abc import Iterator

from trajdebug.analysis.coding import Coding
from trajdebug.analysis.context import Context
from trajdebug.analysis.ending import last_words
from trajdebug.analysis.quotes import cite, quote_words
from trajdebug.analysis.voices import quote_request, user_turns
from trajdebug.analysis.words import topic_words
from trajdebug.diagnosis.findings import Finding

_FEWEST_STEPS = 5
_FEWEST_WORDS = 5


def detect(context: Context) -> Iterator[Finding]:
    goal = topic_words(context.run.task[:1500])
    if len(goal) < _FEWEST_WORDS or context.shared(user_turns) or context.shared(Coding).edits:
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
        advice=f"Restate the goal when handing over or changing course, and check each step against it: "
        f"{cite(goal_quote, 100)}.",
        strength=0.6,
        mark=context.shared(last_words),
    )
