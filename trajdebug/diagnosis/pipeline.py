"""Runs the four stages on the ``rules`` engine."""

from collections.abc import Callable, Mapping, Sequence

from trajdebug.analysis.context import Context
from trajdebug.analysis.episodes import Request, Said, requests
from trajdebug.analysis.spaces import requoted, with_plain_spaces
from trajdebug.config import Config
from trajdebug.diagnosis.attribution import attribute, chain_from
from trajdebug.diagnosis.backtrace import passing_runs, tracing
from trajdebug.diagnosis.detectors import DETECTORS, installed_detectors
from trajdebug.diagnosis.episodes.blame import in_run, work_back
from trajdebug.diagnosis.episodes.verdicts import by_episode, joined, leading_failure, weigh
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.gate import admit
from trajdebug.diagnosis.ranking.model import Weights
from trajdebug.diagnosis.records import Candidate, Diagnosis, Instance
from trajdebug.ingest import Run
from trajdebug.text import count

RULES_VERSION = "3"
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
    plain = with_plain_spaces(run)
    context = Context(plain, config, passing)
    episodes = requests(context, corrections)
    findings, failures = _detect_in(context, episodes)
    findings, rejected = admit(plain, findings)
    verdicts = [weigh(*pair, hints or {}) for pair in by_episode(episodes, findings)]
    diagnosis = _diagnosis(context, *joined(context, verdicts, hints or {}))
    diagnosis.episodes = [verdict.episode for verdict in verdicts]
    diagnosis.failure = diagnosis.failure or leading_failure(verdicts)
    diagnosis.warnings += failures
    if rejected:
        diagnosis.rejected_quotes = rejected
        diagnosis.warnings.append(f"Dropped {count(rejected, 'trigger')} whose quotes were not in the log.")
    return diagnosis if plain is run else requoted(diagnosis, run)


def conclude(
    context: Context,
    instances: list[Instance],
    *,
    hints: Mapping[int, str] | None = None,
    weights: Weights | None = None,
) -> Diagnosis:
    """The last stage alone, for a run with one verdict."""
    ranking = attribute(context, instances, hints or {}, weights)
    return _diagnosis(context, ranking, instances, chain_from(context, ranking[0].step) if ranking else [])


def _diagnosis(
    context: Context, ranking: list[Candidate], instances: list[Instance], chain: list[int]
) -> Diagnosis:
    run = context.run
    return Diagnosis(
        run=run.id,
        file=run.file,
        outcome=run.outcome,
        steps=len(run.steps),
        task_id=run.task_id,
        failure=tracing.summed_up(context),
        ranking=ranking,
        instances=instances,
        chain=chain,
        warnings=list(run.warnings),
        version=RULES_VERSION,
    )


def _detect_in(context: Context, episodes: list[Request]) -> tuple[list[Finding], list[str]]:
    """Instructions and facts hold across episodes. How the work went and ended is each episode's own."""
    apart = _OF_AN_EPISODE if len(episodes) > 1 else ()
    findings, failures = detect(context, lambda name: not name.startswith(apart))
    for episode in episodes:
        own, crashed = detect(episode.context, lambda name: name.startswith(apart))
        findings += (in_run(episode, finding) for finding in [*own, *work_back(episode)])
        failures += crashed
    return findings, list(dict.fromkeys(failures))


def detect(
    context: Context, wanted: Callable[[str], bool] = lambda _: True
) -> tuple[list[Finding], list[str]]:
    """Run the detectors. One that crashes is reported, so that it never reads as "found nothing"."""
    findings: list[Finding] = []
    failures = []
    for name, detector in (DETECTORS | _BACKTRACES | installed_detectors()).items():
        try:
            findings += detector(context) if wanted(name) else ()
        except Exception as error:
            failures.append(f"Could not check {name}: {type(error).__name__}: {error}")
    return findings, failures
