"""Decides which written actions were run, and which messages are their results."""

import re
from collections import Counter
from itertools import pairwise

from ..outcomes import result_failed
from ..records import Call
from .message import Message, Result
from .written import Written, written_actions

_RESULT = re.compile(
    r"""\s*+(?:
        <(?:returncode|output|observation|tool_response|tool_result|tool_output|function_results?|result
           |stdout|stderr|information|execution_results?|exception)\b
      | \[?(?:exit[ _]?(?:code|status)|return[ _]?code)\ ?[:=]?\ ?-?\d
      | \{\s*+"(?:returncode|exit_code|stdout)"
      | [*\[]{0,2}(?:observation|execution\ (?:result|logs|output)|output|stdout
           |(?:code|command|tool|terminal)\ (?:output|result)
           |观察(?:结果)?|执行结果)(?:\ \d{1,6}|\ of\ \[[^\]\n]{1,80}\])?[*\]]{0,2}[:：]
      | the\ (?:script|command|code)\ (?:ran|exited|finished)\b
      | ```output
    )""",
    re.VERBOSE | re.IGNORECASE,
)
_NOTHING_TO_RUN = re.compile(r"\s*+(?:there (?:is|was) )?no code\b[^\n]{0,80}\b(?:execute|found|run)", re.I)
_COMPLAINT = re.compile(
    r"exactly one|format(?:ting)? error|not formatted|(?:invalid|incorrect|wrong) format"
    r"|(?:could not|failed to) parse|error in code parsing"
    r"|no (?:valid )?(?:action|command|tool call)s? (?:was |were )?found",
    re.IGNORECASE,
)
_PROMISE = re.compile(
    r"(?:will|would) be (?:executed|run)|interact\w* [^.\n]{0,40}(?:shell|computer|terminal|environment)"
    r"|(?:one|single) (?:\w+ )?(?:command|action|code block)|command line"
    r"|(?:output|result) (?:comes|will come) back"
    r"|(?:see|get|receive|return)s? (?:you )?(?:the|its) (?:\w+ )?(?:output|result)",
    re.IGNORECASE,
)
_THOUGHT_LABEL = re.compile(
    r"\s*+[*#]{0,3} ?(?:(?:thought|think|思考)[ \d*]{0,8}[:：]\**|DISCUSSION\n)", re.I
)
_OBSERVATION_LABEL = re.compile(r"\s*+\**(?:observation|观察)[ \d*]{0,8}[:：]\**\s*+", re.IGNORECASE)
_RESPONSE_TAG = re.compile(r"<(tool_response|tool_result|observation)>")


def mark_runtimes(messages: list[Message], agents: set[str]) -> None:
    """A named speaker who only ever reports executions is the environment, not an agent."""
    said: Counter[str] = Counter()
    reported: Counter[str] = Counter()
    for message in messages:
        if message.name and message.role == "agent" and message.name not in agents:
            said[message.name] += 1
            reported[message.name] += bool(_RESULT.match(message.text) or _NOTHING_TO_RUN.match(message.text))
    for message in messages:
        if message.role == "agent" and message.name in said and reported[message.name] == said[message.name]:
            message.role = "environment"


def resolve_text_calls(messages: list[Message], instructions: str, *, assume: bool = False) -> None:
    """Turn written actions into calls, and the messages that answer them into results.

    ``assume`` says that the format is known to run what the agent writes.
    """
    turns = [
        (message, written_actions(message.text), reply)
        for message, reply in pairwise([*messages, Message("system")])
        if message.role == "agent" and not message.calls and not message.example
    ]
    structured = any(message.calls for message in messages)
    if not assume and not any(actions for _, actions, _ in turns):
        return
    loop = not structured and (assume or _is_action_loop(turns, messages, instructions))
    languages = Counter(actions[-1].call.name for _, actions, _ in turns if actions and loop)
    for message, written, reply in turns:
        _resolve_turn(message, _in_language(written, languages), reply, loop=loop, structured=structured)


