"""Runs the four stages on the ``rules`` engine."""

from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial

from trajdebug.analysis.context import Context
from trajdebug.analysis.episodes import Request, Said, requests
from trajdebug.analysis.spaces import requoted, with_plain_spaces
from trajdebug.config import Config
from trajdebug.diagnosis.attribution import attribute
from trajdebug.diagnosis.backtrace import passing_runs, tracing
from trajdebug.diagnosis.detectors import DETECTORS, installed_detectors
from trajdebug.diagnosis.episodes.blame import in_run, work_back
from trajdebug.diagnosis.episodes.verdicts import errors_by_episode, joined, leading_failure, weigh
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.gate import admit
from trajdebug.diagnosis.ranking.model import Weights
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import Run
from trajdebug.text import count

RULES_VERSION = "4"
_BACKTRACES = {"the failure": tracing.detect, "the passing runs": passing_runs.detect}
_OF_AN_EPISODE = ("calls.", "loops.", "coding.", "completion.", "results.", "horizon.drift")


def diagnose(
    run: Run,
    *,
    config: Config | None = None,
    hints: Mapping[int, str] | None = None,
    passing: Sequence[Run] = (),
) -> Diagnosis:
    """Diagnose a run without a model.

    ``hints`` maps steps to reasons to suspect them, and ``passing`` holds runs of the same task.
    """
    return diagnose_with(run, None, config=config, hints=hints, passing=passing)


def diagnose_with(
    run: Run,
    corrections: Mapping[int, Said] | None,
    *,
    config: Config | None = None,
    hints: Mapping[int, str] | None = None,
    passing: Sequence[Run] = (),
) -> Diagnosis:
    """``corrections``, by the user's step, take the place of those that the rules would find."""
    return Examination(run, corrections, config=config, passing=passing).conclude(hints)


class Examination:
    """A run taken through the first three stages, so that ``eval`` can rank it with other weights.

    ``without`` names families of detectors whose findings are left out.
    """

    def __init__(
        self,
        run: Run,
        corrections: Mapping[int, Said] | None = None,
        *,
        config: Config | None = None,
        passing: Sequence[Run] = (),
        without: Container[str] = (),
    ) -> None:
        self.run, self.context = run, Context(with_plain_spaces(run), config, passing)
        episodes = requests(self.context, corrections)
        found, self.failures = _detect_in(self.context, episodes)
        kept = (finding for finding in found if finding.trigger.detector.partition(".")[0] not in without)
        findings, self._rejected = admit(self.context.run, kept)
        self._episodes = list(errors_by_episode(episodes, findings))
        self.instances = [instance for _, own in self._episodes for instance in own]

    def conclude(self, hints: Mapping[int, str] | None = None, weights: Weights | None = None) -> Diagnosis:
        run, context = self.run, self.context
        rank = partial(attribute, hints=hints or {}, weights=weights)
        verdicts = [weigh(request, instances, rank) for request, instances in self._episodes]
        ranking, chain = joined(context, verdicts, rank)
        diagnosis = Diagnosis(
            run=run.id,
            file=run.file,
            outcome=run.outcome,
            steps=len(run.steps),
            task_id=run.task_id,
            failure=tracing.summed_up(context) or leading_failure(verdicts),
            ranking=ranking,
            instances=self.instances,
            chain=chain,
            episodes=[verdict.episode for verdict in verdicts],
            warnings=[*run.warnings, *self.failures],
            rejected_quotes=self._rejected,
            version=RULES_VERSION,
        )
        if self._rejected:
            dropped = count(self._rejected, "trigger")
            diagnosis.warnings.append(f"Dropped {dropped} whose quotes were not in the log.")
        return diagnosis if context.run is run else requoted(diagnosis, run)


def _detect_in(context: Context, episodes: list[Request]) -> tuple[list[Finding], list[str]]:
    """Instructions and facts hold across episodes. How the work went and ended is each episode's own."""
    apart = _OF_AN_EPISODE if len(episodes) > 1 else ()
    findings, failures = _detect(context, lambda name: not name.startswith(apart))
    for episode in episodes:
        own, crashed = _detect(episode.context, lambda name: name.startswith(apart))
        findings += (in_run(episode, finding) for finding in [*own, *work_back(episode)])
        failures += crashed
    return findings, list(dict.fromkeys(failures))


def _detect(context: Context, wanted: Callable[[str], bool]) -> tuple[list[Finding], list[str]]:
    """Run the detectors. One that crashes is reported, so that it never reads as "found nothing"."""
    findings: list[Finding] = []
    failures = []
    for name, detector in (DETECTORS | _BACKTRACES | installed_detectors()).items():
        try:
            findings += detector(context) if wanted(name) else ()
        except Exception as error:
            failures.append(f"Could not check {name}: {type(error).__name__}: {error}")
    return findings, failures
