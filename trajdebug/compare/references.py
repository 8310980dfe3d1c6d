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
    """True for the same words; False for a task that only reads alike."""


def passing_runs(run: Run, store: Store) -> list[Offer]:
    """Stored passing runs of the same task, then of tasks that read alike."""
    if not run.task.strip() or not store.path.exists():
        return []
    offers = []
    for stored in _shortlist(run, store.runs(RunFilter(outcome="passed"))):
        other = store.run(stored.run)
        if other.task.split() == run.task.split():
            offers.append(Offer(other, same_task=True))
        elif _reads_alike(run.task, other.task):
            offers.append(Offer(other, same_task=False))
    return sorted(offers, key=lambda offer: not offer.same_task)[:_MOST_OFFERED]


def _shortlist(run: Run, stored: list[StoredRun]) -> list[StoredRun]:
    """The list of runs holds only the start of each task, which is enough to rule most out."""
    opening = one_line(run.task, 300)
    scored = [(_likeness(opening, other.task), other) for other in stored if other.run != run.id]
    scored.sort(key=lambda entry: -entry[0])
    return [other for score, other in scored[:_MOST_OPENED] if score >= _ALIKE]


def _reads_alike(first: str, second: str) -> bool:
    """Lines that both have are a template, and prove nothing. Tasks that name different things differ."""
    shared = set(first.splitlines()) & set(second.splitlines())
    ours, theirs = (
        " ".join(line for line in task.splitlines() if line not in shared) for task in (first, second)
    )
    named, also_named = extract_values(ours), extract_values(theirs)
    return (named <= also_named or also_named <= named) and _likeness(ours[:2000], theirs[:2000]) >= _ALIKE


def _likeness(first: str, second: str) -> float:
    return fuzz.token_sort_ratio(first, second, processor=utils.default_process)
