"""What a step did to the state, and what happened to a key over the run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Literal, NamedTuple

from trajdebug.analysis.state.facts import Change, Fact, changes_of, facts_of, path_text, value_text
from trajdebug.analysis.state.replay import Path, State, committed_edits, state_after
from trajdebug.analysis.state.terms import Vocabulary
from trajdebug.ingest import Run, StateEdit, Step, TrajdebugError, apply_edit, state_diff, value_at
from trajdebug.text import one_line

Verb = Literal["initial", "wrote", "overwrote", "added", "removed", "deleted", "read", "rolled back"]

_READS_A_TERM = 16


class Entry(NamedTuple):
    """One thing that one step did with one key. Values are JSON text."""

    step: int
    actor: str
    verb: Verb
    key: str
    before: str = ""
    after: str = ""

    def __str__(self) -> str:
        values = " → ".join(one_line(value, 80) for value in (self.before, self.after) if value)
        return f"{self.verb} {self.key}{': ' if values else ''}{values}"


class Disagreement(NamedTuple):
    """A key that the log records otherwise than the step's patch would have left it. Values are JSON text."""

    step: int
    key: str
    replayed: str
    recorded: str

    def __str__(self) -> str:
        replayed, recorded = one_line(self.replayed, 80), one_line(self.recorded, 80)
        return f"{self.key}: the patch gives {replayed}, the log records {recorded}"


def entries(run: Run) -> list[Entry]:
    """Every write, deletion and rolled-back write of the run, in order."""
    found = [_entry(run, change) for change in changes_of(run)]
    found += (entry for step in run.steps for entry in _rolled_back(step))
    return sorted(found, key=lambda entry: entry.step)


def _entry(run: Run, change: Change) -> Entry:
    old, new = change.old, change.new
    verb: Verb = "overwrote"
    if not change.step:
        verb = "initial"
    elif not old:
        verb = "added" if change.fact.listed else "wrote"
    elif not new:
        verb = "removed" if old.listed else "deleted"
    before, after = (value_text(fact.value) if fact else "" for fact in (old, new))
    actor = run.step(change.step).actor if change.step else ""
    return Entry(change.step, actor, verb, path_text(change.fact.path), before, after)


def _rolled_back(step: Step) -> Iterator[Entry]:
    for edit in step.state.edits if step.state and step.state.rejected else ():
        yield Entry(
            step.step, step.actor, "rolled back", path_text(tuple(edit.path)), after=value_text(edit.value)
        )


def keys_of(found: Iterable[Entry]) -> list[str]:
    """Each key that was ever written, and the top-level keys above them."""
    return sorted({key for entry in found for key in (entry.key, entry.key.partition(".")[0])})


def key_history(run: Run, key: str) -> list[Entry]:
    """Who wrote, read and deleted a key, or anything under it.

    No log says what a model looked at. A step counts as reading a fact when its action or reasoning names it.
    """
    changed = entries(run)
    found = [entry for entry in (*_reads(run), *changed) if f"{entry.key}.".startswith(f"{key}.")]
    if not found and key not in (run.initial_state or {}):
        known = ", ".join(sorted({entry.key.partition(".")[0] for entry in changed})[:20]) or "none"
        raise TrajdebugError(f"the state never has the key {key}; its top-level keys are: {known}")
    return sorted(found, key=lambda entry: entry.step)


def _reads(run: Run) -> Iterator[Entry]:
    """A step reads a fact when its own words or arguments name what the state then held."""
    changes: defaultdict[int, list[Change]] = defaultdict(list)
    for change in changes_of(run):
        changes[change.step].append(change)
    words = Vocabulary(change.new for group in changes.values() for change in group if change.new)
    held: defaultdict[str, dict[Fact, None]] = defaultdict(dict)
    for step in run.steps:
        for _, old, new in changes[step.step - 1]:
            if old:
                for term in words.terms(old):
                    held[term].pop(old, None)
            if new:
                for term in words.terms(new):
                    held[term][new] = None
        if step.role != "agent":
            continue
        texts = (step.thought, step.text, *(call.arguments for call in step.calls))
        named = {term for text in texts for term in words.scan(text).terms}
        candidates = (fact for term in sorted(named) for fact in islice(reversed(held[term]), _READS_A_TERM))
        for fact in dict.fromkeys(candidates):
            values = words.values(fact)
            if named.issuperset(words.terms(fact)) or (words.things(values) and named.issuperset(values)):
                yield Entry(step.step, step.actor, "read", path_text(fact.path), after=value_text(fact.value))


def disagreements(run: Run) -> Iterator[Disagreement]:
    """Where the state that the log records is not what the patches give. Null counts as a missing key."""
    state = state_after(run, 0)
    for step in run.steps:
        if step.state and step.state.recorded is not None:
            asked = [] if step.state.rejected else step.state.edits
            paths = [tuple(edit.path) for edit in (*asked, *step.state.recorded)]
            replayed, recorded = (_excerpt(state, paths, edits) for edits in (asked, step.state.recorded))
            for edit in state_diff(replayed, recorded):
                one, other = value_at(replayed, edit.path), value_at(recorded, edit.path)
                if any(facts_of(one)) or any(facts_of(other)):
                    yield Disagreement(step.step, path_text(tuple(edit.path)), _shown(one), _shown(other))
        for edit in committed_edits(step):
            apply_edit(state, edit)


def _excerpt(state: State, paths: list[Path], edits: list[StateEdit]) -> State:
    """A copy of just these paths of the state, with the edits applied."""
    part: State = {}
    for path in paths:
        if (value := value_at(state, path)) is not None:
            apply_edit(part, StateEdit.model_construct(path=list(path), value=value))
    for edit in edits:
        apply_edit(part, edit)
    return part


def _shown(value: Any) -> str:
    return "nothing" if value is None else value_text(value)
