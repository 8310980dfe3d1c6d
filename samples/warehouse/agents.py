"""The agents: a script that can err on purpose, any litellm model, and either one resumed."""

import json
from dataclasses import dataclass
from random import Random
from typing import Any

from trajdebug.ingest import merge_patch

from .faults import FAULTS, Fault, idle_note, wrong_action
from .loop import Agent, Reply, State, Turn
from .policy import Decision, decide


@dataclass
class _Slip:
    """A harmless error that is waiting to be put right."""

    before: State
    after: State
    """What the state should have been before and after the last step."""
    due: int
    misfired: bool = False
    """Whether the last action failed only because of the slip."""


class Script:
    """Follows the policy, but for one ``fault`` and some ``slips``, which it repairs or which do no harm.

    The fault goes in at the first step from ``at`` on that gives it an opening, and never from ``until`` on.
    """

    name = "script"

    def __init__(
        self,
        seed: int,
        *,
        fault: str | None = None,
        at: int = 1,
        until: int | None = None,
        slips: float = 0.08,
    ) -> None:
        self.fault_step: int | None = None
        self.slip_steps: list[int] = []
        self._seed, self._fault, self._at, self._until, self._slips = seed, fault, at, until, slips
        self._slip: _Slip | None = None
        self._next_slip: Fault | None = None
        self._patience = 0

    def reply(self, turn: Turn) -> Reply:
        random = Random(f"{self._seed}:agent:{turn.number}")
        decision = self._inject(turn, random) or self._mend(turn) or self._slip_up(turn, random)
        decision = decision or decide(turn.state, turn.observation)
        patch = json.dumps(merge_patch(turn.state, decision.state))
        if decision.broken:
            patch = patch[:-1] + ",}"
        action = json.dumps({"name": decision.name, "arguments": decision.arguments})
        return Reply(f'{decision.reasoning}\n{{"action": {action}, "state_patch": {patch}}}')

    def _inject(self, turn: Turn, random: Random) -> Decision | None:
        due = self._at <= turn.number and (self._until is None or turn.number < self._until)
        if not self._fault or self.fault_step or self._slip or not due:
            return None
        if decision := FAULTS[self._fault](turn, random):
            self.fault_step = turn.number
        return decision

    def _slip_up(self, turn: Turn, random: Random) -> Decision | None:
        """Once a slip is drawn, it waits for a step where it can be made without changing what is done."""
        if not self._next_slip and random.random() < self._slips:
            self._next_slip = random.choice([*FAULTS.values(), idle_note, idle_note])
            self._patience = turn.number + 15
        fault, sound = self._next_slip, decide(turn.state, turn.observation)
        if not fault or "Error" in turn.observation or sound.name == "done":
            return None
        decision, misfires = fault(turn, random), fault is wrong_action
        if not decision or not (
            misfires or (decision.name, decision.arguments) == (sound.name, sound.arguments)
        ):
            self._next_slip = fault if turn.number < self._patience else None
            return None
        self._next_slip = None
        self.slip_steps.append(turn.number)
        if fault is not idle_note:
            delay = 1 if misfires or decision.broken else random.randint(1, 4)
            self._slip = _Slip(turn.state, sound.state, turn.number + delay, misfires)
        return decision

    def _mend(self, turn: Turn) -> Decision | None:
        """Act on what should have been written, and write it down when it is due or needed."""
        if not (slip := self._slip):
            return None
        intended = slip.before if "Error" in turn.observation else slip.after
        if intended == turn.state and not slip.misfired:
            self._slip = None
            return None
        decision = decide(
            intended, turn.observation.replace("Error", "") if slip.misfired else turn.observation
        )
        self._slip = _Slip(intended, decision.state, slip.due)
        if turn.number < slip.due and decision.state == intended and decision.name != "done":
            decision.state = turn.state
        return decision


class Model:
    """Any model that litellm can call."""

    def __init__(self, name: str, *, api_base: str | None = None, guidance: str = "") -> None:
        self.name = name
        self._api_base = api_base
        self._guidance = guidance

    def reply(self, turn: Turn) -> Reply:
        from trajdebug.llm.catalog import load_litellm

        prompt = f"{self._guidance}\n\n{turn.prompt}".lstrip()
        response = load_litellm().completion(
            model=self.name, api_base=self._api_base, messages=[{"role": "user", "content": prompt}]
        )
        text = response.choices[0].message.content or ""
        return Reply(text, response.usage.prompt_tokens, response.usage.completion_tokens)


class Resumed:
    """Makes the calls of a resume file again, restores its state, and then hands over to another agent."""

    def __init__(self, resume: dict[str, Any], agent: Agent) -> None:
        self.name = agent.name
        self._agent = agent
        self._state = resume["repair"].get("state")
        self._calls = [
            call["function"] for message in resume["messages"] for call in message.get("tool_calls") or []
        ]

    def reply(self, turn: Turn) -> Reply:
        if turn.number > len(self._calls):
            return self._agent.reply(turn)
        call = self._calls[turn.number - 1]
        action = {"name": call["name"], "arguments": json.loads(call["arguments"])}
        last = turn.number == len(self._calls)
        patch = merge_patch(turn.state, self._state) if last and self._state else {}
        return Reply(f"Kept from the earlier run.\n{json.dumps({'action': action, 'state_patch': patch})}")
