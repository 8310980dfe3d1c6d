"""A run as a task graph: which steps had to wait for which, and so what a repair must redo."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from trajdebug.analysis import shell
from trajdebug.analysis.effects import Effect, name_words, resources_of
from trajdebug.analysis.graph import DependencyGraph
from trajdebug.compare.arguments import flat_arguments, is_wording
from trajdebug.config import Config
from trajdebug.ingest import Call, Run, Step
from trajdebug.repair.nesting import Nesting
from trajdebug.repair.records import Scope

_CLOSING_WORDS = {"done", "finish", "submit", "answer", "close"}


class TaskGraph:
    """The dependency graph, plus the orderings that no shared value shows."""

    def __init__(self, run: Run, config: Config | None = None) -> None:
        self.run = run
        self.graph = DependencyGraph(run, config)
        self.nesting = Nesting(run)
        self.needs: dict[int, set[int]] = {
            step.step: {edge.source for edge in self.graph.dependencies(step.step) if edge.source}
            for step in run.steps
        }
        """For each step, the earlier steps that it rests on."""
        self._prompted_by: dict[int, list[int]] = {}
        self._changed = {step.step: _changed_by(step, self.graph.effects[step.step]) for step in run.steps}
        self._add_objects()
        self._add_state()
        self._add_turns()
        self._add_program_runs()
        self._add_returns()

    def redo(self, critical: int) -> tuple[list[int], Scope | None]:
        """The smallest part to redo, and the sub-agent's turn or plan item that it was raised to."""
        affected = self._with_dependents([critical])
        scope = self.nesting.common_scope(critical, affected)
        # However the error reached it, a failed run's last word does not stand.
        last = max((step.step for step in self.run.steps if step.role == "agent"), default=critical)
        closing = [last] if last > critical and _is_last_word(self.run.step(last)) else []
        return sorted(self._with_dependents([*affected, *closing, *(scope.steps if scope else [])])), scope

    def stages(self) -> list[list[int]]:
        """Each step in the earliest stage after what it rests on, and after whatever prompted it."""
        stages: list[list[int]] = []
        level: dict[int, int] = {}
        for step in self.run.steps:
            waits = [level[source] for source in (*self.needs[step.step], *self._prompted_by[step.step])]
            level[step.step] = stage = max(waits, default=-1) + 1
            if stage == len(stages):
                stages.append([])
            stages[stage].append(step.step)
        return stages

    def direct_edges(self) -> list[tuple[int, int]]:
        """The dependencies that no chain of others implies, which is all that a drawing needs."""
        edges = []
        behind: dict[int, int] = {}  # a bit for each step that this one rests on, however indirectly
        for step, sources in self.needs.items():
            behind[step] = 0
            for source in sorted(sources, reverse=True):
                if not behind[step] >> source & 1:
                    edges.append((source, step))
                    behind[step] |= behind[source] | 1 << source
        return edges

    def _with_dependents(self, steps: Iterable[int]) -> set[int]:
        reached = set(steps)
        for step, sources in self.needs.items():
            if not reached.isdisjoint(sources):
                reached.add(step)
        return reached

    def _add_objects(self) -> None:
        """A call rests on the last change to anything that it names; a change, on the looks since then."""
        last_change: dict[str, int] = {}
        looks: dict[str, list[int]] = defaultdict(list)
        for step in self.run.steps:
            needs, changed = self.needs[step.step], self._changed[step.step]
            named = {name for call in step.calls for name in _names(call)}
            needs.update(last_change[name] for name in named & last_change.keys())
            for thing in changed:
                needs.update(looks.pop(thing, []))
                last_change[thing] = step.step
            if step.calls and not changed:
                for name in named | self.graph.used[step.step]:
                    looks[name].append(step.step)

    def _add_state(self) -> None:
        """A call rests on each entry of the agent's state that is filed under a name which it uses."""
        writers: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
        for step in self.run.steps:
            names = {word for call in step.calls for name in _names(call) for word in (name, *name.split())}
            for name in names & writers.keys():
                self.needs[step.step].update(writers[name].values())
            for edit in step.state.edits if step.state and not step.state.rejected else ():
                for key in edit.path[1:] or edit.path:
                    writers[key][tuple(edit.path)] = step.step

    def _add_turns(self) -> None:
        threads: dict[int | None, list[Step]] = defaultdict(list)
        for step in self.run.steps:
            threads[self.nesting.parent.get(step.step)].append(step)
        for thread in threads.values():
            self._follow_messages(thread)
            for before, step in pairwise(thread):
                announced = before.role == "agent" and _is_message(before)
                if announced or any(call.error for call in before.calls):
                    self.needs[step.step].add(before.step)
                if step.observation:
                    self._prompted_by[step.step] = [before.step]

    def _follow_messages(self, thread: list[Step]) -> None:
        """A message answers the last one and reports on the calls since; a change acts on the last one."""
        last_message: list[int] = []
        calls_since: list[int] = []
        for step in thread:
            self._prompted_by[step.step] = last_message
            if _is_message(step):
                self.needs[step.step].update(last_message, calls_since)
                last_message, calls_since = [step.step], []
                continue
            calls_since.append(step.step)
            if any(effect != "read" for effect in self.graph.effects[step.step]):
                self.needs[step.step].update(last_message)

    def _add_program_runs(self) -> None:
        """A program may read or write any file without naming it, as a test run or a patching script does."""
        last_run: list[int] = []
        edits_since: list[int] = []
        for step in self.run.steps:
            if any(
                command and not shell.only_inspects(command) for command in map(shell.command_of, step.calls)
            ):
                self.needs[step.step].update(last_run, edits_since)
                last_run, edits_since = [step.step], []
            elif self._changed[step.step]:
                self.needs[step.step].update(last_run)
                edits_since.append(step.step)

    def _add_returns(self) -> None:
        """What uses a delegated call's result rests on the sub-agent's work, which produced that result."""
        for opener in self.nesting.children:
            *_, last = work = self.nesting.subtree(opener)
            for step in range(last + 1, len(self.run.steps) + 1):
                if opener in self.needs[step]:
                    self.needs[step].update(work)


def _names(call: Call) -> list[str]:
    return [
        value
        for path, value in flat_arguments(call).items()
        if 0 < len(value) <= 200 and not is_wording(path, value)
    ]


def _changed_by(step: Step, effects: list[Effect]) -> list[str]:
    """What a step's calls change. Where no argument is an id or a path, the first one is taken for it."""
    changes = (
        call for call, effect in zip(step.calls, effects, strict=True) if effect != "read" and not call.error
    )
    return [thing for call in changes for thing in resources_of(call) or _names(call)[:1]]


def _is_message(step: Step) -> bool:
    return not step.calls and not step.state


def _is_last_word(step: Step) -> bool:
    """Whether a run's last step hands in its result. An agent with only a shell does that by a command."""
    return _is_message(step) or any(
        shell.command_of(call) or _CLOSING_WORDS.intersection(name_words(call.name)) for call in step.calls
    )
