"""SKILL.state logs, and the recorder's: steps of observation, reasoning, state patch and action."""

from collections.abc import Iterable, Iterator

from ...files.source import Source
from ...records import Run
from ...values import Object, Row, as_object, first, objects
from .episode import Episode
from .spellings import RECORDING, is_stateful, is_step

_STEP_LISTS = ("steps", "trajectory", "history", "results", "turns", "log", "trace", "records")
_RUN_IDS = ("run_id", "episode_id", "episode", "run")


def _steps_key(value: Object) -> str | None:
    return next((key for key in _STEP_LISTS if _holds_steps(value.get(key))), None)


def _holds_steps(rows: object) -> bool:
    return isinstance(rows, list) and any(map(is_stateful, objects(rows[:20])))


def is_document(value: Object) -> bool:
    return bool(_steps_key(value) or _steps_key(as_object(value.get("episode"))))


def read_document(document: Row, source: Source) -> Iterator[Run]:
    holder = document if _steps_key(document.value) else document.child("episode")
    episode = Episode(source)
    episode.describe(holder.value)
    for row in holder.child(_steps_key(holder.value) or "").items():
        episode.add(row)
    yield episode.finish()


def is_row(value: Object) -> bool:
    return RECORDING in value or is_stateful(value)


def read_rows(rows: Iterable[Row], source: Source) -> Iterator[Run]:
    """A new run starts at a header, or where the steps' run id changes or their numbers start again."""
    episode = Episode(source)
    run_id = number = None
    for row in rows:
        fields = as_object(row.value)
        if is_step(fields):
            current = fields.get("step")
            again = current in (0, 1) and isinstance(number, int) and number > current
            starts = again or first(fields, *_RUN_IDS) != run_id
            run_id, number = first(fields, *_RUN_IDS), current
        else:
            starts = RECORDING in fields or "initial_state" in fields or _is_bare_task(fields)
        if starts and (episode.has_steps or (RECORDING in fields and episode.run.task)):
            yield episode.finish()
            episode = Episode(source)
        episode.add(row)
    yield episode.finish()


def _is_bare_task(fields: Object) -> bool:
    return "task" in fields and fields.keys().isdisjoint(("success", "outcome", "failed", "reward", "status"))
