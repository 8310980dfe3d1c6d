"""Replay to the end: find the step after which success collapses, then test the guidance there."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, Literal

from pydantic import Field

from trajdebug.diagnosis.records import Diagnosis
from trajdebug.evaluation.scores import Rate, rate
from trajdebug.ingest import Record, Run, TrajdebugError
from trajdebug.repair.resume import is_told_by_parent
from trajdebug.replay.search import Search
from trajdebug.replay.statistics import Effect, describe, effect
from trajdebug.text import count

BUDGET = 100
JOBS = 4

TrialArm = Literal["search", "control", "guided"]
"""A search resumes with the history as it was. So does a control, which is the guidance's counterpart."""

_AN_ARM = 6
_EFFECTS: dict[Effect, str] = {
    "better": "The guidance clearly helps.",
    "worse": "The guidance clearly makes things worse.",
    "unclear": "That is no clear difference.",
}


class Trial(Record):
    start: int
    """The first step that the agent takes anew."""
    arm: TrialArm = "search"
    passed: bool | None = None
    """None when it gave no outcome. It then counts towards the budget, and towards nothing else."""
    problem: str = ""

    @property
    def outcome(self) -> str:
        return "no outcome" if self.passed is None else "passed" if self.passed else "failed"

    def __str__(self) -> str:
        return f"From step {self.start}{', with the guidance' * (self.arm == 'guided')}: {self.outcome}"


class Replay(Record):
    run: str
    step: int | None = None
    explanation: str = "The search was stopped before it ended. Run it again to carry on."
    trials: list[Trial] = Field(default_factory=list)

    def passes(self, start: int, *arms: TrialArm) -> Rate:
        chosen = (trial for trial in self.trials if trial.start == start and trial.arm in arms)
        outcomes = [trial.passed for trial in chosen if trial.passed is not None]
        return rate(sum(outcomes), len(outcomes))

    def points(self) -> list[tuple[int, bool, Rate]]:
        """For each start, without and with guidance, how often the agent passed."""
        places = {(trial.start, trial.arm == "guided") for trial in self.trials if trial.passed is not None}
        return [
            (
                start,
                guided,
                self.passes(start, "guided") if guided else self.passes(start, "search", "control"),
            )
            for start, guided in sorted(places)
        ]

    def headline(self) -> str:
        verdict = "Inconclusive" if self.step is None else f"Step {self.step} is confirmed"
        return f"{verdict}, after {count(len(self.trials), 'trial')}."

    def guidance_result(self) -> str:
        """The search favours a step where trials happened to pass, so the guidance has a fresh control."""
        if self.step is None:
            return ""
        guided, control = self.passes(self.step, "guided"), self.passes(self.step, "control")
        if not guided.of:
            return "The guidance has not been tested."
        return (
            f"From that step the agent passed {describe(guided)} with the guidance, "
            f"and {describe(control)} without. {_EFFECTS[effect(guided, control)]}"
        )

    def problems(self) -> list[str]:
        whys = [trial.problem for trial in self.trials if trial.passed is None]
        return [f"{count(len(whys), 'trial')} gave no outcome. The last: {why}" for why in whys[-1:]]

    def to_dict(self) -> dict[str, Any]:
        """The object that ``replay --json`` prints."""
        return {
            "run": self.run,
            "verdict": "inconclusive" if self.step is None else "confirmed",
            "step": self.step,
            "trials": len(self.trials),
            "points": [
                {"from": start, "guided": guided, "trials": passes.of, "passed": passes.hits}
                for start, guided, passes in self.points()
            ],
            "explanation": f"{self.explanation} {self.guidance_result()}".rstrip(),
            "warnings": self.problems(),
        }


def resumable_steps(run: Run) -> list[int]:
    """The main agent's turns, and the place after its last, which shows what that turn did."""
    own = [step.step for step in run.steps if step.role == "agent" and not is_told_by_parent(run, step)]
    if not own:
        raise TrajdebugError(f"{run.file or run.id}: the agent took no step, so there is nothing to replay")
    last = max(step.step for step in run.steps if step.role == "agent")
    return [*own, last + 1]


def experiment(
    run: Run,
    diagnosis: Diagnosis,
    perform: Callable[[Sequence[Trial]], Sequence[Trial]],
    *,
    earlier: Sequence[Trial] = (),
    budget: int = BUDGET,
    jobs: int = JOBS,
) -> Replay:
    """``perform`` runs a round of trials and returns them with outcomes. ``earlier`` ones count as run."""
    search = Search(resumable_steps(run), {each.step: each.confidence for each in diagnosis.ranking})
    replay = Replay(run=run.id)

    def add(trials: Sequence[Trial]) -> None:
        replay.trials += trials
        for trial in trials:
            if trial.arm == "search" and trial.passed is not None:
                search.record(trial.start, trial.passed)

    add(earlier[:budget])
    while not (step := search.confirmed()) and not search.is_level() and len(replay.trials) < budget:
        starts = search.next_points(min(jobs, budget - len(replay.trials)))
        add(perform([Trial(start=start) for start in starts]))
    if step is None:
        replay.explanation = _why_not(replay, search)
        return replay
    replay.step = step
    before, after = (
        replay.passes(start, "search") for start in search.points[search.points.index(step) :][:2]
    )
    replay.explanation = (
        f"The agent passed {before.hits} of {before.of} trials when it took step {step} anew, "
        f"and {after.hits} of {after.of} when it carried on after it."
    )
    done = Counter(trial.arm for trial in replay.trials if trial.start == step)
    arms: tuple[TrialArm, ...] = ("guided", "control")
    wanted = [Trial(start=step, arm=arm) for n in range(_AN_ARM) for arm in arms if n >= done[arm]]
    add(perform(wanted[: budget - len(replay.trials)]))
    return replay


def _why_not(replay: Replay, search: Search) -> str:
    outcomes = [trial.passed for trial in replay.trials if trial.passed is not None]
    passed = f"The agent passed {sum(outcomes)} of {len(outcomes)} trials"
    if not search.is_level():
        return f"{passed}, which is too little to single out a step. With a larger budget the search goes on."
    if 4 * sum(outcomes) < len(outcomes):
        return f"{passed}. It fails from the very start, so no one step is to blame."
    if kept := replay.passes(search.points[-1], "search").hits:
        return (
            f"{passed}, {kept} of them with every step of the failed run kept. "
            "So the runner's check is unreliable, or its world is not the one in which the run failed."
        )
    return f"{passed}, about as often from any step. The failure may be chance, or lie outside the agent."
