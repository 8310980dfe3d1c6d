"""Turns the labelled blocks of a text log into the steps of a run."""

import re

from ...chat import has_room
from ...files.source import Source
from ...outcomes import give_result, outcome_of, result_failed, verdict
from ...records import Call, Outcome, Role, Run, Step
from ...state.tracking import StateTracker
from ...syntax.actions import is_answer, parse_action
from ...syntax.pyrepr import from_repr
from ...values import as_object, as_word, decoded, joined
from .blocks import FAILURE, STEP_KINDS, Block, without_rules

_INVOCATION = re.compile(r"Invoking: `([^`\n]{1,200})` with `")
_INVOCATION_END = re.compile(r"`[ \t]*+(?:\n|$)")
_THINKING_ALOUD = re.compile(r"think(?::|\[)\s*+", re.IGNORECASE)
# The prompt ends with "Thought:", so the model's first thought follows the question with no label.
_FIRST_THOUGHT = re.compile(r"\n(?: (?=\w)|(?=I |Let's |Let me |我))[^\n]*+\Z")
_GRADED = re.compile(r"Answer is (CORRECT|INCORRECT)|Episode finished, reward = ([\d.]{1,12})")
_MAX_BATCH = 20
_BANNERS: dict[str, Outcome] = {"CORRECT": "passed", "INCORRECT": "failed", "HALTED": "failed"}
_GLUED_RESULTS = (
    "LangChain separates an action's input from its result only by colour, and the colours are gone: "
    "results are shown as part of the input. Save the output to a file rather than copying it"
)


