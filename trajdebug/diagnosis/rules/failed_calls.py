"""Calls that failed."""

from collections.abc import Iterator

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.quoting import quote_call, quote_span
from trajdebug.diagnosis.records import Quote, Trigger
from trajdebug.text import one_line


def detect(context: Context) -> Iterator[Finding]:
    next_success: dict[str, Quote] = {}
    for step in reversed(context.agent_steps):
        for index, call in enumerate(step.calls):
            if not call.error:
                next_success[call.name] = quote_call(step, index)
            elif call.result:
                error = quote_span(step.step, f"calls.{index}.result", call.result)
                trigger = Trigger(
                    step=step.step,
                    kind="history",
                    commitment=quote_call(step, index),
                    reference=error,
                    detector="calls.failed",
                    explanation=f"The call to {call.name} failed: {one_line(error.text)}",
                    advice=f"Check the arguments of {call.name} before calling it.",
                )
                resolution = next_success.get(call.name)
                mark = None if resolution else error
                yield Finding(
                    trigger=trigger, object=f"call to {call.name}", resolution=resolution, mark=mark
                )
