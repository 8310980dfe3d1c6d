"""The last layer: a language model's guess, for an action that is neither declared nor in any stored run."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from trajdebug.analysis.masking import Masker
from trajdebug.diagnosis.judge.questions import render
from trajdebug.foresight.records import Reason
from trajdebug.ingest import Call, Record, Run, Tool, render_step
from trajdebug.text import clip, fence, one_line

if TYPE_CHECKING:
    from trajdebug.llm import ModelJob

_RECENT_STEPS = 6
# A model's own confidence is poorly calibrated, so it only chooses among three answers.
_RISKS = {"fails": 0.7, "works": 0.2, "unsure": 0.5}


class Guess(Record):
    reason: str
    verdict: Literal["fails", "works", "unsure"]


def ask_model(job: "ModelJob", call: Call, tool: Tool | None, run: Run, earlier: Sequence[Call]) -> Reason:
    """The same question is answered from the store's cache."""
    masker = Masker(run, call, tool, list(earlier))
    run, call, tool, earlier = masker.run, masker.mask(call), masker.mask(tool), masker.mask(list(earlier))
    context = [f"{name.title()}: {clip(text, 4000)}" for name, text in run.opening()]
    context += [clip(render_step(step, "medium"), 1500) for step in run.steps[-_RECENT_STEPS:]]
    context += [f"Planned before it: {_shown(past)}" for past in earlier[-_RECENT_STEPS:]]
    prompt = render(
        "forecast",
        context=fence("\n\n".join(context)) if context else "",
        declaration=fence(clip(tool.model_dump_json(), 4000), "json") if tool else "",
        call=fence(_shown(call)),
    )
    guess = job.ask(prompt, Guess, run=run.id)
    text = f"{job.settings.title}: {one_line(guess.reason, 400)}"
    return Reason(kind="model", layer="model", text=text, risk=_RISKS[guess.verdict])


def _shown(call: Call) -> str:
    return f"{call.name} {clip(call.arguments, 2000)}"
