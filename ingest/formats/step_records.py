"""A record a step, with a thought, an action and an observation under any of their usual names.

These are the rows of a table, the JSON that a hand-written agent loop saves, and LangChain's
``intermediate_steps``.
"""

import re
from collections.abc import Iterable, Iterator

from ..chat import ROLES, Message, Transcript, content_text, parse_calls, parse_tools, parse_usage
from ..files.source import Source
from ..grouping import RUN_KEYS, grouped, run_key
from ..headers import stated_rules, stated_task
from ..outcomes import give_result, is_error_flag, outcome_of, result_failed
from ..records import Call, Run
from ..syntax.actions import is_answer, parse_action
from ..unplaced import checked
from ..values import (
    Json,
    Object,
    Row,
    as_list,
    as_number,
    as_object,
    as_text,
    as_time,
    as_word,
    decoded,
    first,
    joined,
)
from .skill_state.spellings import calls_of

_SPELLINGS = {
    "run": " ".join(RUN_KEYS),
    "step": "step step_id step_number step_index step_no turn 步骤",
    "task": "task question goal instruction objective 任务 问题",
    "instructions": "instructions system system_prompt policy",
    "actor": "actor agent agent_name speaker role 角色",
    "thought": "thought thoughts reasoning thinking think rationale 思考",
    "text": "text message content final_answer 内容 最终答案",
    "action": "action tool tool_name function function_name call tool_call tool_calls command 行动 动作 工具",
    "arguments": "arguments args action_input tool_input tool_args tool_arguments input parameters 参数",
    "result": "result next_observation tool_output tool_result output 结果",
    "observation": "observation obs 观察",
    "error": "error is_error failed 错误",
    "time": "time timestamp created_at 时间",
}
_FIELDS = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_WORD_BREAK = re.compile(r"[\s-]+|(?<=[a-z])(?=[A-Z])")
_FLAGS = ("true", "yes", "y", "1", "1.0", "x", "是")
_LISTS = ("steps", "trajectory", "history", "trace", "turns")


def column_name(written: str) -> str:
    """Spell "Tool Name" and "toolName" as tool_name."""
    return _WORD_BREAK.sub("_", written.strip()).lower()


def is_row(value: Object) -> bool:
    if "role" in value and "tool_calls" in value:
        return False
    fields = {_FIELDS.get(column_name(key[:40])) for key in value}
    return "action" in fields and bool(fields & {"thought", "result", "observation", "arguments"})


def is_document(value: Object) -> bool:
    return isinstance(value.get("intermediate_steps"), list) or _list_key(value) is not None


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    for group in grouped(map(_normalised, rows), run_key, source):
        for records in _runs_in(group):
            yield checked(_read(records, Transcript(source)).finish(), records)


def read_document(document: Row, source: Source) -> Iterator[Run]:
    wrapper = _normalised(document).value
    task = stated_task(wrapper) or as_word(first(document.value, "input", "query", "prompt"))
    run = Run(
        task=task,
        instructions=joined(as_word(wrapper.get("instructions")), stated_rules(wrapper)),
        outcome=outcome_of(document.value),
        tools=parse_tools(wrapper.get("tools")),
    )
    key = _list_key(document.value)
    rows = (
        document.child(key).items()
        if key
        else map(_intermediate, document.child("intermediate_steps").items())
    )
    transcript = _read([_normalised(row) for row in rows], Transcript(source, run))
    if answer := as_word(first(document.value, "final_answer", "output")):
        transcript.add(Message("agent", answer, place=document.place))
    yield checked(transcript.finish(), document.child(key).items() if key else [])


def _list_key(value: Object) -> str | None:
    return next(
        (key for key in _LISTS if any(is_row(as_object(item)) for item in as_list(value.get(key))[:5])), None
    )


def _intermediate(row: Row) -> Row:
    action, result = [*as_list(row.value), None, None][:2]
    action = as_object(as_object(action).get("kwargs")) or as_object(action)
    thought = as_word(action.get("log")).partition("Action:")[0].strip()
    return Row(
        {**action, "thought": "" if thought.startswith("Invoking:") else thought, "result": result}, row.place
    )


def _normalised(row: Row) -> Row:
    fields: Object = {}
    for key, value in as_object(row.value).items():
        name = column_name(key[:40])
        if fields.get(_FIELDS.get(name, name)) in (None, ""):
            fields[_FIELDS.get(name, name)] = value
    return Row(fields, row.place)


