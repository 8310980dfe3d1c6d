"""The patterns of a choice of runs, as pandas frames."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from trajdebug.ingest import TrajdebugError
from trajdebug.memory.library import Memory
from trajdebug.memory.summarising import unstored
from trajdebug.patterns import BREAKDOWNS
from trajdebug.patterns.causes import causes_of_runs, judged, tabulate
from trajdebug.patterns.changes import changed_mistakes, changed_tasks, describe_pairing
from trajdebug.store import RunFilter, Store, summaries
from trajdebug.text import count

_POSITIONS = ("0–20%", "20–40%", "40–60%", "60–80%", "80–100%")
_FATES = {
    "repaired": (["repaired"], "put right, and left no mark"),
    "dormant": (["dormant"], "never put right, but nothing came of it"),
    "fatal": (["costly", "active"], "marked the outcome"),
}
_OUTCOMES = {"failed": "failed", "passed": "passed", "unknown": "of unknown outcome", "broken": "not judged"}
_BLANKS = {"tool": "(no call)", "model": "(not in the log)", "assertion": "(none named)"}
_LESSON_COLUMNS = ["what_went_wrong", "applies_when", "advice", "examples", "failure"]


class Patterns:
    """What the stored runs that meet ``where`` have in common. It is a snapshot, taken when it is made."""

    def __init__(self, store: Store | None = None, where: RunFilter | None = None) -> None:
        store = store or Store()
        run_ids, pending = store.run_ids(where), unstored(store)
        contents = Memory(store).contents()
        with store.transaction() as db:
            runs = _frame_of_runs(summaries.table(db, run_ids, pending))
        self.causes = causes_of_runs(runs, contents)
        """A row for each cause in each run."""
        first = self.causes[self.causes["outcome"] != "passed"].drop_duplicates("run").set_index("run")
        self.runs = runs.assign(mistake=runs["run"].map(first["mistake"]).astype("string"))
        """A row a run, with its critical step."""
        self._judged = judged(self.runs)
        self.failures = self._judged[self._judged["outcome"] == "failed"]
        """The runs that are known to have failed, with a checker that worked."""
        self._not_passed = self.runs[self.runs["outcome"] != "passed"]
        self._blamed = self._not_passed[self._not_passed["critical"].notna()]
        self._mistakes = tabulate(runs, self.causes, contents)

    def headline(self, top: int = 5) -> str:
        """Such as "40 runs: 28 failed, 12 passed. The top 5 of 9 causes are found in 24 runs."."""
        outcomes = Counter(self._judged["outcome"].reindex(self.runs.index).fillna("broken"))
        tally = ", ".join(f"{outcomes[key]:,} {words}" for key, words in _OUTCOMES.items() if outcomes[key])
        opening = count(len(self.runs), "run") + (f": {tally}." if tally else ".")
        if self._mistakes.empty:
            return f"{opening} No cause was found that a lesson could rest on."
        causes, shown = count(len(self._mistakes), "cause"), self._mistakes["mistake"].head(top)
        subject = f"The top {top} of {causes}" if len(self._mistakes) > top else causes
        found = self.causes[self.causes["mistake"].isin(shown) & (self.causes["outcome"] != "passed")]
        verb = "is" if len(shown) == 1 else "are"
        return f"{opening} {subject} {verb} found in {count(found['run'].nunique(), 'run')}."

    def caveat(self) -> str:
        """What to keep in mind about broken checkers and runs with no cause; else empty."""
        notes = []
        known, sound = (runs[runs["outcome"] != "unknown"] for runs in (self.runs, self._judged))
        if len(known) > len(sound) > 0:
            passed = int((known["outcome"] == "passed").sum())
            notes.append(
                f"Without the {count(len(known) - len(sound), 'run')} whose checker or machine broke, "
                f"{passed:,} of {len(sound):,} passed "
                f"({passed / len(sound):.0%}, not {passed / len(known):.0%})."
            )
        if len(self._mistakes) and (unexplained := int(self._not_passed["mistake"].isna().sum())):
            notes.append(f"No cause was found in {count(unexplained, 'run')} not known to have passed.")
        return " ".join(notes)

    def mistakes(self, *, top: int | None = 10) -> pd.DataFrame:
        """The causes with their lessons and examples: a broken checker first, then the commonest."""
        return self._mistakes.head(top or len(self._mistakes)).copy()

    def breakdown(self, by: str) -> pd.DataFrame:
        """The critical errors by tool, actor, model, kind, detector, assertion or position."""
        if by not in BREAKDOWNS:
            raise TrajdebugError(f"cannot break down by {by!r}; choose from {', '.join(BREAKDOWNS)}")
        table = self._tally(by)
        if by == "position":
            table = table.set_index(by).reindex(pd.Index(_POSITIONS, name=by), fill_value=0).reset_index()
        return table

    def fates(self) -> pd.DataFrame:
        """What became of all the errors in the runs that did not pass, critical or not."""
        rows = [
            (fate, int(self._not_passed[states].to_numpy().sum())) for fate, (states, _) in _FATES.items()
        ]
        table = pd.DataFrame(rows, columns=["fate", "errors"])
        meanings = [meaning for _, meaning in _FATES.values()]
        return table.assign(share=table["errors"] / max(table["errors"].sum(), 1), meaning=meanings)

    def compare(self, after: "Patterns", *, top: int | None = 10) -> pd.DataFrame:
        """Each mistake's share of these runs and of a later batch, the largest change first."""
        words = pd.concat([after._mistakes, self._mistakes]).drop_duplicates("mistake").set_index("mistake")
        table = changed_mistakes((self._mistakes, self.runs), (after._mistakes, after.runs)).head(
            top or len(words)
        )
        return table.astype({"mistake": "string"}).join(words[_LESSON_COLUMNS], on="mistake")

    def compare_tasks(self, after: "Patterns") -> pd.DataFrame:
        """The tasks that both batches tried, and whose share of passing runs changed."""
        return changed_tasks(self.runs, after.runs)

    def pairing(self, after: "Patterns") -> str:
        """How many tasks ``compare_tasks`` could set side by side, and how many it could not."""
        return describe_pairing(self.runs, after.runs)

    def _tally(self, column: str) -> pd.DataFrame:
        proven = (self._blamed[["basis"]] == "evidence").astype("int64")
        groups = proven.groupby(self._blamed[column].fillna(_BLANKS.get(column, "(unproven)")))
        table = groups.agg(runs=("basis", "size"), proven=("basis", "sum"))
        table = table.sort_values(["runs", "proven"], ascending=False)
        table.insert(1, "share", table["runs"] / max(len(self._blamed), 1))
        return table.reset_index()


def _frame_of_runs(rows: Sequence[tuple[object, ...]]) -> pd.DataFrame:
    """Types are set, not guessed, so that they are the same when a column is empty."""
    types = dict.fromkeys(summaries.COLUMNS, "string")
    types |= dict.fromkeys(("steps", "repaired", "dormant", "costly", "active"), "int64")
    runs = pd.DataFrame(list(rows), columns=summaries.COLUMNS).astype(types | {"critical": "Int64"})
    fifth = (runs["critical"] - 0.5) * len(_POSITIONS) // runs["steps"]
    return runs.assign(position=fifth.map(dict(enumerate(_POSITIONS))).astype("string"))
