"""From a diagnosis to a retry: what to tell the agent, and what to keep, undo and redo."""

from trajdebug.repair.planning import plan_repair
from trajdebug.repair.records import Change, Repair, Retry, RetryResult, Savings, Scope, WayOut

__all__ = ["Change", "Repair", "Retry", "RetryResult", "Savings", "Scope", "WayOut", "plan_repair"]
