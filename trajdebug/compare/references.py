"""Finds the passing runs in the store that a run can be compared with."""

from typing import NamedTuple

from rapidfuzz import fuzz, utils

from trajdebug.analysis.values import extract_values
from trajdebug.ingest import Run
from trajdebug.store import RunFilter, Store, StoredRun
from trajdebug.text import one_line

_ALIKE = 70
_MOST_OPENED = 60
_MOST_OFFERED = 8


class Offer(NamedTuple):
    run: Run
    same_task: bool
    """True for the same task id, or the same words; False for a task that only reads alike."""
    same_things: bool = False
    """Whether the users of both runs name one record, such as an order. Tries at one task do."""


def passing_runs(run: Run, store: Store) -> list[Offer]:
    """Stored passing runs of the same task, then of tasks that read alike."""
    if not store.path.exists():
        return []
    if run.task_id:
        tries = store.run_ids(RunFilter(outcome="passed", task_id=run.task_id))
        if others := [other for other in tries if other != run.id][:_MOST_OFFERED]:
            return [Offer(store.run(other), same_task=True) for other in others]
    passed = store.runs(RunFilter(outcome="passed")) if run.task.strip() else []
    # Where both have an id, it has settled the matter.
    shortlist = _shortlist(run, [stored for stored in passed if not (run.task_id and stored.task_id)])
    offers = [offer for stored in shortlist if (offer := _offer(run, store.run(stored.run)))]
    return sorted(offers, key=lambda offer: (not offer.same_task, not offer.same_things))[:_MOST_OFFERED]


def _offer(run: Run, other: Run) -> Offer | None:
    """Lines that both have are a template, and prove nothing. Tasks that name different things differ."""
    shared = set(run.task.splitlines()) & set(other.task.splitlines())
    ours, theirs = (
        " ".join(line for line in each.task.splitlines() if line not in shared) for each in (run, other)
    )
    named, also_named = _named_by_user(run, ours), _named_by_user(other, theirs)
    if run.task.split() == other.task.split():
        # Dialogues about different things can open with the same words.
        return Offer(other, same_task=not (named and also_named and named.isdisjoint(also_named)))
    first, second = extract_values(ours), extract_values(theirs)
    if (first <= second or second <= first) and _likeness(ours[:2000], theirs[:2000]) >= _ALIKE:
        return Offer(other, same_task=False, same_things=not named.isdisjoint(also_named))
    return None


def _named_by_user(run: Run, request: str) -> set[str]:
    return extract_values("\n".join([request, *(step.text for step in run.steps[1:] if step.role == "user")]))


def _shortlist(run: Run, stored: list[StoredRun]) -> list[StoredRun]:
    """The list of runs holds only the start of each task, which is enough to rule most out."""
    opening = one_line(run.task, 300)
    scored = [(_likeness(opening, other.task), other) for other in stored if other.run != run.id]
    scored.sort(key=lambda entry: -entry[0])
    return [other for score, other in scored[:_MOST_OPENED] if score >= _ALIKE]


def _likeness(first: str, second: str) -> float:
    return fuzz.token_sort_ratio(first, second, processor=utils.default_process)
