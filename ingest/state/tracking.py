"""Follows an agent's state while its log is read, so that each step keeps only what changed."""

import json
from collections import Counter

from ..records import Run, StateChange, StateEdit, Step
from ..values import Json, Object, as_text, decoded
from .patches import apply_edit, copy_value, merge_edits, operation_edits, same_value, state_diff, value_at

_OPERATION_LISTS = ("ops", "operations")
_GROUPED = {"set": "set", "delete": "delete", "unset": "delete"}


class StateTracker:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.state: Object = {}
        self._last: Step | None = None
        self._pending: list[StateEdit] = []
        """The last patch, held back until it is known whether the log records the state that followed."""
        self._problems: Counter[str] = Counter()

    def start(self, state: Object) -> None:
        if self._last is None:
            self.run.initial_state, self.state = state, copy_value(state)

    def shown(self, state: Object) -> None:
        """Take the state that the next step began in."""
        if self._last is None:
            self.start(state)
        else:
            self.record(self._last, state)

    def patch(self, step: Step, patch: Json, rejected: str | None = None) -> None:
        """Take a step's patch: a merge patch, operations, or text that may not parse."""
        self._commit()
        text, patch = as_text(patch), decoded(patch)
        if isinstance(patch, dict | list):
            edits = self._edits(self.state, patch, self._problems)
        else:
            # No runtime can have applied it. The log gives no reason, so the patch stands as its own.
            edits, rejected = [], rejected or text.strip() or None
        step.state = StateChange(text=text, edits=edits, rejected=rejected)
        self._last, self._pending = step, [] if rejected else edits

    def record(self, step: Step, state: Object) -> None:
        """Take the state that the log records after a step. It is trusted over the patch."""
        if step is not self._last:
            self._commit()
        change = step.state = step.state or StateChange()
        if self.run.initial_state is None and not self.state and change.edits:
            self._assume_start(state, change)
        edits = list(state_diff(self.state, state))
        if self._pending and not edits and not self._holds(state, self._pending):
            change.rejected = _failure(step)
        change.recorded = (change.recorded or []) + edits
        self._last, self._pending = step, edits
        self._commit()

    def holds_patch(self, state: Object, patch: Json) -> bool | None:
        """Whether a state already has all that a patch asks for; None for a patch that asks for nothing."""
        edits = self._edits(state, patch, Counter()) if isinstance(patch, dict | list) else []
        return self._holds(state, edits) if edits else None

    def finish(self) -> None:
        self.run.warnings += [
            f"could not replay {problem} ({count})" for problem, count in self._problems.most_common(5)
        ]

    def _commit(self) -> None:
        for edit in self._pending:
            apply_edit(self.state, edit)
        self._pending = []

    def _assume_start(self, first_recorded: Object, change: StateChange) -> None:
        """With no initial state in the log, whatever the first patch did not write was there before it."""
        initial = copy_value(first_recorded)
        change.edits = self._edits(initial, decoded(change.text), Counter())
        for edit in [] if change.rejected else change.edits:
            apply_edit(initial, StateEdit(path=edit.path, delete=True))
        self.run.initial_state, self.state = initial, copy_value(initial)

    @staticmethod
    def _holds(state: Object, edits: list[StateEdit]) -> bool:
        return all(_is_done(value_at(state, edit.path), edit) for edit in edits)

    @staticmethod
    def _edits(state: Object, patch: Json, problems: Counter[str]) -> list[StateEdit]:
        operations = _operations(state, patch)
        if operations is None:
            return list(merge_edits(state, patch))
        edits: list[StateEdit] = []
        scratch = dict(state)
        owned: set[str] = set()
        for operation in operations:
            try:
                found = operation_edits(scratch, operation)
            except ValueError as error:
                problems[str(error)[:80]] += 1
                continue
            edits += found
            for edit in found if len(operations) > 1 else ():
                _apply_to_copy(scratch, edit, owned)
        return edits


def _apply_to_copy(scratch: Object, edit: StateEdit, owned: set[str]) -> None:
    """A later operation sees the earlier ones, but the real state must not, as the patch may be rejected."""
    node = scratch
    for depth, key in enumerate(edit.path, 1):
        child, name = node.get(key), json.dumps(edit.path[:depth])
        if isinstance(child, dict | list) and name not in owned:
            node[key] = child = child.copy()
            owned.add(name)
        if not isinstance(child, dict):
            break
        node = child
    apply_edit(scratch, edit)


def _operations(state: Object, patch: Json) -> list[Json] | None:
    """A patch as a list of operations; None for a merge patch, whose keys are the state's own."""
    if isinstance(patch, list):
        return patch
    if not patch or any(key in state for key in patch):
        return None
    for key in _OPERATION_LISTS:
        if isinstance(listed := patch.get(key), list) and all(isinstance(item, dict) for item in listed):
            return listed
    if not patch.keys() <= _GROUPED.keys() or not all(isinstance(v, dict | list) for v in patch.values()):
        return None
    return [{"op": _GROUPED[name], **_target(group, item)} for name, group in patch.items() for item in group]


def _target(group: Json, item: Json) -> Object:
    if isinstance(group, dict):
        return {"path": item, "value": group[item]}
    return item if isinstance(item, dict) else {"path": item}


def _is_done(found: Json, edit: StateEdit) -> bool:
    if edit.extend and isinstance(found, list) and isinstance(edit.value, list):
        found = found[len(found) - len(edit.value) :]
    return same_value(found, edit.value)


def _failure(step: Step) -> str | None:
    """Some runtimes discard the patch of an action that fails, and log no other reason."""
    failed = next((call for call in step.calls if call.error and call.result), None)
    return (failed.result or "").strip().partition("\n")[0] if failed else None
