"""One question, put to a model about each of many runs. A "yes" counts only with a quote from the run."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from trajdebug.diagnosis.judge.questions import ModelError, Question, UnusableReplyError, render
from trajdebug.diagnosis.records import Spending
from trajdebug.ingest import Record
from trajdebug.llm import ModelJob
from trajdebug.llm.budget import total
from trajdebug.llm.errors import AwaitingRepliesError
from trajdebug.llm.questions import question
from trajdebug.memory.excerpts import DATA_NOTE, Excerpt, excerpt_of
from trajdebug.store import Store
from trajdebug.text import count, one_line

_TOKENS_A_RUN = 24_000
_TYPES = dict.fromkeys(("run", "file", "outcome", "answer", "reason", "quote"), "string")
_TYPES |= {"step": "Int64", "read_whole": "boolean"}


class Reply(Record):
    answer: Literal["yes", "no", "unclear"]
    reason: str = ""
    step: int | None = None
    quote: str | None = None


@dataclass
class Survey:
    store: Store
    job: ModelJob
    asked: str
    run_ids: Sequence[str]
    stopped: list[ModelError] = field(default_factory=list)
    """Why asking ended early, as at a cap. The answers so far stand."""

    def estimate(self) -> Spending:
        return total(
            [self.job.estimate_all([self._question(run)[0]], run=run).spending for run in self.run_ids]
        )

    def answers(self, tag: str = "") -> pd.DataFrame:
        """A row a run. Those answered with "yes" get the tag."""
        with ThreadPoolExecutor(1 if self.job.batch else self.job.settings.concurrency) as pool:
            try:
                rows = list(pool.map(self._answer, self.run_ids))
            except KeyboardInterrupt:
                self.job.cancel()
                raise
        if tag:
            self.store.tag([str(row["run"]) for row in rows if row["answer"] == "yes"], [tag])
        return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)

    def _question(self, run_id: str) -> tuple[Question[Reply], Excerpt]:
        shown = excerpt_of(self.store.run(run_id), min(self.job.room * 3 // 4, _TOKENS_A_RUN))
        prompt = render("ask_run", note=DATA_NOTE, run=shown.text, is_whole=shown.is_whole, asked=self.asked)
        return question("ask-run", prompt, Reply), shown

    def _answer(self, run_id: str) -> dict[str, object]:
        asked, shown = self._question(run_id)
        row = {
            "run": run_id,
            "file": shown.run.file,
            "outcome": shown.run.outcome,
            "read_whole": shown.is_whole,
        }
        try:
            if self.stopped:
                raise self.stopped[0]
            (reply,) = self.job.ask_all([asked], run=run_id)
        except AwaitingRepliesError:
            return row | {"answer": "not asked", "reason": "Waiting for a reply."}
        except ModelError as error:
            self.stopped.append(error)
            return row | {"answer": "not asked", "reason": str(error)}
        if isinstance(reply, UnusableReplyError):
            return row | {"answer": "unclear", "reason": str(reply)}
        quote = shown.gate(reply.step or 0, reply.quote or "")
        if reply.answer == "yes" and quote is None:
            return row | {
                "answer": "unclear",
                "reason": "The model said yes, but its quote is not in the run.",
            }
        row |= {"step": quote.step, "quote": quote.text} if quote else {}
        return row | {"answer": reply.answer, "reason": one_line(reply.reason, 300)}


def describe_answers(table: pd.DataFrame) -> str:
    tally = ", ".join(f"{number:,} {answer}" for answer, number in table["answer"].value_counts().items())
    doubtful = int(((table["answer"] == "no") & ~table["read_whole"]).sum())
    caveat = f' For {count(doubtful, "run")}, the "no" rests on excerpts.' if doubtful else ""
    return f"{count(len(table), 'run')}: {tally}.{caveat}"
