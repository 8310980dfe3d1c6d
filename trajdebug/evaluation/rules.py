"""Scores the ``rules`` engine, with the shipped weights or with weights that never saw the run."""

from collections.abc import Callable, Hashable

from trajdebug.config import Config
from trajdebug.diagnosis.pipeline import Examination
from trajdebug.diagnosis.ranking.model import Weights, step_signals
from trajdebug.evaluation.labels import Example, Label
from trajdebug.evaluation.scores import Scored, judge


class Trial(Examination):
    """A labelled run, ready to be ranked with any weights."""

    def __init__(
        self, example: Example, config: Config | None = None, *, without: tuple[str, ...] = ()
    ) -> None:
        super().__init__(example.run, config=config, without=without)
        self.example = example

    def verdict(self, weights: Weights | None = None) -> Scored:
        diagnosis = self.conclude(weights=weights)
        survivors = {
            "triggers": {trigger.step for error in self.instances for trigger in error.triggers},
            "lifecycle": {t.step for error in self.instances if error.survives for t in error.triggers},
            "ranking": {candidate.step for candidate in diagnosis.ranking},
        }
        return judge(self.example, diagnosis, survivors)


def fit_on(trials: list[Trial]) -> Weights:
    from trajdebug.evaluation.fitting import fit

    return fit(
        (step_signals(trial.context, trial.instances), target.step)
        for trial in trials
        if (target := trial.example.target)
    )


def held_out(trials: list[Trial], group_of: Callable[[Label], Hashable]) -> list[Scored]:
    """Rank each group's runs with weights fitted on all the other groups."""
    groups = [group_of(trial.example.label) for trial in trials]
    weights = {
        group: fit_on([trial for trial, own in zip(trials, groups, strict=True) if own != group])
        for group in set(groups)
    }
    return [trial.verdict(weights[group]) for trial, group in zip(trials, groups, strict=True)]


def by_task(folds: int) -> Callable[[Label], int]:
    # The hash's remainder by three already sets the reserved part aside.
    return lambda label: label.task_hash // 3 % folds


def by_source(label: Label) -> str:
    return label.source
