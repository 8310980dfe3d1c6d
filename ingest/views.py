"""A step in high, medium and low detail. Views are excerpts: whatever they show is in the log."""

import re
from typing import Literal

from .records import Call, Step

Detail = Literal["high", "medium", "low"]
DETAILS: tuple[Detail, ...] = ("high", "medium", "low")

_GAP = " … "
# Characters kept of prose, of arguments and of a result.
_BUDGETS = {"medium": (400, 300, 400), "low": (110, 80, 60)}
_SENTENCE_END = re.compile(r"(?<=[.!?])\s++|(?<=[。！？])|\n++")
_COMMITMENT = re.compile(
    r"\b(?:I(?:'ll| will| need| must| should| am going)|[Ll]et(?:'s| me)|[Ww]e (?:will|need|must|should)"
    r"|[Nn]ext,|TODO)|接下来|需要|必须|我将|我会"
)
_ENTITY = re.compile(r"(?<![\w/.#$-])[\w/.#$-]{4,60}+(?![\w/.#$-])", re.ASCII)
_IS_ENTITY = re.compile(r"[A-Za-z#$].*\d|\d.*[A-Za-z]|\w/\w|\w\.[a-z]{1,4}$")
_BREAKS = (re.compile(r".*\s", re.DOTALL), re.compile(r".*\W", re.DOTALL))
_SCANNED = 4000


def step_view(step: Step, detail: Detail) -> Step:
    """The step with its fields cut to excerpts, joined by an ellipsis.

    High keeps everything. Medium keeps intent, action, result and state change. Low keeps progress, key
    entities and open commitments.
    """
    if detail == "high":
        return step
    prose, arguments, _ = _BUDGETS[detail]
    cut = _ends if detail == "medium" else _gist
    state = step.state and step.state.model_copy(
        update={"text": _ends(step.state.text, arguments), "edits": [], "recorded": None}
    )
    return step.model_copy(
        update={
            "observation": _ends(step.observation, prose),
            "thought": cut(step.thought, prose),
            "text": cut(step.text, prose),
            "error": _ends(step.error, prose),
            "state": state,
            "calls": [_call_view(call, detail) for call in step.calls],
        }
    )


def render_step(step: Step, detail: Detail = "high", *, indent: bool = False) -> str:
    """A view as plain text: a heading, then a labelled line for each field.

    ``indent`` sets the fields off from the heading, and their further lines off from the labels.
    """
    view = step_view(step, detail)
    heading = f"Step {step.step} · {step.actor}"
    heading += f" → {step.recipient}" if step.recipient else ""
    heading += f" (for step {step.parent})" if step.parent else ""
    lines = [f"{label}: {text}" for label, text in labelled_fields(view)]
    if indent:
        lines = ["  " + line.rstrip().replace("\n", "\n    ") for line in lines]
    return "\n".join([heading, *lines])


def labelled_fields(step: Step) -> list[tuple[str, str]]:
    """What a step holds, as (label, text) in reading order."""
    fields = [("Observation", step.observation), ("Thought", step.thought), ("Says", step.text)]
    if step.state:
        fields += [("State patch", step.state.text), ("Patch rejected", step.state.rejected or "")]
    for call in step.calls:
        result = "(none came back)" if call.result is None else call.result or "(empty)"
        fields += [
            ("Call", f"{call.name} {call.arguments}".rstrip()),
            ("Failed" if call.error else "Result", result),
        ]
    fields.append(("Error", step.error))
    return [(label, text) for label, text in fields if text]


def _call_view(call: Call, detail: Detail) -> Call:
    prose, arguments, budget = _BUDGETS[detail]
    result = call.result
    if result and detail == "low" and not call.error:
        result = _entities(result, budget)
    elif result:
        result = _ends(result, max(prose, budget))
    return call.model_copy(update={"arguments": _ends(call.arguments, arguments), "result": result})


def _ends(text: str, budget: int) -> str:
    """The start and the end, where conclusions and error messages are."""
    text = text.strip()
    if len(text) <= budget:
        return text
    tail = budget // 3
    return _head(text, budget - tail) + _GAP + _head(text[-tail - 1 :][::-1], tail)[::-1]


def _head(text: str, most: int) -> str:
    """The start of a text, cut at a space, else at a mark, else wherever it must be."""
    if len(text) <= most:
        return text
    for gap in _BREAKS:
        if found := gap.match(text, most // 3, most + 1):
            return text[: found.end() - 1].rstrip()
    return text[:most]


def _gist(text: str, budget: int) -> str:
    """The opening sentence, and the last one that commits to something."""
    if len(text) <= budget:
        return text.strip()
    opening = _SENTENCE_END.split(_head(text, _SCANNED).strip(), maxsplit=1)[0]
    sentences = _SENTENCE_END.split(text[-_SCANNED:].strip())[1:]
    promise = next((sentence for sentence in reversed(sentences) if _COMMITMENT.search(sentence)), "")
    if len(opening) < budget // 3 and not promise:
        return _ends(text, budget)
    return _ends(opening, budget) + (_GAP + _ends(promise, budget) if promise else _GAP.rstrip())


def _entities(text: str, budget: int) -> str:
    """The opening of a result, then the first ids and paths in the rest."""
    text = text.strip()
    if len(text) <= 2 * budget:
        return text
    opening = _head(text, budget)
    rest = _head(text, _SCANNED)
    words = dict.fromkeys(found[0].rstrip(".") for found in _ENTITY.finditer(rest, len(opening)))
    entities = [word for word in words if _IS_ENTITY.search(word)][:4]
    return _GAP.join([opening, *entities]) + _GAP.rstrip()
