"""Two batches side by side: what a change to the agent fixed, and what it broke."""

from math import exp, lgamma

import pandas as pd

from trajdebug.patterns.causes import INFRASTRUCTURE, judged
from trajdebug.text import count

CHANCE_LEVEL = 0.05


Batch = tuple[pd.DataFrame, pd.DataFrame]
"""Its mistakes and its runs."""


def changed_mistakes(before: Batch, after: Batch) -> pd.DataFrame:
    """Shares count passing runs too: else fixing one mistake would make each other look worse.

    They leave out runs whose checker broke: else a bad day for the checker would look like a fix.
    """
    counts = [mistakes.set_index("mistake")["runs"] for mistakes, _ in (before, after)]
    table = pd.concat(counts, axis=1, keys=["runs_before", "runs_after"]).fillna(0).astype("int64")
    old, new = (
        pd.Series(len(judged(runs)), table.index).mask(table.index == INFRASTRUCTURE, len(runs))
        for _, runs in (before, after)
    )
    table["share_before"] = table["runs_before"] / old.clip(lower=1)
    table["share_after"] = table["runs_after"] / new.clip(lower=1)
    table["change"] = list(map(_change, table["share_before"], table["share_after"]))
    table["p_value"] = list(map(fisher_exact, table["runs_before"], old, table["runs_after"], new))
    size = (table["share_after"] - table["share_before"]).abs().sort_index()
    return table.loc[size.sort_values(ascending=False, kind="stable").index].reset_index(names="mistake")


def changed_tasks(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    table = _passes(before, "before").join(_passes(after, "after").drop(columns="task"), how="inner")
    gain = table["passed_after"] / table["runs_after"] - table["passed_before"] / table["runs_before"]
    table["change"] = ["better" if difference > 0 else "worse" for difference in gain]
    return table.loc[gain[gain != 0].sort_values(kind="stable").index].reset_index(drop=True)


def describe_pairing(before: pd.DataFrame, after: pd.DataFrame) -> str:
    paired = len(_passes(before, "before").index.intersection(_passes(after, "after").index))
    tasks = len({*before["task_id"], *after["task_id"]})
    if paired == tasks:
        return f"Paired {count(paired, 'task')}."
    return (
        f"Paired {paired:,} of {count(tasks, 'task')}. The other {tasks - paired:,} could not be paired: "
        "one batch has no run with that task id and a known outcome, or its checker broke."
    )


def _passes(runs: pd.DataFrame, side: str) -> pd.DataFrame:
    known = judged(runs[runs["outcome"] != "unknown"])
    groups = known.assign(passed=(known["outcome"] == "passed").astype("int64")).groupby("task_id")
    table = groups.agg(task=("task", "first"), passed=("passed", "sum"), runs=("run", "size"))
    return table.rename(columns={"passed": f"passed_{side}", "runs": f"runs_{side}"})


def _change(before: float, after: float) -> str:
    if not before or not after:
        return "new" if after else "gone"
    return "same" if before == after else "commoner" if after > before else "rarer"


def fisher_exact(hits: int, size: int, other_hits: int, other_size: int) -> float:
    """The two-sided chance of shares at least this far apart, were both batches drawn alike."""
    total = hits + other_hits

    def chance(first: int) -> float:
        ways = _log_choose(size, first) + _log_choose(other_size, total - first)
        return exp(ways - _log_choose(size + other_size, total))

    seen = chance(hits) * (1 + 1e-7)
    chances = map(chance, range(max(0, total - other_size), min(size, total) + 1))
    return min(1.0, sum(each for each in chances if each <= seen))


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
