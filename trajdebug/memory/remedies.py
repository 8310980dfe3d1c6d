"""How a run itself got past a failed call."""

from trajdebug.graph import parse_json
from trajdebug.ingest import Call, Run

_RETRY_WITHIN = 20


def arguments_mended(run: Run, step: int, failed: Call) -> list[str]:
    """The few arguments that were different when a failed call later went through."""
    later = (call for turn in run.steps[step : step + _RETRY_WITHIN] for call in turn.calls)
    worked = next(
        (call for call in later if call.name == failed.name and call.result and not call.error), None
    )
    before, after = parse_json(failed.arguments), parse_json(worked.arguments if worked else None)
    if not isinstance(before, dict) or not isinstance(after, dict):
        return []
    changed = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    return changed if len(changed) <= min(3, len(after) - 1) else []