def _resolve_turn(
    message: Message, actions: list[Written], reply: Message, *, loop: bool, structured: bool
) -> None:
    """``loop``: a program runs whatever the agent writes. ``structured``: the log has real calls too."""
    answers = reply.role in ("user", "environment") and not reply.results and not reply.calls
    is_result = (answers and looks_like_result(reply.text)) or (reply.role == "tool" and not structured)
    is_complaint = loop and answers and not is_result and _COMPLAINT.search(reply.text[:300])
    was_run = actions and (
        is_result or (loop and reply.role != "agent") or (actions[0].certain and not structured)
    )
    if is_complaint:
        message.error, reply.text = reply.text, ""
        message.rows += reply.rows
        _split_prose(message, [], loop)
    elif was_run:
        message.calls = [action.call for action in actions]
        _split_prose(message, actions, loop)
        if answers and (is_result or loop or not reply.name):
            _fold(reply, len(actions))
    elif is_result and answers and loop:
        reply.role = "environment"


def _in_language(actions: list[Written], languages: Counter[str]) -> list[Written]:
    """A loop runs one language. Beside a block of it, blocks of another are code that the agent quotes."""
    if len(actions) < 2 or not languages or actions[0].certain:
        return actions
    language = languages.most_common(1)[0][0]
    return [action for action in actions if action.call.name == language] or actions


def looks_like_result(text: str) -> bool:
    return bool(_RESULT.match(text))


def answer_together(calls: list[Call], text: str) -> None:
    """One report of several calls goes to the last."""
    for call in calls:
        call.result = ""
    calls[-1].result, calls[-1].error = text, result_failed(text)


def split_prose(message: Message, tool: str = "") -> None:
    """For a message whose calls are known: keep the prose before them as its thought.

    With ``tool``, code that only calls that tool, and is not the call itself, stays as the text.
    """
    actions = written_actions(message.text)
    code = message.text[actions[0].start :] if actions and tool not in ("", actions[0].call.name) else ""
    _split_prose(message, actions, loop=True)
    if code and message.thought:
        message.text = code


def _is_action_loop(
    turns: list[tuple[Message, list[Written], Message]], messages: list[Message], instructions: str
) -> bool:
    """Whether the "user" is a program that runs whatever the agent writes."""
    if len({message.name for message, _, _ in turns}) > 1:
        return False
    replies = [reply for _, actions, reply in turns if actions and reply.role in ("user", "environment")]
    shaped = sum(bool(_RESULT.match(reply.text)) for reply in replies)
    if shaped and shaped * 2 >= len(replies):
        return True
    if sum(bool(actions) for _, actions, _ in turns) * 2 < len(turns):
        return False
    prompts = [
        instructions,
        *(message.text for message in messages[:3] if message.role in ("system", "user")),
    ]
    labelled = sum(bool(_THOUGHT_LABEL.match(message.text)) for message, _, _ in turns) * 2 > len(turns)
    return labelled or any(_PROMISE.search(prompt[:20_000]) for prompt in prompts)


def _split_prose(message: Message, actions: list[Written], loop: bool) -> None:
    """Leave the prose around the action as thought and text, each still one piece of the message."""
    text = message.text
    before = text[: actions[0].start] if actions else text
    after = text[actions[-1].end :].strip() if actions else ""
    between = any(text[left.end : right.start].strip() for left, right in pairwise(actions))
    label = _THOUGHT_LABEL.match(before)
    if between:
        return
    if (label or (loop and actions)) and not message.thought and not before.lstrip().startswith("<"):
        message.thought, message.text = before[label.end() if label else 0 :].strip(), after
    elif not after or not before.strip():
        message.text = before.strip() or after


def _fold(reply: Message, count: int) -> None:
    """Make a message the result of ``count`` calls. One report of several blocks goes to the last."""
    texts = _tagged_results(reply.text)
    if len(texts) != count:
        label = _OBSERVATION_LABEL.match(reply.text)
        texts = [""] * (count - 1) + [reply.text[label.end() if label else 0 :]]
    reply.results = [Result(text, error=result_failed(text)) for text in texts]
    reply.role, reply.text = "tool", ""


def _tagged_results(text: str) -> list[str]:
    opening = _RESPONSE_TAG.match(text.lstrip())
    closing = f"</{opening[1]}>" if opening else ""
    pieces = [piece.strip() for piece in text.split(opening[0])[1:]] if opening else []
    whole = all(piece.endswith(closing) for piece in pieces)
    return [piece.removesuffix(closing).strip() for piece in pieces] if whole else []
