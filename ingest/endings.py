"""What is known of a run's end from outside its log, and how a run takes that on without a new id."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .cleaning import cleaned
from .failures.kinds import combined
from .records import Failure, Outcome, Record, Run


class Ending(Record):
    """What a harness or a person says of a run. What it leaves out stays as it was."""

    outcome: Outcome = "unknown"
    task_id: str | None = None
    failure: Failure | None = None

    @classmethod
    def of(cls, run: Run) -> "Ending":
        return cls(outcome=run.outcome, task_id=run.task_id, failure=run.failure)

    def over(self, earlier: "Ending") -> "Ending":
        outcome = earlier.outcome if self.outcome == "unknown" else self.outcome
        failure = combined(self.failure, earlier.failure) if self.failure else earlier.failure
        return Ending(
            outcome=outcome,
            task_id=self.task_id or earlier.task_id,
            failure=None if outcome == "passed" else failure,
        )

    def said_over(self, found: "Ending") -> "Ending":
        """To say how a run failed is to say that it did, unless it is known to have passed."""
        ending = self.over(found)
        if self.failure and ending.outcome == "unknown":
            ending.outcome = "failed"
        return ending

    def instead_of(self, earlier: "Ending | None") -> "Ending":
        """A person's second word on the failure replaces the first, and does not add to it."""
        if earlier is None:
            return self
        return self.over(earlier.model_copy(update={"failure": None}) if self.failure else earlier)

    def put_on(self, run: Run) -> None:
        """Make this the run's whole ending."""
        ending = cleaned(self)
        seed = run.id_seed or run.outcome
        run.id_seed = "" if seed == ending.outcome else seed
        run.outcome, run.task_id, run.failure = ending.outcome, ending.task_id, ending.failure


@dataclass(frozen=True)
class Trial:
    """What the other files of a job say of one log."""

    name: str
    """Tells it from another trial with the very same log."""
    ending: Ending | None = None
    by_task: Mapping[str, Ending] = field(default_factory=dict)
    """For a log of many runs: the ending of each, by its task id."""
    warnings: tuple[str, ...] = ()

    def settle(self, run: Run) -> None:
        run.warnings += self.warnings
        if ending := self.ending or self.by_task.get(run.task_id or ""):
            settled = ending.over(Ending.of(run))
            settled.task_id = run.task_id or settled.task_id  # a job may know only a folder's name
            settled.put_on(run)
