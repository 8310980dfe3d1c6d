"""One step of a run, ready to be put to a model again, and the mistake to look for in the reply."""

from trajdebug.analysis.context import Context
from trajdebug.analysis.masking import Masker
from trajdebug.analysis.shell import command_of
from trajdebug.compare.arguments import Arguments, flat_arguments, is_wording
from trajdebug.diagnosis.backtrace.actions import is_free_form
from trajdebug.diagnosis.backtrace.differences import differences
from trajdebug.diagnosis.records import Candidate, Diagnosis
from trajdebug.diagnosis.wording import no_finding
from trajdebug.ingest import Call, Record, Run, TrajdebugError
from trajdebug.llm.questions import ToolCall, Turn
from trajdebug.repair.guidance import write_guidance
from trajdebug.repair.planning import blamed
from trajdebug.repair.records import Message
from trajdebug.repair.resume import arguments_of, is_told_by_parent, tool_name
from trajdebug.repair.resume_file import request_at
from trajdebug.text import mask


class Mistake(Record):
    description: str
    turn: Turn
    """What the agent did."""
    tool: str | None = None
    """The wrong call's tool. None when the mistake was in the agent's words."""
    arguments: Arguments | None = None
    """The values that made the call wrong, by path. With none, any call of the tool is wrong."""
    is_free_form: bool = False
    """Whether the call holds a command, code or prose, so that other words may do the same."""

    def repeated_by(self, turn: Turn) -> bool | None:
        """None when the calls cannot tell."""
        if self.tool is None:
            return None
        wrong = (self.arguments or {}).items()
        calls = [Call(name=call.name, arguments=call.arguments) for call in turn.calls]
        if any(call.name == self.tool and wrong <= flat_arguments(call).items() for call in calls):
            return True
        return None if self.is_free_form else False


class Case(Record):
    """Its secrets are masked, and it holds nothing of the run after the step."""

    run: str
    step: int
    messages: list[Message]
    tools: list[Message]
    mistake: Mistake
    guidance: str = ""


def make_case(
    run: Run, diagnosis: Diagnosis, *, step: int | None = None, reveal_expected: bool = False
) -> Case:
    candidate = blamed(run, diagnosis, step, reveal_expected=reveal_expected)
    if candidate is None:
        raise TrajdebugError(f"{run.id}: {no_finding(diagnosis)} To take a step all the same, give --step.")
    taken = run.step(candidate.step)
    if taken.role != "agent" or is_told_by_parent(run, taken):
        raise TrajdebugError(
            f"{run.id}: step {taken.step} is not a turn of the main agent, so its prompt cannot be rebuilt; "
            "give another --step"
        )
    masker = Masker(run, candidate)
    request = request_at(masker.run, candidate.step)
    return Case(
        run=run.id,
        step=candidate.step,
        messages=request["messages"],
        tools=request.get("tools", []),
        mistake=_mistake(masker.run, masker.mask(candidate)),
        guidance=write_guidance(run, candidate),
    )


def _mistake(run: Run, candidate: Candidate) -> Mistake:
    step = run.step(candidate.step)
    calls = [ToolCall(name=tool_name(call.name), arguments=mask(arguments_of(call))) for call in step.calls]
    said = "\n\n".join(filter(None, [step.thought, step.text, step.state.text if step.state else ""]))
    quotes = [quote.text for quote in (candidate.commitment, candidate.reference) if quote]
    mistake = Mistake(
        description="\n".join(filter(None, [candidate.summary, *quotes])), turn=Turn(text=said, calls=calls)
    )
    quote = candidate.commitment
    kind, _, rest = (quote.field if quote and quote.step == step.step else "calls.0").partition(".")
    if kind == "calls" and calls:
        index = int(rest.partition(".")[0])
        call = step.calls[index]
        sent = flat_arguments(Call(name=call.name, arguments=calls[index].arguments))
        sent = {path: value for path, value in sent.items() if not is_wording(path, value)}
        mistake.tool, mistake.arguments = calls[index].name, _wrong_ones(run, call, sent)
        mistake.is_free_form = command_of(call) is not None or is_free_form(call)
    return mistake


def _wrong_ones(run: Run, call: Call, sent: Arguments) -> Arguments:
    """Where the right calls are known, the blamed value alone is the mistake, whatever else is put right."""
    expected = run.failure.expected_calls if run.failure else None
    if expected is None or command_of(call):
        return sent
    for found in differences(Context(run, None), expected):
        if found.made and found.made.call is call:
            if all(other.name != call.name for other in expected):
                return {}
            for wrong in found.wrong:
                inside = (f"{wrong.path}.", f"{wrong.path}[")
                if values := {path: sent[path] for path in sent if f"{path}.".startswith(inside)}:
                    return values
    return sent
