"""Runs the four stages on the ``rules`` engine."""

from collections.abc import Mapping, Sequence

from trajdebug.analysis.context import Context
from trajdebug.analysis.spaces import requoted, with_plain_spaces
from trajdebug.config import Config
from trajdebug.diagnosis.attribution import attribute, chain_from
from trajdebug.diagnosis.backtrace import passing_runs, tracing
from trajdebug.diagnosis.clustering import cluster
from trajdebug.diagnosis.detectors import DETECTORS, installed_detectors
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.gate import admit
from trajdebug.diagnosis.lifecycle import follow
from trajdebug.diagnosis.ranking.model import Weights
from trajdebug.diagnosis.records import Diagnosis, Instance
from trajdebug.ingest import Run
from trajdebug.text import count

RULES_VERSION = "3"
_BACKTRACES = {"the failure": tracing.detect, "the passing runs": passing_runs.detect}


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
    plain = with_plain_spaces(run)
    context = Context(plain, config, passing)
    findings, failures = detect(context)
    findings, rejected = admit(plain, findings)
    diagnosis = conclude(context, follow(context, cluster(findings)), hints=hints)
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
    run = context.run
    blameless = run.outcome == "passed" or (run.failure is not None and run.failure.kind == "infrastructure")
    ranking = [] if blameless else attribute(context, instances, hints or {}, weights)
    return Diagnosis(
        run=run.id,
        file=run.file,
        outcome=run.outcome,
        steps=len(run.steps),
        task_id=run.task_id,
        failure=tracing.summed_up(context),
        ranking=ranking,
        instances=instances,
        chain=chain_from(context, ranking[0].step) if ranking else [],
        warnings=list(run.warnings),
        version=RULES_VERSION,
    )


def detect(context: Context) -> tuple[list[Finding], list[str]]:
    """Run every detector. One that crashes is reported, so that it never reads as "found nothing"."""
    findings: list[Finding] = []
    failures = []
    for name, detector in (DETECTORS | _BACKTRACES | installed_detectors()).items():
        try:
            findings += detector(context)
        except Exception as error:
            failures.append(f"Could not check {name}: {type(error).__name__}: {error}")
    return findings, failures
