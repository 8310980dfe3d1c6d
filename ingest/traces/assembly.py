"""Turns the spans of one trace into a run. Each model call repeats the history; only what is new is kept."""

from collections import Counter
from dataclasses import dataclass, field

from ..chat import (
    Message,
    Result,
    Transcript,
    answer_together,
    looks_like_result,
    parse_message,
    resolve_text_calls,
    split_prose,
    written_actions,
)
from ..files.source import Source
from ..outcomes import give_result
from ..records import Call, Run, Step
from ..values import Json, as_object, decoded, joined
from .opening import persona_of, read_opening
from .payloads import input_messages, output_message, parsed, tool_arguments, tool_result
from .span import Span
from .tree import Placed, in_order

_NO_CONTENT = "the spans hold no prompts or replies; turn on content capture in the instrumentation"


@dataclass(eq=False)
class _Agent:
    """One agent's part of the trace."""

    name: str
    caller: Message | None = None
    """The turn that delegated to it."""
    last: Message | None = None
    persona: str = ""
    """Where spans do not tell agents apart, the openings of their system prompts do."""
    sub_agent: "_Agent | None" = None
    prompt: str = ""
    heard: set[tuple[int, str]] = field(default_factory=set)
    runs_text: bool = False


def read_trace(spans: list[Span], source: Source, run: Run | None = None) -> Run:
    source.limits.check_steps(len(spans) // 20)
    return _Assembly(Transcript(source, run), in_order(spans)).read()


class _Assembly:
    def __init__(self, transcript: Transcript, spans: list[Placed]) -> None:
        self.transcript, self.run, self.spans = transcript, transcript.run, spans
        self.turns: list[tuple[_Agent, Message]] = []
        self.agents: dict[Span | None, _Agent] = {None: _Agent("assistant")}
        self.personas = {span: persona_of(span) for span, _ in spans if span.kind == "model"}
        self.calls_left = Counter(self.personas.values())
        self.calls: dict[str, Call] = {}
        self.running: list[tuple[Span, Message]] = []
        """The latest tool spans, with the turn that each answers."""

    def read(self) -> Run:
        opening, self.agents[None].prompt = read_opening(self.run, [span for span, _ in self.spans])
        for span, owner in self.spans:
            agent = self.agents.get(owner, self.agents[None])
            if span.kind == "agent":
                self.agents[span] = _Agent(_readable(span.name) or agent.name, self._caller(span, agent))
            elif span.kind == "tool":
                self.agents[span] = _Agent(span.name, self._add_tool(span, agent))
            elif span.kind == "model":
                self._add_model(span, self._speaker(span, agent), is_opening=span is opening)
        if not self.turns:
            self._fall_back_on_the_root()
        elif not self.personas:
            self._add_closing_reply()
        return self._finish()

    def _speaker(self, span: Span, agent: _Agent) -> _Agent:
        """With model spans alone, a sub-agent shows as another system prompt while a call is open."""
        persona = self.personas[span]
        agent.persona = agent.persona or persona
        waits = agent.last is not None and not any(call.result is not None for call in agent.last.calls)
        self.calls_left[persona] -= 1
        resumes = self.calls_left[agent.persona] > 0
        if persona == agent.persona or not (agent.last and waits and resumes and _acts(agent.last)):
            return agent
        if agent.sub_agent is None or agent.sub_agent.caller is not agent.last:
            agent.sub_agent = _Agent("sub-agent", agent.last)
        return agent.sub_agent

    def _caller(self, span: Span, outer: _Agent) -> Message | None:
        """An agent used as a tool is not always recorded below the tool's span, but runs within its time."""
        around = (turn for tool, turn in reversed(self.running) if _runs_within(span, tool))
        return outer.last or outer.caller or next(around, None)

    def _add(self, agent: _Agent, message: Message, span: Span) -> Message:
        message.place, message.rows, message.time = span.place, [span.raw], span.start
        self.turns.append((agent, message))
        self.calls.update({call.id: call for call in message.calls if call.id})
        if message.role == "agent":
            agent.last = message
        return message

    def _add_model(self, span: Span, agent: _Agent, *, is_opening: bool) -> None:
        raws = input_messages(span.input)
        if is_opening and not self.turns:
            self._add_earlier_turns(parsed(raws), agent, span)
        previous = agent.last
        news, continues = _since_last_reply(raws)
        reply = output_message(span.output)
        for message in news:
            for result in message.results if previous else []:
                self._answer(result, previous, agent)
            if message.role != "user" or not message.text.strip() or (is_opening and not continues):
                continue
            if not continues:
                reply.observation = joined(reply.observation, self._new_part(message.text, agent))
            elif (len(raws), message.text) not in agent.heard:
                agent.heard.add((len(raws), message.text))
                self._hear(message, previous, agent, span)
        if is_opening:
            agent.prompt = self.agents[None].prompt
        reply.usage, reply.model = span.usage or reply.usage, span.model or reply.model
        reply.error = span.error or reply.error
        self._add(agent, reply, span)

    def _add_earlier_turns(self, messages: list[Message], agent: _Agent, span: Span) -> None:
        """The first call of a trace may carry a conversation that began before it."""
        replies = [index for index, message in enumerate(messages) if message.role == "agent"]
        for message in messages[replies[0] : replies[-1] + 1] if replies else []:
            self._add(agent, message, span).time = None

    def _new_part(self, prompt: str, agent: _Agent) -> str:
        """What a prompt adds, for agents that are sent one growing text instead of messages."""
        known, agent.prompt = agent.prompt, prompt
        if known and prompt.startswith(known) and agent.last:
            added = prompt[len(known) :].rpartition(agent.last.text.strip() or "\0")[2]
            if looks_like_result(added):
                self._answer(Result(added.removesuffix("Thought:").strip()), agent.last, agent)
                return ""
            return added.strip()
        repeats = prompt == self.run.task or any(
            prompt in call.arguments for call in (agent.caller or Message("agent")).calls
        )
        return "" if repeats else prompt

    def _hear(self, message: Message, previous: Message | None, agent: _Agent, span: Span) -> None:
        if previous and looks_like_result(message.text):
            self._answer(Result(message.text), previous, agent)
        else:
            message.role, message.results = "environment" if agent.caller else "user", []
            self._add(agent, message, span)

    def _answer(self, result: Result, previous: Message | None, agent: _Agent) -> None:
        """A result seen in the next prompt, for a call that had no span of its own."""
        if previous and not previous.calls:
            resolve_text_calls([previous], "", assume=True)
            agent.runs_text = agent.runs_text or bool(previous.calls)
        made = previous.calls if previous else []
        # A tool's span may record an empty object where the model was given the real result.
        blank = [call for call in made if call.result == "{}" and call.name == result.name]
        if blank and all(call.result != result.text for call in made):
            blank[0].result = None
        waiting = [call for call in made if call.result is None]
        call = self.calls.get(result.id or "")
        if call and call.result is not None and waiting and waiting[0].id == result.id:
            call = None  # the id is used again
        if call is None and len(waiting) > 1 and not result.id and looks_like_result(result.text):
            answer_together(waiting, result.text)
        elif (call := call or next(iter(waiting), None)) and call.result is None:
            give_result(call, result.text, result.error)

    def _add_tool(self, span: Span, agent: _Agent) -> Message:
        result, arguments = tool_result(span.output), tool_arguments(span.input)
        turn = agent.last or (self.turns[-1][1] if self.turns and not agent.caller else None)
        call = _matching_call(turn.calls if turn else [], span.call_id or result.id, span.name, arguments)
        known = self.calls.get(span.call_id or result.id or "")
        if known and known.name == span.name and (call is None or call.id != known.id):
            call = known  # the clocks put this span after the next model call
        if call is None or turn is None:
            call = Call(name=span.name, arguments=arguments, id=span.call_id or None)
            # Calls made from one reply's code belong to it; with no reply recorded, each is a step.
            if turn is None or turn.role != "agent" or not _wrote_its_calls(turn):
                turn = self._add(agent, Message("agent"), span)
            elif not turn.calls:
                split_prose(turn, span.name)
            turn.calls.append(call)
        if span.error:
            give_result(call, result.text or span.error, failed=True)
        elif span.output is not None:
            give_result(call, result.text, result.error)
        turn.rows.append(span.raw)
        self.running = [*self.running[-50:], (span, turn)]
        return turn

    def _fall_back_on_the_root(self) -> None:
        """An export of root spans alone still holds the final state's messages."""
        for span, _ in self.spans[:1]:
            messages = parsed(input_messages(as_object(decoded(span.output)).get("messages")))
            if span.output and not messages:
                messages = [output_message(span.output)]
            for message in messages:
                self._add(self.agents[None], message, span)

    def _add_closing_reply(self) -> None:
        """With no model spans, as in traces of the Claude Agent SDK, only the agent's span has its answer."""
        span = next((span for span, _ in self.spans if span.kind == "agent"), None)
        if span and isinstance(answer := decoded(span.output), str) and answer:
            self._add(self.agents[span], Message("agent", answer), span).time = span.end

    def _finish(self) -> Run:
        for agent in self.agents.values():
            if agent.runs_text and agent.last:
                resolve_text_calls([agent.last], "", assume=True)
        steps: dict[int, Step | None] = {}
        for agent, message in self.turns:
            caller = steps.get(id(agent.caller))
            self.transcript.actor, self.transcript.parent = agent.name, caller.step if caller else None
            steps[id(message)] = self.transcript.add(message)
        self.transcript.parent = None
        root = self.spans[0].span if self.spans else None
        if root and root.error and root.kind != "tool":
            self.transcript.fail(root.error, root.place)
        if (
            self.run.steps
            and not self.run.warnings
            and not any(step.text or step.thought or step.calls or step.error for step in self.run.steps)
        ):
            self.run.warnings.append(_NO_CONTENT)
        return self.transcript.finish()


def _readable(name: str) -> str:
    """An agent that was given no name is often named by a UUID."""
    return "" if len(name) == 36 and name.count("-") == 4 else name


def _runs_within(inner: Span, outer: Span) -> bool:
    if not (inner.start and inner.end and outer.start and outer.end):
        return False
    return outer.start <= inner.start < inner.end <= outer.end


def _acts(turn: Message) -> bool:
    return bool(turn.calls or written_actions(turn.text))


def _since_last_reply(raws: list[Json]) -> tuple[list[Message], bool]:
    """The messages after the model's last reply, and whether the prompt holds such a reply."""
    news: list[Message] = []
    for message in filter(None, map(parse_message, reversed(raws))):
        if message.role == "agent":
            return news[::-1], True
        news.append(message)
    return news[::-1], False


def _matching_call(calls: list[Call], call_id: str | None, name: str, arguments: str) -> Call | None:
    """By id, then by name and arguments, then by name."""
    waiting = [call for call in calls[-200:] if call.result is None]
    named = [call for call in waiting if call.name == name]
    same = [call for call in named if len(named) > 1 and decoded(call.arguments) == decoded(arguments)]
    by_id = [call for call in (*same, *named, *waiting) if call_id and call.id == call_id]
    return next(iter(by_id or same or named), None)


def _wrote_its_calls(turn: Message) -> bool:
    return bool(turn.text or turn.thought) and not any(call.id for call in turn.calls)