class Builder:
    """Gathers the blocks of one run."""

    def __init__(self, source: Source, banner: Outcome) -> None:
        self.source = source
        self.run = Run()
        self.state = StateTracker(self.run)
        self.banner = banner
        """The verdict of the group of runs that this one is in."""
        self.open: Step | None = None
        """The agent's turn, until its result or its answer comes."""
        self.action = ""
        self.batch: list[Step] = []
        """The steps that acted one after another, with no thought or result between them."""
        self.number = 0
        self.closed = False
        self.in_chain = False

    def ends_before(self, block: Block) -> bool:
        if not self.run.steps:
            return bool(self.run.task) and block.kind in ("task", "banner")
        if block.kind in STEP_KINDS:
            return block.number is not None and block.number <= 1 < self.number
        return block.kind in ("task", "instructions", "chain", "banner") or (
            self.closed and block.kind == "user"
        )

    def finish(self) -> Run:
        run = self.run
        self.state.finish()
        for step in run.steps:
            if not (step.calls or step.text or step.error) and step.role == "agent" and self.in_chain:
                step.thought, step.text = "", step.thought
        calls = [call for step in run.steps for call in step.calls]
        if self.in_chain and len(calls) > 1 and all(call.result is None for call in calls):
            run.warnings.append(_GLUED_RESULTS)
        graded = _GRADED.match(calls[-1].result or "") if calls else None
        if run.outcome == "unknown":
            run.outcome = verdict(graded[1] or graded[2]) if graded else self.banner
        return run

    def add(self, block: Block) -> None:
        text = without_rules(block.text)
        self.number = block.number or self.number if block.kind in STEP_KINDS else self.number
        match block.kind:
            case "task" | "user" if not self.run.task and not self.run.steps:
                self.run.task = text
            case "instructions":
                self.run.instructions = joined(self.run.instructions, text)
            case "user":
                self._new_step(block, "user").text = text
            case "thought" | "prose":
                self._think(block, text)
            case "action":
                self._act(block, text)
            case "input":
                self._take_input(block, text)
            case "patch":
                self._patch(block, text)
            case "invocation":
                self._invoke(block, text)
            case "observation":
                self._observe(block, text)
            case "answer" | "reply":
                self._turn(block).text, self.open = text, None
            case "crash":
                self._turn(block).error, self.open = text, None
            case _:
                self._frame(block, text)

    def _frame(self, block: Block, text: str) -> None:
        """What stands around the steps. A gold answer is read past and never kept."""
        first_line, _, rest = text.partition("\n")
        self.closed = self.closed or (bool(self.run.steps) and block.kind != "stray")
        if block.kind == "banner":
            self.banner = _BANNERS.get(block.label.split()[-2], "unknown")
        elif block.kind == "verdict":
            self.run.outcome = "failed" if FAILURE.match(first_line) else verdict(first_line)
        elif block.kind == "summary":
            summary = as_object(from_repr(decoded(first_line.strip())))
            self.run.outcome = outcome_of(summary)
            self.run.task = self.run.task or as_word(summary.get("input"))
        elif block.kind == "chain":
            self.in_chain = True
            self._think(block, rest.strip())
        elif block.kind == "stray" and text:
            self.source.stray_lines += range(block.line, block.line + text.count("\n") + 1)

    def _new_step(self, block: Block, role: Role) -> Step:
        self.source.limits.check_steps(len(self.run.steps) + 1)
        actor = "assistant" if role == "agent" else role
        step = Step(step=len(self.run.steps) + 1, actor=actor, role=role, place=f"line {block.line}")
        self.run.steps.append(step)
        self.source.keep(step, block.written.rstrip())
        self.open = step if role == "agent" else None
        return step

    def _turn(self, block: Block) -> Step:
        """The turn that has only thought so far, or else a new one."""
        if self.open is None or self.open.calls:
            return self._new_step(block, "agent")
        self.source.keep(self.open, block.written.rstrip())
        return self.open

    def _think(self, block: Block, text: str) -> None:
        if text:
            step = self._turn(block) if self.open and has_room(self.open) else self._new_step(block, "agent")
            step.thought = joined(step.thought, text)

    def _act(self, block: Block, text: str) -> None:
        self.batch = self.batch if self.open and self.open.calls else []
        step, self.action = self._turn(block), text
        if step.step == 1 and not step.thought and (unlabelled := _FIRST_THOUGHT.search(self.run.task)):
            self.run.task, step.thought = self.run.task[: unlabelled.start()].strip(), unlabelled[0].strip()
        if aloud := _THINKING_ALOUD.match(text):
            step.thought = joined(step.thought, text[aloud.end() :].removesuffix("]"))
            return
        call = parse_action(text)
        if is_answer(call):
            step.text, self.open = call.arguments, None
        else:
            step.calls.append(call)
            self.batch.append(step)

    def _take_input(self, block: Block, text: str) -> None:
        step = self.open if self.open and self.open.calls else self._turn(block)
        call = parse_action(self.action if step.calls else "", text)
        self.source.keep(step, block.written.rstrip())
        step.calls, step.text = ([], text) if is_answer(call) else ([call], step.text)

    def _patch(self, block: Block, text: str) -> None:
        """A patch belongs to the turn under way, or to the one whose result it follows."""
        last = self.run.steps[-1] if self.run.steps else None
        step = last if last and last.role == "agent" and not last.state else self._new_step(block, "agent")
        self.source.keep(step, block.written.rstrip())
        self.state.patch(step, from_repr(decoded(text.strip("`").removeprefix("json").strip())), None)

    def _invoke(self, block: Block, text: str) -> None:
        """A tool-calling agent's line. Without colours, its result is the rest of the block."""
        opening = _INVOCATION.match(text)
        if not opening:
            self._think(block, text)
            return
        end = _INVOCATION_END.search(text, opening.end())
        step, rest = self._turn(block), text[end.end() :].strip() if end else ""
        step.calls.append(Call(name=opening[1], arguments=text[opening.end() : end.start() if end else None]))
        if rest.startswith("responded: "):
            said, _, rest = rest.removeprefix("responded: ").partition("\n\n")
            step.thought = joined(step.thought, said)
        if rest:
            self._observe(block, rest.strip())

    def _observe(self, block: Block, text: str) -> None:
        if self.open and self.open.calls:
            self.source.keep(self.open, block.written.rstrip())
            give_result(self.open.calls[-1], text)
            self.open = None
        elif len(self.batch) > 1 and self.batch[-1] is self.run.steps[-1] and self._answer_in_order(text):
            self.source.keep(self.batch[-1], block.written.rstrip())
        elif text and not (self.open and _THINKING_ALOUD.match(self.action)):
            self._new_step(block, "environment").text = text

    def _answer_in_order(self, text: str) -> bool:
        """Several results after several actions: each earlier result belongs one action further back."""
        calls = [call for step in self.batch[-_MAX_BATCH:] for call in step.calls]
        results = [*(call.result for call in calls if call.result is not None), text]
        if len(results) > len(calls):
            return False
        for call, result in zip(calls[-len(results) :], results, strict=True):
            call.result, call.error = result, result_failed(result)
        return True
