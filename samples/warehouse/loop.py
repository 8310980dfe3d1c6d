"""The runtime: prompt, validate, merge, act, and roll back."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from trajdebug import Recorder
from trajdebug.text import estimate_tokens

from . import skill
from .world import Result, Warehouse

Mode = Literal["state", "react"]
State = dict[str, Any]

_OVERTIME = 40


class Turn(NamedTuple):
    """What an agent is given. A model reads the prompt; the script reads the parts that it was made from."""

    number: int
    prompt: str
    state: State
    observation: str


class Reply(NamedTuple):
    text: str
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Agent(Protocol):
    name: str

    def reply(self, turn: Turn) -> Reply: ...


@dataclass
class Parsed:
    reasoning: str
    action: dict[str, Any] | None = None
    patch: State | str = field(default_factory=dict)
    """Text where it is not valid JSON."""
    rejected: str | None = None


def merge(state: Any, patch: Any) -> Any:
    """Objects merge, null deletes, and anything else replaces. The old state is left as it was."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(state) if isinstance(state, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge(merged.get(key), value)
    return merged


def parse_reply(text: str) -> Parsed:
    """The action and the patch are read apart, so that a broken patch does not stop a sound action."""
    parsed = Parsed(text.partition("{")[0].replace("```json", "").strip())
    for label in re.finditer(r'"(action|state_patch)"\s*:\s*', text):
        try:
            value = json.JSONDecoder().raw_decode(text, label.end())[0]
        except json.JSONDecodeError as error:
            if label[1] == "state_patch":
                parsed.patch = text[label.end() :].removesuffix("}")
                parsed.rejected = f"The patch is not valid JSON: {error.msg}"
            continue
        if label[1] == "state_patch":
            parsed.patch, parsed.rejected = value, validate(value)
        elif isinstance(value, dict) and isinstance(value.setdefault("arguments", {}), dict):
            parsed.action = value
    return parsed


def validate(patch: object) -> str | None:
    """Like many runtimes, this one checks only the top level, so a wrong type further in gets through."""
    if not isinstance(patch, dict):
        return "The patch is not an object"
    for key, value in patch.items():
        if key not in skill.INITIAL_STATE:
            return f"The state has no key {key}"
        if not isinstance(value, type(skill.INITIAL_STATE[key])):
            return f"The patch gives {key} a value of the wrong type"
    return None


class Shift:
    """One run of an agent in a warehouse. In ``react`` mode the prompt holds the history, not the state."""

    def __init__(self, world: Warehouse, agent: Agent, mode: Mode = "state") -> None:
        self.world = world
        self.agent = agent
        self.stateful = mode == "state"
        self.state: State = skill.INITIAL_STATE
        self.steps = 0
        self.over = False
        self.passed = False
        self._instructions = skill.instructions(stateful=self.stateful)
        self._history = ""
        self._feedback = ""
        self._unhandled: list[str] = []

    def recorder(self, path: str | Path, *, schema: bool = True) -> Recorder:
        return Recorder(
            path,
            task=skill.TASK,
            instructions=self._instructions,
            model=self.agent.name,
            initial_state=skill.INITIAL_STATE if self.stateful else None,
            state_schema=skill.STATE_SCHEMA if self.stateful and schema else None,
        )

    def run(self, path: str | Path, *, schema: bool = True) -> None:
        with self.recorder(path, schema=schema) as log:
            while not self.over and self.steps < self.world.closing_time + _OVERTIME:
                self.step(log)
            log.finish(passed=self.passed, reason="" if self.over else "The shift ran out of time.")

    def step(self, log: Recorder) -> None:
        self.steps += 1
        events = self._unhandled or self.world.tick()
        observation = "\n".join([self._feedback, *events]).strip()
        prompt = self._prompt(observation)
        reply = self.agent.reply(Turn(self.steps, prompt, self.state, observation))
        parsed = parse_reply(reply.text)
        result = self._act(parsed.action)
        self._feedback = result.text
        if parsed.rejected:
            self._feedback += f"\n{parsed.rejected}. Send it again."
        elif not result.error:
            self.state = merge(self.state, parsed.patch)
        # After a failed action the patch is rolled back and time stands still, so that no event is lost.
        self._unhandled = events if result.error else []
        rolled_back = parsed.rejected or (result.text if result.error and parsed.patch else None)
        self._history += f"Observation: {observation}\n{parsed.reasoning}\n{json.dumps(parsed.action)}\n"
        log.step(
            observation="\n".join(events),
            reasoning=parsed.reasoning,
            patch=parsed.patch if self.stateful else None,
            rejected=rolled_back if self.stateful else None,
            action=parsed.action,
            result=result.text,
            error=result.error,
            prompt_tokens=reply.prompt_tokens or estimate_tokens(prompt),
            completion_tokens=reply.completion_tokens or estimate_tokens(reply.text),
        )

    def _prompt(self, observation: str) -> str:
        memory = f"State: {json.dumps(self.state)}\n" if self.stateful else self._history
        return f"{skill.TASK}\n{self._instructions}\n\n{memory}Observation: {observation}"

    def _act(self, action: dict[str, Any] | None) -> Result:
        if action is None:
            return Result("Error: the reply holds no action.", error=True)
        result = self.world.execute(str(action.get("name")), action["arguments"])
        if action.get("name") == "done":
            self.over = True
            self.passed = not result.error and self.world.clock >= self.world.closing_time
        return result
