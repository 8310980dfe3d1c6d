"""The patterns of a choice of runs, as pandas frames."""

from collections.abc import Sequence

import pandas as pd

from trajdebug.ingest import TrajdebugError
from trajdebug.memory.library import Memory
from trajdebug.patterns import BREAKDOWNS
from trajdebug.patterns.changes import changed_mistakes, changed_tasks
from trajdebug.patterns.summarising import catch_up
from trajdebug.store import RunFilter, Store, summaries
from trajdebug.text import count

_EXAMPLES = 3
_POSITIONS = ("0–20%", "20–40%", "40–60%", "60–80%", "80–100%")
_FATES = {
    "repaired": (["repaired"], "put right, and left no mark"),
    "dormant": (["dormant"], "never put right, but nothing came of it"),
    "fatal": (["costly", "active"], "marked the outcome"),
}
_BLANKS = {"tool": "(no call)", "model": "(not in the log)"}
_LESSON_COLUMNS = ["what_went_wrong", "applies_when", "advice"]


class Patterns:
    """What the stored runs that meet ``where`` have in common. It is a snapshot, taken when it is made."""

    def __init__(self, store: Store | None = None, where: RunFilter | None = None) -> None:
        self._store = store or Store()
        run_ids = self._store.run_ids(where)
        catch_up(self._store, run_ids)
        with self._store.transaction() as db:
            rows = summaries.table(db, run_ids)
        self.runs = _frame_of_runs(rows)
        """A row a run, with its critical step."""
        self.failures = self.runs[self.runs["outcome"] != "passed"]
        """The runs that failed, or whose logs do not say."""
        self._blamed = self.failures[self.failures["mistake"].notna()]

    def headline(self, top: int = 5) -> str:
        """Such as "40 runs, of which 12 passed. The top 5 of 9 mistakes explain 86% of the other 28."."""
        runs, failures, sizes = len(self.runs), len(self.failures), self._blamed["mistake"].value_counts()
        opening = count(runs, "run") + (f", of which {runs - failures:,} passed." if runs > failures else ".")
        if sizes.empty:
            return f"{opening} No step is blamed in any."
        mistakes = count(len(sizes), "mistake")
        subject = f"The top {top} of {mistakes}" if len(sizes) > top else mistakes
        verb = "explains" if min(top, len(sizes)) == 1 else "explain"
        rest = f"the other {failures:,}" if runs > failures else "them"
        return f"{opening} {subject} {verb} {sizes.head(top).sum() / failures:.0%} of {rest}."

    def caveat(self) -> str:
        """What to keep in mind when the logs give no outcome; else empty."""
        if unknown := int((self.runs["outcome"] == "unknown").sum()):
            return f"The logs give no outcome for {count(unknown, 'run')}, counted here as failed."
        return ""

    def mistakes(self, *, top: int | None = 10) -> pd.DataFrame:
        """The critical errors, grouped and ranked by the failures they explain, with lessons and examples."""
        table = self._tally("mistake").head(top or len(self._blamed))
        examples = self._examples(table["mistake"])
        tools = self._blamed.set_index("run")["tool"]
        table.insert(4, "tool", [tools[examples[mistake][0]] for mistake in table["mistake"]])
        return self._with_lessons(table, examples)

    def breakdown(self, by: str) -> pd.DataFrame:
        """The critical errors by tool, actor, model, kind, detector or position."""
        if by not in BREAKDOWNS:
            raise TrajdebugError(f"cannot break down by {by!r}; choose from {', '.join(BREAKDOWNS)}")
        table = self._tally(by)
        if by == "position":
            table = table.set_index(by).reindex(pd.Index(_POSITIONS, name=by), fill_value=0).reset_index()
        return table

    def fates(self) -> pd.DataFrame:
        """What became of all the errors in the failures, critical or not."""
        rows = [(fate, int(self.failures[states].to_numpy().sum())) for fate, (states, _) in _FATES.items()]
        table = pd.DataFrame(rows, columns=["fate", "errors"])
        meanings = [meaning for _, meaning in _FATES.values()]
        return table.assign(share=table["errors"] / max(table["errors"].sum(), 1), meaning=meanings)

    def compare(self, after: "Patterns", *, top: int | None = 10) -> pd.DataFrame:
        """Each mistake's share of these runs and of a later batch, the largest change first."""
        table = changed_mistakes(self.runs, after.runs).head(top or len(self.runs) + len(after.runs))
        return self._with_lessons(table, self._examples(table["mistake"]) | after._examples(table["mistake"]))

    def compare_tasks(self, after: "Patterns") -> pd.DataFrame:
        """The tasks that both batches tried, and whose share of passing runs changed."""
        return changed_tasks(self.runs, after.runs)

    def _tally(self, column: str) -> pd.DataFrame:
        proven = (self._blamed[["basis"]] == "evidence").astype("int64")
        groups = proven.groupby(self._blamed[column].fillna(_BLANKS.get(column, "(unproven)")))
        table = groups.agg(runs=("basis", "size"), proven=("basis", "sum"))
        table = table.sort_values(["runs", "proven"], ascending=False)
        table.insert(1, "share", table["runs"] / max(len(self.failures), 1))
        return table.reset_index()

    def _examples(self, mistakes: "pd.Series[str]") -> dict[str, list[str]]:
        """Proven runs first, then short ones, which are quicker to read."""
        chosen = self._blamed[self._blamed["mistake"].isin(mistakes)].sort_values(["basis", "steps", "run"])
        examples: dict[str, list[str]] = {}
        for mistake, run_id in chosen.groupby("mistake").head(_EXAMPLES)[["mistake", "run"]].to_numpy():
            examples.setdefault(mistake, []).append(run_id)
        return examples

    def _with_lessons(self, table: pd.DataFrame, examples: dict[str, list[str]]) -> pd.DataFrame:
        memory = Memory(self._store)
        lessons = (memory.lesson_for_run(examples[mistake][0]) for mistake in table["mistake"])
        rows = [(each.mistake, each.applies_when, each.advice) if each else ("", "", "") for each in lessons]
        worded = table.join(pd.DataFrame(rows, columns=_LESSON_COLUMNS, index=table.index))
        return worded.assign(examples=table["mistake"].astype(object).map(examples))


def _frame_of_runs(rows: Sequence[tuple[object, ...]]) -> pd.DataFrame:
    """Types are set, not guessed, so that they are the same when a column is empty."""
    types = dict.fromkeys(summaries.COLUMNS, "string")
    types |= dict.fromkeys(("steps", "repaired", "dormant", "costly", "active"), "int64")
    runs = pd.DataFrame(list(rows), columns=summaries.COLUMNS).astype(types | {"critical": "Int64"})
    fifth = (runs["critical"] - 0.5) * len(_POSITIONS) // runs["steps"]
    return runs.assign(position=fifth.map(dict(enumerate(_POSITIONS))).astype("string"))
