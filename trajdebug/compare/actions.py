"""A run as a graph of single actions, the same for every legal order of its steps."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from trajdebug.analysis import shell
from trajdebug.analysis.effects import Effect, resources_of
from trajdebug.analysis.graph import DependencyGraph
from trajdebug.analysis.state.replay import committed_edits
from trajdebug.analysis.values import extract_values
from trajdebug.compare.arguments import Arguments, flat_arguments, flat_patch, is_wording
from trajdebug.config import Config
from trajdebug.ingest import Run, Step

# A value that many results show, such as a project's folder, says nothing of who needed whom.
_MOST_SUPPLIERS = 6
_BYSTANDER_KEY = re.compile(r"(?i)user|customer|client|owner|session|payment|card")
_INTERPRETER = re.compile(r"python[\d.]*|pytest|node|ruby|bash|sh")


@dataclass(frozen=True, kw_only=True)
class Action:
    """One call, one state patch without a call, or one message of an agent."""

    step: int
    message: int | None
    tool: str
    """For a message, the name of its speaker."""
    arguments: Arguments
    wording: str = ""
    """The free prose among the arguments, or the text of the message."""
    effect: Effect = "read"
    failed: bool = False
    is_message: bool = False
    command: str = ""
    """For a call to a shell, the command line."""
    resources: tuple[str, ...] = ()
    decisive: bool = False
    """Whether it changes the world, or gives the answer of a run that changes nothing."""

    @cached_property
    def kind(self) -> tuple[object, ...]:
        """Equal for actions that can stand for each other. In a shell, the file or program is the tool."""
        program = [each.program for each in shell.leading_commands(self.command)] if self.command else []
        return self.tool, self.is_message, self.failed, *(self.command and (self.resources or program)[:1])

    @cached_property
    def identity(self) -> tuple[object, ...]:
        """Equal for two actions that do the same thing."""
        return self.tool, self.is_message, self.failed, *sorted(self.arguments.items())


@dataclass(frozen=True)
class ActionGraph:
    run: Run
    actions: list[Action]
    """In the order of the run. The first stands for the task and whatever the user said."""
    edges: set[tuple[int, int]]
    """(a, b): action b rests on action a."""


def action_graph(run: Run, config: Config | None = None) -> ActionGraph:
    pieces, sources = _split(run)
    graph = DependencyGraph(run.model_copy(update={"steps": pieces}), config)
    actions = [Action(step=0, message=None, tool="", arguments={})]
    node_of = {0: 0}
    for piece, source in zip(pieces, sources, strict=True):
        node_of[piece.step] = len(actions) if piece.role == "agent" else 0
        if piece.role == "agent":
            actions.append(_action(piece, source, graph.effects[piece.step]))
    actions = _without_scratch_work(actions, graph)
    if _ends_in_answer(run, actions):
        actions[-1] = _as_answer(actions[-1])
    edges = {(node_of[source], node_of[target]) for source, target in _edges(graph)}
    return ActionGraph(
        run, actions, {(source, target) for source, target in edges if target not in (0, source)}
    )


def _split(run: Run) -> tuple[list[Step], list[Step]]:
    """Give each call a step of its own, so that calls made together equal the same calls made in turn."""
    pieces: list[Step] = []
    sources: list[Step] = []
    renumbered: dict[int | None, int] = {}
    for step in run.steps:
        if step.role == "agent" and not (step.calls or step.text or step.state):
            continue
        calls = [[call] for call in step.calls] or [[]]
        for index, call in enumerate(calls, 1):
            acts = step.role == "agent" and bool(call)
            update = {
                "step": len(pieces) + 1,
                "calls": call,
                "thought": "",
                "text": "" if acts else step.text,
                "state": step.state if index == len(calls) else None,
                "parent": renumbered.get(step.parent),
            }
            pieces.append(step.model_copy(update=update))
            sources.append(step)
        renumbered[step.step] = len(pieces)
    return pieces, sources


def _action(piece: Step, source: Step, effects: list[Effect]) -> Action:
    patch = committed_edits(piece)
    call = piece.calls[0] if piece.calls else None
    if not call and not patch:
        return Action(
            step=source.step,
            message=source.message,
            tool=source.actor,
            arguments={},
            wording=piece.text,
            is_message=True,
        )
    given = (flat_arguments(call) if call else {}) | flat_patch(patch)
    exact = {path: value for path, value in given.items() if not is_wording(path, value)}
    effect = effects[0] if call else "write"
    failed = bool(call and call.error)
    only_talks = bool(given) and not exact
    return Action(
        step=source.step,
        message=source.message,
        tool=call.name if call else "state patch",
        arguments=exact,
        wording=" ".join(value for path, value in given.items() if path not in exact),
        effect=effect,
        failed=failed,
        command=(call and shell.command_of(call)) or "",
        resources=tuple(resources_of(call)) if call and effect != "read" else (),
        decisive=(bool(patch) or (effect != "read" and not failed)) and not only_talks,
    )


def _without_scratch_work(actions: list[Action], graph: DependencyGraph) -> list[Action]:
    """Scripts that an agent makes up and runs, to try something out, are not among the changes that count."""
    commands = (each for action in actions if action.command for each in shell.parse(action.command).commands)
    executed = {
        PurePosixPath(path).name
        for command in commands
        for path in (
            shell.operands(command)[:1] if _INTERPRETER.fullmatch(command.program) else [command.path]
        )
    }
    scratch = {name for name in executed if name in graph.origins and not graph.origins[name].supplied}
    marked = [
        replace(action, decisive=False)
        if action.resources and scratch.issuperset(PurePosixPath(path).name for path in action.resources)
        else action
        for action in actions
    ]
    return marked if any(action.decisive for action in marked) else actions


def _ends_in_answer(run: Run, actions: list[Action]) -> bool:
    """In a dialogue the last message is a goodbye, and after changes a report; else it is the result."""
    in_dialogue = any(step.role == "user" for step in run.steps[1:])
    return actions[-1].is_message and not in_dialogue and not any(action.decisive for action in actions)


def _as_answer(message: Action) -> Action:
    facts = ", ".join(sorted(extract_values(message.wording)))
    return replace(message, arguments={"answer": facts} if facts else {}, decisive=True)


def _edges(graph: DependencyGraph) -> Iterator[tuple[int, int]]:
    """The dependency graph credits a value's first mention, which reordering changes; this credits all."""
    suppliers = _suppliers(graph)
    for piece in graph.run.steps:
        for edge in graph.dependencies(piece.step):
            if edge.kind != "value":
                if edge.via not in _bystanders(piece):
                    yield edge.source, edge.target
            elif (origin := graph.origins.get(edge.via)) and origin.supplied:
                sources = suppliers.get(edge.via, [0]) if origin.step else [0]
                yield from ((source, edge.target) for source in sources if len(sources) <= _MOST_SUPPLIERS)


def _bystanders(piece: Step) -> set[str]:
    """Who a call is for and how it is paid. Two changes that share only these may come in either order."""
    named = (argument for call in piece.calls for argument in flat_arguments(call).items())
    return {value for path, value in named if _BYSTANDER_KEY.search(path)}


def _suppliers(graph: DependencyGraph) -> dict[str, list[int]]:
    """For each value, the calls that returned it without having been given it."""
    suppliers = defaultdict(list)
    for piece in graph.run.steps:
        for call in piece.calls:
            for value in extract_values(call.result or "") - graph.used[piece.step]:
                suppliers[value].append(piece.step)
    return suppliers
