"""Stage two: triggers that violate the same object become one error instance."""

from collections.abc import Iterable

from trajdebug.diagnosis.findings import Finding


def cluster(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Group by object, each group in step order with its strongest finding first within a step."""
    groups: dict[str, list[Finding]] = {}
    for finding in sorted(findings, key=lambda finding: (finding.trigger.step, -finding.trigger.strength)):
        groups.setdefault(finding.object, []).append(finding)
    return list(groups.values())
