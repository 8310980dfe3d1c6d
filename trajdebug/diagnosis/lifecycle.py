"""Stage three: was each error put right, and did it mark the outcome?"""

from trajdebug.diagnosis.context import Context
from trajdebug.diagnosis.findings import Finding
from trajdebug.diagnosis.records import Instance, State


def state_of(*, resolved: bool, marks_outcome: bool) -> State:
    if resolved:
        return "costly" if marks_outcome else "repaired"
    return "active" if marks_outcome else "dormant"


def follow(context: Context, groups: list[list[Finding]]) -> list[Instance]:
    """Follow each group of findings to the end of the run."""
    instances = []
    for number, group in enumerate(groups, 1):
        resolution = group[-1].resolution
        mark = next((finding.mark for finding in group if finding.mark), None)
        instances.append(
            Instance(
                id=f"E{number}",
                object=group[0].object,
                state=state_of(resolved=bool(resolution), marks_outcome=bool(mark)),
                triggers=[finding.trigger for finding in group],
                resolution=resolution,
                mark=mark,
            )
        )
    return instances
