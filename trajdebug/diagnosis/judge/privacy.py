"""The model sees a masked copy of the run; its quotes are mapped back to the real one."""

from trajdebug.analysis.quotes import Quote
from trajdebug.ingest import Call, Failure, Run, Step
from trajdebug.text import find_secrets, mask


def masked_run(run: Run) -> Run:
    """Fields are masked whole, before any excerpt can cut a secret beyond recognition."""
    return run.model_copy(
        update={
            "task": mask(run.task),
            "instructions": mask(run.instructions),
            "tools": [tool.model_copy(update={"description": mask(tool.description)}) for tool in run.tools],
            "steps": [_masked_step(step) for step in run.steps],
            "failure": run.failure and Failure.model_validate(_masked_value(run.failure.model_dump())),
        }
    )


def unmask(original: Run, quote: Quote) -> Quote:
    """The words of the real run that a located quote of the masked run stands for."""
    text = dict(original.fields(quote.step))[quote.field]
    start, end = quote.start, quote.start + len(quote.text)
    for secret in find_secrets(text):
        label_end = secret.start + len(secret.label)
        growth = secret.end - label_end
        if start > secret.start:
            start = start + growth if start >= label_end else secret.start
        if end > secret.start:
            end = end + growth if end >= label_end else secret.end
    return quote.model_copy(update={"text": text[start:end], "start": start})


def _masked_value(value: object) -> object:
    if isinstance(value, dict):
        return {key: _masked_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_masked_value(item) for item in value]
    return mask(value) if isinstance(value, str) else value


def _masked_step(step: Step) -> Step:
    state = step.state and step.state.model_copy(
        update={"text": mask(step.state.text), "rejected": step.state.rejected and mask(step.state.rejected)}
    )
    words = {name: mask(getattr(step, name)) for name in ("observation", "thought", "text", "error")}
    return step.model_copy(update={**words, "state": state, "calls": list(map(_masked_call, step.calls))})


def _masked_call(call: Call) -> Call:
    result = call.result and mask(call.result)
    return call.model_copy(
        update={"name": mask(call.name), "arguments": mask(call.arguments), "result": result}
    )
