"""smolagents: the memory steps of ``agent.memory.get_full_steps()``, bare or inside a ``RunResult``."""

from collections.abc import Iterable, Iterator

from ..chat import Message, Transcript, answer_together, content_text, parse_calls, parse_usage, split_prose
from ..files.source import Source
from ..outcomes import error_text
from ..records import Call, Run
from ..values import Object, Row, as_object, as_text, as_word, dig, joined, objects


def is_row(value: Object) -> bool:
    if "step_number" in value:
        return not value.keys().isdisjoint(("model_output", "code_action", "observations", "is_final_answer"))
    return "task_images" in value or ("plan" in value and "model_output_message" in value)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    transcript = Transcript(source)
    run = transcript.run
    for row in rows:
        raw = as_object(row.value)
        if "step_number" in raw and not run.instructions:
            prompts = objects(raw.get("model_input_messages"))
            opening = [
                prompt for prompt in prompts[:1] if as_text(prompt.get("role")).lower().endswith("system")
            ]
            run.instructions = content_text(opening[0].get("content")) if opening else ""
        message = _message(raw)
        if message is None:
            transcript.skip_row(raw)
            continue
        message.usage = parse_usage(raw.get("token_usage"))
        transcript.take(message, row, dig(raw, "timing", "start_time"))
        if dig(raw, "error", "type") == "AgentMaxStepsError":
            run.outcome = "failed"
    yield transcript.finish()


def _message(raw: Object) -> Message | None:
    if "step_number" in raw:
        return _action(raw)
    if "task" in raw:
        return Message("user", as_text(raw["task"]))
    if "plan" in raw:
        return Message("agent", thought=as_text(raw["plan"]))
    return Message("system", as_text(raw["system_prompt"])) if "system_prompt" in raw else None


def _action(raw: Object) -> Message:
    # A step whose call failed has it only in the model's message.
    calls = parse_calls(raw.get("tool_calls") or dig(raw, "model_output_message", "tool_calls"))
    if not calls and as_word(raw.get("code_action")):
        calls = [Call(name="python_interpreter", arguments=raw["code_action"])]
    message = Message("agent", content_text(raw.get("model_output")), calls=calls)
    error = error_text(raw.get("error"))
    if not calls:
        message.error, message.text = error, message.text or as_text(raw.get("action_output"))
        return message
    split_prose(message)
    result = joined(error, as_text(raw.get("observations"))) or as_text(raw.get("action_output"))
    answer_together(calls, result)
    calls[-1].error = calls[-1].error or bool(error)
    return message
