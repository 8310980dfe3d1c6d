"""Reads all that the lessons are built from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from pydantic import TypeAdapter

from trajdebug.memory.building import build
from trajdebug.memory.recall import Index
from trajdebug.memory.records import Lesson, Part, Revision
from trajdebug.memory.repeats import grouped_alike
from trajdebug.store.lessons import Pin, Sources


@dataclass
class Contents:
    """The memory of a store at one moment."""

    sources: Sources

    @cached_property
    def revisions(self) -> dict[str, Revision]:
        return {key: Revision.model_validate_json(record) for key, record in self.sources.revisions}

    @cached_property
    def parts(self) -> dict[str, list[Part]]:
        """Those of each stored run."""
        read = TypeAdapter(list[Part]).validate_json
        parts = {run: read(record) for run, record in self.sources.parts}
        _keep_former_ids(parts, self.sources.pins, self.revisions.keys())
        said = [part for own in parts.values() for part in own if part.role == "said"]
        kept = set(map(id, grouped_alike(said, self.revisions)))
        return {run: [p for p in own if p.role != "said" or id(p) in kept] for run, own in parts.items()}

    @cached_property
    def lessons(self) -> dict[str, Lesson]:
        """Best first."""
        own = [part for parts in self.parts.values() for part in parts]
        imported = [Part.model_validate_json(record) for record in self.sources.imports]
        return build([*own, *imported], self.revisions)

    @cached_property
    def index(self) -> Index:
        return Index([lesson for lesson in self.lessons.values() if lesson.in_use])

    def target_of(self, key: str) -> str:
        """The lesson that this one was merged into, else itself."""
        return (key in self.revisions and self.revisions[key].merged_into) or key

    def find(self, key: str) -> Lesson | None:
        return self.lessons.get(self.target_of(key))


def _keep_former_ids(parts: dict[str, list[Part]], pins: Sequence[Pin], revised: Iterable[str]) -> None:
    """A lesson that was curated in 0.1.0 keeps its id and its runs, and takes in others with their cause."""
    former = {key: key for key in revised}
    pinned = []
    for pin in pins:
        at_step = (part for part in parts.get(pin.run, ()) if part.lesson and pin.step in (None, part.step))
        if part := next(at_step, None):
            pinned.append((part, pin.lesson))
            if pin.leads:
                former.setdefault(part.key, pin.lesson)
    for part in (part for each in parts.values() for part in each) if pinned else ():
        part.key = former.get(part.key, part.key)
    for part, key in pinned:
        part.key = key
