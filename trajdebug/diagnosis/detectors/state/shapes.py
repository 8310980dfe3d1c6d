"""A value of the wrong type, or a breach of the state's JSON Schema."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import groupby, islice, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

from trajdebug.analysis.state.facts import Fact, facts_of, path_text, value_text
from trajdebug.analysis.state.replay import Path, committed_edits
from trajdebug.analysis.state.schema import SchemaCheck
from trajdebug.analysis.state.terms import SLOT, is_number, normal
from trajdebug.diagnosis.detectors.state.habits import Habits
from trajdebug.diagnosis.detectors.state.ledger import Ledger
from trajdebug.diagnosis.detectors.state.numbers import recount
from trajdebug.diagnosis.detectors.state.suspicion import CERTAIN, Suspicion, mention, quote_patch, said
from trajdebug.ingest import TrajdebugError, same_value

_ITEM = "[]"
_TYPES = {
    bool: "a boolean",
    int: "a number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


class _Write(NamedTuple):
    step: int
    path: Path
    value: Any


class _Breach(NamedTuple):
    write: _Write
    detector: str
    complaint: str
    advice: str
    example: _Write | None = None
    """An earlier write that had it right."""


def detect(ledger: Ledger, habits: Habits) -> Iterator[Suspicion]:
    writes = list(_writes(ledger))
    breaches = _breaches(ledger, writes)
    history: defaultdict[Path, list[_Write]] = defaultdict(list)
    for write in writes if breaches else ():
        history[write.path].append(write)
    for breach in breaches.values():
        _, path, value = breach.write
        suspicion = _suspicion(ledger, breach, _mending(breach, history[path], breaches))
        meant = {float(term) for term in normal(value).split() if is_number(term)}
        counts = breach.example is not None and _TYPES[type(breach.example.value)] == _TYPES[int]
        if counts and meant and isinstance(value, str) and _ITEM not in path:
            suspicion = recount(ledger, habits, suspicion, Fact(path, value), meant)
        yield suspicion


def _breaches(ledger: Ledger, writes: list[_Write]) -> dict[tuple[int, Path], _Breach]:
    """By step and path. Where the schema objects too, its words are used."""
    breaches = {breach.write[:2]: breach for breach in _mistyped(ledger, writes)}
    try:
        for breach in _schema_breaches(ledger):
            seen = breaches.get(breach.write[:2], breach)
            breaches[breach.write[:2]] = breach._replace(example=seen.example)
    except TrajdebugError as error:
        ledger.unchecked = error
    return breaches


def _writes(ledger: Ledger) -> Iterator[_Write]:
    """Every value written, and each value inside it. A deletion writes None."""
    for key, value in (ledger.run.initial_state or {}).items():
        yield from _nodes(_Write(0, (key,), value))
    for step in ledger.run.steps:
        for edit in committed_edits(step):
            yield from _nodes(_Write(step.step, tuple(edit.path), edit.value))


def _nodes(write: _Write) -> Iterator[_Write]:
    yield write
    if isinstance(write.value, dict):
        for key, item in write.value.items():
            yield from _nodes(_Write(write.step, (*write.path, key), item))
    elif isinstance(write.value, list):
        for item in write.value:
            yield from _nodes(_Write(write.step, (*write.path, _ITEM), item))


def _family(ledger: Ledger, path: Path) -> Path:
    """Keys that should hold the same type: ids of one series, but not the fields of a record."""
    slot = ledger.words.slot(path)
    return tuple(
        ledger.words.kind(normal(key))
        if part == SLOT and (any(map(str.isdigit, key)) or depth < len(path) - 1) and key != _ITEM
        else key
        for depth, (key, part) in enumerate(zip(path, slot, strict=True))
    )


def _mistyped(ledger: Ledger, writes: list[_Write]) -> Iterator[_Breach]:
    """The type that a family of keys is first given is its type, unless the run shows that it has none."""
    families: defaultdict[Path, list[_Write]] = defaultdict(list)
    for write in writes:
        if write.value is not None and write.value != "":
            families[_family(ledger, write.path)].append(write)
    for family in families.values():
        types = Counter(_TYPES[type(write.value)] for write in family)
        if len(types) == 1:
            continue
        first = _TYPES[type(family[0].value)]
        wanted = first if family[0].step == 0 or types[first] > 1 else types.most_common(1)[0][0]
        example = next(write for write in family if _TYPES[type(write.value)] == wanted)
        lapses = list(_lapses(family, wanted, example))
        if len(lapses) <= max(2, 0.3 * len(family)):
            yield from lapses


def _lapses(family: list[_Write], wanted: str, example: _Write) -> Iterator[_Breach]:
    """Each change to a wrong type. Writing that type again is the same error."""
    wrong: set[tuple[Path, str]] = set()
    for write in family:
        found = _TYPES[type(write.value)]
        mark = write.path, value_text(write.value) if _ITEM in write.path else ""
        if found == wanted:
            wrong.discard(mark)
            example = write
        elif mark not in wrong and write.step and example.step != write.step:
            wrong.add(mark)
            key = said(path_text(write.path))
            complaint = f"which is {found} where the state otherwise has {wanted}"
            advice = f"Keep {key} {wanted}, such as {said(value_text(example.value))}."
            yield _Breach(write, "state.wrong_type", complaint, advice, example)


def _schema_breaches(ledger: Ledger) -> Iterator[_Breach]:
    if not ledger.run.state_schema:
        return
    check = SchemaCheck(ledger.run.state_schema)
    for step in ledger.run.steps:
        for edit in committed_edits(step):
            for path, value, message in check.breaches(edit):
                named = tuple(_ITEM if isinstance(key, int) else key for key in path)
                advice = (
                    f"Check {said(path_text(named))} against the schema before replying: {said(message)}."
                )
                complaint = f"which breaks the schema: {said(message)}"
                yield _Breach(_Write(step.step, named, value), "state.schema", complaint, advice)


def _mending(
    breach: _Breach, same_path: list[_Write], breached: Container[tuple[int, Path]]
) -> _Write | None:
    """The next write to the key that is sound, and is not at once replaced by the wrong value again."""
    write = breach.write
    start = bisect_right(same_path, write.step, key=attrgetter("step"))
    later = [
        (step, [found.value for found in group])
        for step, group in groupby(same_path[start : start + 500], attrgetter("step"))
    ]
    for (step, values), (_, following) in pairwise([*later, (0, [])]):
        still_wrong = breach.detector == "state.wrong_type" and any(
            type(v) is type(write.value) for v in values
        )
        relapses = any(same_value(value, write.value) for value in following) and write.value is not None
        if (step, write.path) not in breached and not still_wrong and not relapses:
            return _Write(step, write.path, values[-1])
    return None


def _suspicion(ledger: Ledger, breach: _Breach, mending: _Write | None) -> Suspicion:
    run, words = ledger.run, ledger.words
    (step, path, value), example = breach.write, breach.example
    keys = tuple(key for key in path if key != _ITEM)
    terms = [normal(keys[-1]), *(term for fact in facts_of(value, keys) for term in words.terms(fact))]
    replaced = [change.old for change in islice(ledger.changes_at[step], 200) if change.old]
    terms += [term for old in replaced if old.path[: len(keys)] == keys for term in words.terms(old)]
    terms += [term for event in ledger.sources(step, words.things(terms)) for term in event.terms]
    shown = quote_patch(run, example.step, example.path) if example and example.step else None
    mended = quote_patch(run, mending.step, mending.path) if mending else None
    holds_same = mending is not None and (
        isinstance(mending.value, bool) or normal(value) in normal(mending.value)
    )
    did = "deletes" if value is None else f"writes {said(value_text(value))} to"
    return Suspicion(
        detector=breach.detector,
        kind="task" if breach.detector == "state.schema" else "history",
        object=f"shape of {path_text(keys)}",
        commitment=quote_patch(run, step, keys),
        reference=shown or mention(ledger, terms, keys[-1], step),
        explanation=f"The patch {did} {said(path_text(keys))}, {breach.complaint}.",
        advice=breach.advice,
        strength=CERTAIN,
        stakes=words.things(terms),
        repair=mended if holds_same else None,
        end=mended,
    )
