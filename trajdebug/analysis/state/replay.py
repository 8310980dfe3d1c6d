"""Rebuilds the state at any step. Only one state is held at a time, however long the run."""

from collections.abc import Iterator
from typing import Any

from trajdebug.ingest import Run, StateEdit, Step, apply_edit, copy_value

State = dict[str, Any]
Path = tuple[str, ...]


def carries_state(run: Run) -> bool:
    return run.initial_state is not None or any(step.state for step in run.steps)


def committed_edits(step: Step) -> list[StateEdit]:
    """What really happened to the state: the log's own record where it has one, else the patch."""
    if step.state is None:
        return []
    if step.state.recorded is not None:
        return step.state.recorded
    return [] if step.state.rejected else step.state.edits


def replay(run: Run) -> Iterator[tuple[Step, State]]:
    """Yield each step and the state after it: one object, changed in place: copy it to keep it."""
    state: State = copy_value(run.initial_state or {})
    for step in run.steps:
        for edit in committed_edits(step):
            apply_edit(state, edit)
        yield step, state


def state_after(run: Run, step: int) -> State:
    """The state after a step. Step 0 gives the initial state."""
    if step:
        run.step(step)
        return next(state for current, state in replay(run) if current.step == step)
    initial: State = copy_value(run.initial_state or {})
    return initial
