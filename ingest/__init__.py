"""Reads agent logs into ``Run`` records. Knows nothing of diagnosis."""

from .errors import LogError, TrajdebugError
from .records import Call, Outcome, Record, Role, Run, StateChange, StateEdit, Step, Tool, Usage

__all__ = [
    "Call",
    "LogError",
    "Outcome",
    "Record",
    "Role",
    "Run",
    "StateChange",
    "StateEdit",
    "Step",
    "Tool",
    "TrajdebugError",
    "Usage",
]
