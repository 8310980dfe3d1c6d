"""Runs the four stages on the ``rules`` engine."""

from collections.abc import Mapping

from trajdebug.config import Config
from trajdebug.diagnosis.attribution import attribute, chain_from
from trajdebug.diagnosis.clustering import cluster
from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.gate import admit
from trajdebug.diagnosis.lifecycle import follow
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.diagnosis.rules import DETECTORS, installed_detectors
from trajdebug.ingest import Run
from trajdebug.text import count

RULES_VERSION = "2"


def diagnose(run: Run, *, config: Config | None = None, hints: Mapping[int, str] | None = None) -> Diagnosis:
    """Diagnose a run without a model.

    ``hints`` maps steps to outside reasons to suspect them, such as a departure from passing runs.
    """
    context = Context(run, config)
    findings, failures = detect(context)
    findings, rejected = admit(run, findings)
    instances = follow(context, cluster(findings))
    ranking = [] if run.outcome == "passed" else attribute(context, instances, hints or {})
    if rejected:
        failures.append(f"Dropped {count(rejected, 'trigger')} whose quotes were not in the log.")
    return Diagnosis(
        run=run.id,
        file=run.file,
        outcome=run.outcome,
        steps=len(run.steps),
        ranking=ranking,
        instances=instances,
        chain=chain_from(context, ranking[0].step) if ranking else [],
        warnings=[*run.warnings, *failures],
        rejected_quotes=rejected,
        version=RULES_VERSION,
    )


def detect(context: Context) -> tuple[list[Finding], list[str]]:
    """Run every detector. One that crashes is reported, so that it never reads as "found nothing"."""
    findings: list[Finding] = []
    failures = []
    for name, detector in (DETECTORS | installed_detectors()).items():
        try:
            findings += detector(context)
        except Exception as error:
            failures.append(f"Could not check {name}: {type(error).__name__}: {error}")
    return findings, failures
