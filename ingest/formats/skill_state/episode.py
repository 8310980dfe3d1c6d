"""Builds one run from SKILL.state rows."""

import re

from ...files.source import Source
from ...headers import stated_rules, stated_task
from ...outcomes import give_result, is_error_flag, outcome_of
from ...records import Call, Run, Step
from ...state.tracking import StateTracker
from ...values import Object, Row, as_object, as_text, as_time, as_word, decoded, first, joined
from . import spellings
from .spellings import observation_text

_PROMPT_STATE = re.compile(
    r"^[ #*]{0,4}(?:[\w ]{0,30} )?State\**:\**\s*+(?:```(?:json)?\s*+)?(?=\{)", re.M | re.I
)
_DESCRIBING = ("task", "goal", "instructions", "initial_state", "success", "outcome", "failed", "status")


class Episode:
    """Add rows in order, then take ``finish()``."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.run = Run()
        self._tracker = StateTracker(self.run)
        self._reason = ""
        self._skipped = 0
        self._unanswered: list[Call] = []
        self._shown = ""
        self._bare_state_is_after: bool | None = None

    @property
    def has_steps(self) -> bool:
        return bool(self.run.steps)

    def describe(self, fields: Object) -> None:
        """Take what a header, a footer or a wrapper says about the whole run."""
        run = self.run
        run.task = run.task or stated_task(fields)
        spec = as_text(
            first(
                fields, "instructions", "skill_spec", "spec", "system_prompt", "system", "procedure", "skill"
            )
        )
        spec = spec if len(spec.split()) > 1 or not spec.isascii() else ""
        run.instructions = run.instructions or joined(spec, stated_rules(fields))
        run.model = run.model or as_word(fields.get("model")) or None
        run.state_schema = run.state_schema or as_object(first(fields, "state_schema", "schema")) or None
        if isinstance(initial := decoded(first(fields, "initial_state", "initialState")), dict):
            self._tracker.start(initial)
        run.outcome = outcome_of(fields, run.outcome)
        self._reason = as_word(first(fields, "fail_reason", "failure_reason")) or self._reason
        if spellings.RECORDING in fields:
            run.format = "recording"

    def add(self, row: Row) -> None:
        fields = as_object(row.value)
        if spellings.is_step(fields):
            self._add_step(spellings.unwrap_reply(fields), row)
        elif any(key in fields for key in (spellings.RECORDING, "state_schema", "reward", *_DESCRIBING)):
            self.describe(fields)
        else:
            self._skipped += 1

    def _add_step(self, fields: Object, row: Row) -> None:
        self.source.limits.check_steps(len(self.run.steps) + 1)
        if not self.run.steps:
            self._open(fields)
        self._note_state_before(fields)
        seen = first(fields, *spellings.OBSERVATION)
        step = Step(
            step=len(self.run.steps) + 1,
            actor=as_word(first(fields, "actor", "agent")) or "agent",
            observation=self._unseen(observation_text(seen)),
            thought=as_text(first(fields, *spellings.REASONING)),
            text=as_text(fields.get("final_answer")),
            calls=spellings.calls_of(fields),
            usage=spellings.usage_of(fields),
            time=as_time(first(fields, "time", "timestamp") or as_object(seen).get("timestamp")),
            place=row.place,
        )
        self.run.steps.append(step)
        self.source.keep(step, row.value)
        self._answer(step, fields)
        self._track(step, fields)
        if fields.get("done") is True and self.run.outcome == "unknown":
            self.run.outcome = outcome_of(fields)

    def _open(self, fields: Object) -> None:
        """The first step's prompt holds the instructions and the state, and its observation the task."""
        self.describe({key: fields[key] for key in ("task", "model", "state_schema") if key in fields})
        prompt = as_word(fields.get("prompt"))
        if shown := _PROMPT_STATE.search(prompt):
            if isinstance(state := decoded(prompt[shown.end() :].partition("```")[0]), dict):
                self._tracker.start(state)
            prompt = prompt[: shown.start()]
        self.run.instructions = self.run.instructions or prompt.strip()
        self.run.task = self.run.task or observation_text(first(fields, *spellings.OBSERVATION))

    def _unseen(self, observation: str) -> str:
        """An observation answers the action before it, where that has no result of its own."""
        if self._unanswered and observation:
            give_result(self._unanswered[-1], observation)
            return ""
        return "" if observation == self._shown else observation

    def _answer(self, step: Step, fields: Object) -> None:
        result = first(fields, *spellings.RESULT, *spellings.NEXT_OBSERVATION)
        flag = first(fields, "env_error", "is_error", "action_error", "error")
        if result is None and as_word(flag) and is_error_flag(flag) and not spellings.rejection(fields):
            result = flag
        text = observation_text(result)
        failed = None if flag is None else is_error_flag(flag)
        self._unanswered, self._shown = [], ""
        if not step.calls:
            step.error = text if failed and not spellings.rejection(fields) else ""
        elif result is not None:
            give_result(step.calls[-1], text, failed)
            self._shown = text
        else:
            step.calls[-1].error = bool(failed)
            self._unanswered = step.calls

    def _note_state_before(self, fields: Object) -> None:
        before = decoded(first(fields, *spellings.STATE_BEFORE))
        if before is None and self._is_bare_state_after(fields) is False:
            before = fields.get("state")
        if isinstance(before, dict):
            self._tracker.shown(before)

    def _is_bare_state_after(self, fields: Object) -> bool | None:
        """A key named just "state" is the state after the step if it already holds the step's patch."""
        state, patch = fields.get("state"), first(fields, *spellings.PATCH)
        if self._bare_state_is_after is None and isinstance(state, dict) and not spellings.rejection(fields):
            self._bare_state_is_after = self._tracker.holds_patch(state, patch)
        return self._bare_state_is_after

    def _track(self, step: Step, fields: Object) -> None:
        after = decoded(first(fields, *spellings.STATE_AFTER))
        if after is None and self._bare_state_is_after is not False:
            after = fields.get("state")
        if isinstance(after, dict) or any(key in fields for key in spellings.PATCH):
            self._tracker.patch(step, first(fields, *spellings.PATCH), spellings.rejection(fields))
        if isinstance(after, dict):
            self._tracker.record(step, after)

    def finish(self) -> Run:
        run = self.run
        if run.steps and self._reason and run.outcome != "passed":
            run.steps[-1].error = run.steps[-1].error or self._reason
        if self._skipped:
            run.warnings.append(f"skipped rows that are not steps ({self._skipped})")
        self._tracker.finish()
        return run