def _runs_in(rows: list[Row]) -> list[list[Row]]:
    """Put numbered steps in order. Without a run column, numbers that start again mean a new run."""
    numbers = [as_number(row.value.get("step")) for row in rows]
    known = [number for number in numbers if number is not None]
    if len(known) < len(rows):
        return [rows]
    if len(set(known)) == len(rows) or run_key(rows[0]):
        return [[row for _, row in sorted(zip(known, rows, strict=True), key=lambda pair: pair[0])]]
    starts = [0, *(index for index in range(1, len(rows)) if known[index] <= known[0] < known[index - 1])]
    return [rows[start:end] for start, end in zip(starts, [*starts[1:], len(rows)], strict=True)]


def _read(rows: list[Row], transcript: Transcript) -> Transcript:
    run = transcript.run
    _move_observations_back([row.value for row in rows if "action" in row.value])
    for row in rows:
        fields = row.value
        run.task = run.task or stated_task(fields)
        run.instructions = run.instructions or as_text(fields.get("instructions"))
        run.model = run.model or as_word(fields.get("model")) or None
        # A step's own "success" or "reward" is no verdict on the run.
        stated = {key: fields[key] for key in ("outcome", "resolved", "passed") if key in fields}
        run.outcome = outcome_of(stated, run.outcome)
        message = _message(fields)
        if message.text or message.thought or message.calls or message.error or message.observation:
            transcript.take(message, row)
        elif "step" not in fields and (verdict := outcome_of(fields)) != "unknown":
            run.outcome = verdict
        elif not (stated_task(fields) or fields.keys() & {"task", "instructions", "outcome"}):
            transcript.skip_row(fields)
    return transcript


def _move_observations_back(steps: list[Object]) -> None:
    """Where steps run observation, thought, action, each observation answers the step before."""
    order = ["observation", "thought", "action"]
    if not steps or [key for key in steps[0] if key in (*order, "result")] != order:
        return
    for step, following in zip(steps, [*steps[1:], {}], strict=True):
        step.setdefault("result", following.pop("observation", None) if step["action"] else None)


def _message(fields: Object) -> Message:
    actor = as_word(fields.get("actor")).strip()
    role = ROLES.get(actor.lower())
    message = Message(
        "environment" if role == "tool" else role or "agent",
        content_text(fields.get("text")),
        as_text(fields.get("thought")),
        name="" if role else actor,
        calls=_calls(fields.get("action"), fields.get("arguments")),
        usage=parse_usage(fields),
        time=as_time(fields.get("time")),
    )
    if message.calls and is_answer(message.calls[0]):
        message.text = message.calls.pop(0).arguments
    # Beside a result, the observation is what the step saw; alone, it is what the action returned.
    returned = "result" if "result" in fields or not message.calls else "observation"
    message.observation = content_text(fields.get("observation")) if returned == "result" else ""
    result = None if fields.get(returned) is None else content_text(fields[returned])
    error = as_text(fields.get("error")) if is_error_flag(fields.get("error")) else ""
    complaint = "" if error.lower() in _FLAGS else error
    if not message.calls:
        message.text, message.error = message.text or result or "", complaint
        return message
    call = message.calls[-1]
    result = call.result if result is None else result
    call.result = complaint if complaint and not result else result
    flagged = as_word(fields.get("status")).lower() in ("error", "failed")
    call.error = bool(error) or flagged or result_failed(call.result or "")
    return message


def _calls(action: Json, arguments: Json) -> list[Call]:
    if isinstance(decoded(action), list) or (isinstance(action, dict) and "action" not in action):
        return [_call(item) for item in as_list(decoded(action)) if item]
    written = as_text(action).strip()
    return [parse_action(written, as_text(arguments) or None)] if written else []


def _call(action: Json) -> Call:
    """A provider's call, or an object of the loop's own, which may hold its arguments and its result."""
    fields = dict(as_object(action))
    result = fields.pop("result", None)
    (call,) = parse_calls([fields or action])
    if fields and not call.arguments and fields.keys().isdisjoint(("function", "function_name", "id")):
        (call,) = calls_of({"action": fields})
    if result is not None:
        give_result(call, content_text(result))
    return call
