"""SWE-agent's ``.traj`` files."""

from collections.abc import Iterator

from ..chat import Message, Transcript, content_text, parse_calls, parse_tools
from ..files.source import Source
from ..outcomes import give_result, outcome_of
from ..records import Call, Run
from ..syntax.actions import parse_action
from ..values import Object, Row, as_object, as_text, as_word, decoded, dig, objects

# The commands of SWE-agent's own interface. Anything else goes to the shell.
_COMMANDS = {"open", "goto", "create", "edit", "insert", "submit", "scroll_up", "scroll_down", "find_file"}
_COMMANDS |= {"search_dir", "search_file", "str_replace_editor", "exit_forfeit"}


def is_document(value: Object) -> bool:
    entries = objects(value.get("trajectory"))
    framed = "environment" in value and "info" in value
    return (
        framed
        and isinstance(value.get("trajectory"), list)
        and all("action" in entry for entry in entries[:1])
    )


def read_document(document: Row, source: Source) -> Iterator[Run]:
    config = as_object(decoded(document.value.get("replay_config")))
    run = Run(
        outcome=outcome_of(document.value), model=as_word(dig(config, "agent", "model", "name")) or None
    )
    run.tools = parse_tools(document.value.get("tools"))
    transcript = Transcript(source, run)
    history = [
        (index, raw)
        for index, raw in enumerate(objects(document.value.get("history")))
        if not raw.get("is_demo")
    ]
    for _, raw in history:
        if raw.get("role") == "assistant" or run.task:
            break
        transcript.add(
            Message("system" if raw.get("role") == "system" else "user", content_text(raw.get("content")))
        )
    replies = [(index, raw) for index, raw in history if raw.get("role") == "assistant"]
    entries = document.child("trajectory").items()
    # The history lacks the closing step of a run that was stopped, and drops steps that were asked again.
    position = 0
    for row in entries:
        entry = as_object(row.value)
        message = _message(entry)
        message.place, message.rows = row.place, [entry]
        index, reply = replies[position] if position < len(replies) else (None, {})
        if (
            reply
            and as_word(reply.get("action", entry.get("action"))).strip()
            == as_word(entry.get("action")).strip()
        ):
            message.index, position = index, position + 1
            message.rows.append(reply)
            _prefer_tool_call(message, reply)
        transcript.add(message)
    status = as_word(dig(document.value, "info", "exit_status"))
    if status and not status.startswith("submitted"):
        transcript.fail(status, "info.exit_status")
    yield transcript.finish()


def _message(entry: Object) -> Message:
    action, result = as_text(entry.get("action")).strip(), as_text(entry.get("observation"))
    message = Message("agent", thought=as_text(entry.get("thought")).strip())
    if not action:
        message.error = result
        return message
    call = (
        parse_action(action)
        if action.split(maxsplit=1)[0] in _COMMANDS
        else Call(name="bash", arguments=action)
    )
    give_result(call, result)
    message.calls = [call]
    return message


def _prefer_tool_call(message: Message, reply: Object) -> None:
    """With function calling, the history has the call as the model made it."""
    made = parse_calls(reply.get("tool_calls"))
    if len(made) == len(message.calls) == 1:
        message.calls[0].name, message.calls[0].arguments = made[0].name, made[0].arguments
