"""Groups runs by what went wrong in them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from trajdebug.memory.reading import Contents
from trajdebug.memory.records import Lesson, Part
from trajdebug.text import count

INFRASTRUCTURE = "infrastructure"
_ASSERTION = "assertion-"
_EXAMPLES = 3
_TYPES = {
    "mistake": "string",
    "runs": "int64",
    "share": "float64",
    "proven": "int64",
    **dict.fromkeys(("tool", "what_went_wrong", "applies_when", "advice"), "string"),
    "examples": "object",
    "failure": "string",
    "status": "string",
    "failed": "int64",
    "unknown": "int64",
    "passed": "Int64",
    "share_failed": "float64",
    "share_passed": "float64",
}


def judged(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs whose result says something about the agent: all but those whose checker or machine broke."""
    return runs[(runs["outcome"] == "passed") | (runs["failure"].fillna("") != INFRASTRUCTURE)]


def causes_of_runs(runs: pd.DataFrame, contents: Contents) -> pd.DataFrame:
    """A row for each cause in each run, that of its critical step first. A run may have several, or none."""
    columns = ["run", "outcome", "failure", "assertion"]
    rows = [
        (run, outcome, *cause)
        for run, outcome, failure, assertion in runs[columns].fillna("").to_numpy()
        for cause in _causes(contents.parts.get(run, []), contents, failure, assertion, outcome == "passed")
    ]
    table = pd.DataFrame(rows, columns=["run", "outcome", "mistake", "step", "proven", "comparable"])
    return table.drop_duplicates(["run", "mistake"]).astype({"step": "Int64"})


def _causes(
    parts: list[Part], contents: Contents, failure: str, assertion: str, passed: bool
) -> Iterator[tuple[str, int | None, bool, bool]]:
    if failure == INFRASTRUCTURE and not passed:
        yield INFRASTRUCTURE, None, True, False
        return
    is_explained = passed
    for part in parts:
        lesson = contents.find(part.key)
        if lesson and part.run in lesson.not_true_of:
            continue
        recurs = part.role == "said" and lesson is not None and lesson.proven > 0
        approved = part.role != "seen" and lesson is not None and lesson.status == "approved"
        if lesson and (part.role in ("grounds", "passed") or recurs or approved):
            is_explained = True
            yield lesson.id, part.step, part.role != "draft", not part.needs_failure
    if assertion and not is_explained:
        yield _ASSERTION + assertion, None, False, False


def tabulate(runs: pd.DataFrame, causes: pd.DataFrame, contents: Contents) -> pd.DataFrame:
    """A row a cause: a broken checker or machine first, then the commonest."""
    facts = runs.set_index("run")[["steps", "failure", "failure_summary"]].fillna({"failure": ""})
    groups = defaultdict(list)
    for row in causes.join(facts, on="run").itertuples():
        groups[str(row.mistake)].append(row)
    sound = judged(runs)
    # Passing runs are counted wherever the error occurs, so the failed runs set against them must be too.
    showing = defaultdict(set)
    for run in sound.loc[sound["outcome"] == "failed", "run"]:
        for part in contents.parts.get(run, ()):
            if (lesson := contents.find(part.key)) and run not in lesson.not_true_of:
                showing[lesson.id].add(run)
    of_all, of_sound = Counter(runs["outcome"]), Counter(sound["outcome"])
    rows = [
        _row(key, group, of_all if key == INFRASTRUCTURE else of_sound, len(showing[key]), contents.find(key))
        for key, group in groups.items()
    ]
    rows.sort(
        key=lambda row: (row["mistake"] != INFRASTRUCTURE, -row["runs"], -row["proven"], row["mistake"])
    )
    return pd.DataFrame([row for row in rows if row["runs"]], columns=list(_TYPES)).astype(_TYPES)


def _row(
    key: str, group: list[Any], outcomes: Counter[str], showing: int, lesson: Lesson | None
) -> dict[str, Any]:
    """Short runs are quicker to read, so they are the examples."""
    here = Counter(run.outcome for run in group)
    blamed = sorted((run for run in group if run.outcome != "passed"), key=lambda run: (run.steps, run.run))
    passed = here["passed"] if any(run.comparable for run in group) else None
    advised = lesson if lesson and lesson.status != "retired" else None
    return {
        "mistake": key,
        "runs": len(blamed),
        "share": here["failed"] / outcomes["failed"] if outcomes["failed"] else None,
        "proven": sum(run.proven for run in blamed),
        "tool": (lesson and lesson.tool) or None,
        "what_went_wrong": lesson.mistake if lesson else _without_lesson(key, blamed),
        "applies_when": advised.applies_when if advised else "",
        "advice": advised.advice if advised else "",
        "examples": [run.run for run in blamed[:_EXAMPLES]],
        "failure": next(
            (kind for kind, _ in Counter(run.failure for run in blamed).most_common() if kind), None
        ),
        "status": lesson.status if lesson else None,
        "failed": here["failed"],
        "unknown": here["unknown"],
        "passed": passed,
        "share_failed": max(here["failed"], showing) / outcomes["failed"] if outcomes["failed"] else None,
        "share_passed": passed / outcomes["passed"] if passed is not None and outcomes["passed"] else None,
    }


def _without_lesson(key: str, blamed: list[Any]) -> str:
    if key != INFRASTRUCTURE:
        return f"A test fails with {key.removeprefix(_ASSERTION)}, and no cause was found."
    commonest = Counter(run.failure_summary for run in blamed).most_common(1)[0][0]
    return f"The checker or the machine broke, which says nothing about the agent. For example: {commonest}"


def describe_shares(row: dict[Any, Any]) -> str:
    """Such as "Occurs in 26% of failed runs, 0% of passing runs"."""
    if row["mistake"] == INFRASTRUCTURE:
        return "These are not counted as failed runs"
    shares = [f"{row['share_failed']:.0%} of failed runs"] if row["failed"] else []
    if not pd.isna(row["share_passed"]):
        shares.append(f"{row['share_passed']:.0%} of passing runs")
    if row["unknown"]:
        shares.append(f"{count(row['unknown'], 'run')} of unknown outcome")
    sentences = [f"Occurs in {', '.join(shares)}"]
    if row["failed"] and (more := round(row["failed"] * row["share_failed"] / row["share"]) - row["failed"]):
        sentences.append(f"That includes {count(more, 'failed run')} in which it is not blamed")
    if pd.isna(row["passed"]) and not pd.isna(row["status"]):
        sentences.append("Passing runs cannot be checked for it")
    return ". ".join(sentences)
