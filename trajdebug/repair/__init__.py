"""From a diagnosis to a retry: what to tell the agent, and what to keep, undo and redo."""

from trajdebug.repair.planning import plan_repair
from trajdebug.repair.records import Change, Repair, Retry, Savings, Scope, Verdict, WayOut

__all__ = ["Change", "Repair", "Retry", "Savings", "Scope", "Verdict", "WayOut", "plan_repair"]
