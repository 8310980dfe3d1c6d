"""Takes each episode's findings through the later stages, and joins the answers into one."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from trajdebug.analysis.context import Context
from trajdebug.analysis.episodes import Request
from trajdebug.analysis.remarks import Sign
from trajdebug.diagnosis.attribution import chain_from
from trajdebug.diagnosis.clustering import cluster
from trajdebug.diagnosis.episodes.blame import failure_of
from trajdebug.diagnosis.findings import CLEAR, Finding
from trajdebug.diagnosis.lifecycle import follow
from trajdebug.diagnosis.records import Candidate, Episode, Instance
from trajdebug.ingest import Failure, Outcome
from trajdebug.text import one_line

_RULE_DETECTORS = ("instructions.forbidden", "horizon.forgotten")
_LONGEST_TASK = 300

Ranker = Callable[[Context, list[Instance]], list[Candidate]]


class Verdict(NamedTuple):
    request: Request
    episode: Episode
    ranking: list[Candidate]
    instances: list[Instance]


def errors_by_episode(
    episodes: list[Request], findings: list[Finding]
) -> Iterator[tuple[Request, list[Instance]]]:
    """Each episode with its errors, which are numbered through the whole run."""
    shares: list[list[Finding]] = [[] for _ in episodes]
    for finding in findings:
        place = bisect_right(episodes, finding.trigger.step, key=lambda episode: episode.first) - 1
        # What is put right only after the user has spoken again was not put right in its episode.
        is_late = finding.resolution and finding.resolution.step > episodes[place].context.last
        shares[place].append(replace(finding, resolution=None) if is_late else finding)
    numbers = count(1)
    for request, share in zip(episodes, shares, strict=True):
        instances = follow(request.context, cluster(share))
        ids = {instance.id: f"E{next(numbers)}" for instance in instances}
        for instance in instances:
            instance.id, instance.downstream_of = ids[instance.id], ids.get(instance.downstream_of or "")
        yield request, instances


def weigh(request: Request, instances: list[Instance], rank: Ranker) -> Verdict:
    context = request.context
    sign = (request.sign or _sign_among(instances)) if request.in_session else None
    is_whole = request.is_whole
    ranking = rank(context, instances) if is_whole or (sign and request.work) else []
    unblamed: Outcome = "passed" if request.accepted else context.run.outcome if is_whole else "unknown"
    episode = Episode(
        first=request.first,
        last=context.last,
        task=one_line(context.run.task, _LONGEST_TASK),
        outcome="failed" if sign else unblamed,
        critical=ranking[0].step if ranking else None,
        correction=request.correction.quote if request.correction else None,
        sign=sign,
    )
    return Verdict(request, episode, ranking, instances)


def joined(context: Context, verdicts: list[Verdict], rank: Ranker) -> tuple[list[Candidate], list[int]]:
    """The ranking and the chain of the whole run."""
    blamed = _by_weight(verdicts)
    if not blamed:
        # Nobody objected, but a log that is brought here may be wrong all the same.
        ranking = rank(context, [instance for verdict in verdicts for instance in verdict.instances])
        return ranking, chain_from(context, ranking[0].step) if ranking else []
    ranking = [verdict.ranking[0] for verdict in blamed] if len(verdicts) > 1 else blamed[0].ranking
    return ranking, chain_from(blamed[0].request.context, ranking[0].step)


def leading_failure(verdicts: list[Verdict]) -> Failure | None:
    return next((failure_of(verdict.request) for verdict in _by_weight(verdicts)), None)


def _by_weight(verdicts: list[Verdict]) -> list[Verdict]:
    """The episodes with a step to blame. The best proved comes first, and of equals the latest."""

    def weight(verdict: Verdict) -> tuple[bool, bool, bool, int]:
        episode, critical = verdict.episode, verdict.ranking[0]
        return episode.sign == "failed", critical.basis == "evidence", bool(episode.correction), episode.first

    return sorted((verdict for verdict in verdicts if verdict.ranking), key=weight, reverse=True)


def _sign_among(instances: list[Instance]) -> Sign | None:
    """What the user did not remark on: the run's own failure leads here, or a rule was plainly broken."""
    triggers = [trigger for instance in instances if instance.survives for trigger in instance.triggers]
    if any(trigger.is_traced for trigger in triggers):
        return "failed"
    is_breach = (each.detector in _RULE_DETECTORS and each.strength >= CLEAR for each in triggers)
    return "broke_rule" if any(is_breach) else None
