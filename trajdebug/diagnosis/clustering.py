"""Stage two: triggers that violate the same object become one error instance."""

from collections.abc import Iterable

from trajdebug.diagnosis.findings import Finding


def cluster(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group by object, each group in step order with its strongest finding first within a step."""
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (finding.trigger.step, -finding.trigger.strength)):
        groups.setdefault(finding.object, []).append(finding)
    parts = [part for group in groups.values() for part in _split_relapse(group)]
    return sorted(parts, key=lambda part: part[0].trigger.step)


def _split_relapse(group: list[Finding]) -> list[list[Finding]]:
    """An error that was put right and comes back for good is a new one: its first time is not to blame."""
    if not group[-1].resolution:
        for position in range(len(group) - 1, 0, -1):
            resolution = group[position - 1].resolution
            if resolution and resolution.step < group[position].trigger.step:
                return [group[:position], group[position:]]
    return [group]
