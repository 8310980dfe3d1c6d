"""The names that SKILL.state runtimes give to the parts of a step. They share no log format."""

from ...chat import content_text, parse_usage
from ...outcomes import is_error_flag
from ...records import Call, Usage
from ...syntax.actions import parse_action
from ...values import Json, Object, as_object, as_text, as_word, decoded, first, joined

RECORDING = "trajdebug_recording"
PATCH = ("state_patch", "statePatch", "state_delta", "state_update", "patch", "delta")
STATE_BEFORE = ("state_before", "stateBefore", "prev_state", "previous_state")
STATE_AFTER = ("state_after", "stateAfter", "newState", "new_state", "next_state")
OBSERVATION = ("observation", "obs")
REASONING = ("reasoning", "rationale_summary", "rationale", "thought", "comment")
RESULT = ("result", "action_result", "tool_result")
NEXT_OBSERVATION = ("next_observation", "newObservation", "nextObservation", "new_observation")
REPLY = ("response", "reply", "raw_response", "model_output", "output", "completion")

_REJECTION = (
    "validation_error",
    "validationError",
    "patch_error",
    "parse_error",
    "rejected",
    "patch_rejected",
)
_ROLLBACK_FLAGS = ("invalidated", "rolled_back", "rollback")
_COMMIT_FLAGS = ("patch_applied", "patch_valid", "applied", "committed", "accepted")
_CYCLE = ("observation", "reasoning", "action")
_NO_ACTION = "__invalid_patch__"
_NAMING = ("name", "tool", "tool_name", "type", "action", "op", "kind")
_ARGUMENTS = ("arguments", "args", "input", "parameters", "params", "action_input")


def is_stateful(row: Object) -> bool:
    """Whether a row is unmistakably a SKILL.state step. A bare "patch" may as well be a source diff."""
    if "role" in row:
        return False
    if any(key in row for key in PATCH[:4]):
        return True
    if "action" in row and any(isinstance(row.get(key), dict) for key in (*PATCH, *STATE_AFTER)):
        return True
    if isinstance(row.get("state"), dict) and [key for key in row if key in _CYCLE] == list(_CYCLE):
        return True
    return "observation" in row and any("state_patch" in as_text(row.get(key)) for key in REPLY)


def is_step(row: Object) -> bool:
    return RECORDING not in row and (
        any(key in row for key in (*PATCH, *OBSERVATION, "action", "reasoning"))
        or {"step", "time"} <= row.keys()
    )


def unwrap_reply(row: Object) -> Object:
    """Lift the patch and action out of the model's reply, where the row holds only that."""
    if any(key in row for key in PATCH):
        return row
    key = next((key for key in REPLY if "state_patch" in as_text(row.get(key))), None)
    if key is None:
        return row
    rest = {name: value for name, value in row.items() if name != key}
    if isinstance(reply := decoded(row[key]), dict):
        return reply | rest
    text = as_text(reply)
    start = text.rfind("{", 0, text.rfind('"state_patch"') + 1)
    for opening in (text.find("{", max(text.rfind("```json"), 0)), start):
        if isinstance(reply := decoded(text[opening : text.rfind("}") + 1]), dict):
            return {"reasoning": text[:opening].strip().removesuffix("```json").strip()} | reply | rest
    return {"reasoning": text[: max(start, 0)], "state_patch": text[max(start, 0) :]} | rest


def observation_text(value: Json) -> str:
    """An observation may be text, lines, or an object around its ``content``."""
    if isinstance(value, dict) and value.keys() - {"timestamp", "source", "type", "time"} in (
        {"content"},
        {"text"},
    ):
        return content_text(first(value, "content", "text"))
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return joined(*value)
    return as_text(value)


def rejection(row: Object) -> str | None:
    """Why the patch was rolled back, in the log's own words: at the least, the name of its flag."""
    for key in (*_REJECTION, *_ROLLBACK_FLAGS):
        if is_error_flag(row.get(key)):
            return as_word(row.get("error")) or key if row[key] is True else as_text(row[key])
    flag = next((key for key in _COMMIT_FLAGS if row.get(key) is False), None)
    if flag:
        return as_word(row.get("error")) or flag
    return _NO_ACTION if row.get("action") == _NO_ACTION else None


def calls_of(row: Object) -> list[Call]:
    action = first(row, "action", "actions")
    if action is None:
        # Runtimes with typed replies give one of three fields.
        key = next((key for key in ("memory_query", "completion") if row.get(key)), None)
        return [Call(name=key, arguments=as_text(row[key]))] if key else []
    if isinstance(action, str) and (given := first(row, "action_input", "arguments", "args")) is not None:
        return [parse_action(action, as_text(given))]
    actions = action if isinstance(action, list) else [action]
    return [_call(item) for item in actions if item and item != _NO_ACTION and as_text(item).strip()]


def _call(action: Json) -> Call:
    fields = as_object(action)
    key = next((key for key in _NAMING if as_word(fields.get(key))), None)
    if key is None:
        return parse_action(as_word(fields.get("command")) or as_text(action))
    given = next((fields[name] for name in _ARGUMENTS if name in fields), None)
    if given is None:
        given = {name: value for name, value in fields.items() if name != key} or None
    return Call(name=as_word(fields.get("tool")) or fields[key], arguments=as_text(given))


def usage_of(row: Object) -> Usage | None:
    counts = {key: value for key, value in row.items() if key.endswith("_tokens")}
    return parse_usage(counts) or parse_usage(row.get("usage"))
