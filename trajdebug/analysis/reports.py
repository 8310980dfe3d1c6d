"""Tells a sub-agent's report of what it saw from an agent's own words."""

import re

from trajdebug.ingest import Step

# A first-person account of one action, then a paragraph that gives the address it led to.
_NARRATED_ACTION = re.compile(r"(?s)\s{0,4}I [a-z]+ .{0,400}?\n\n[^\n]{0,400}?\w://")
# A block of labelled lines, of which the first is an address or a path.
_HEADER_BLOCK = re.compile(r"\s{0,4}[A-Z]\w{1,12}: (?:[a-z]+:|/)[^\n]{0,2000}\n[A-Z][\w ]{1,24}: ")
_AUXILIARY = re.compile(r"\s*I (?:am|have|had|will|would|can|could|shall|should|need|think|do|did)\b")


def is_report(step: Step) -> bool:
    """Whether a turn relays a page or file from a tool call that the log does not show."""
    if step.role != "agent" or step.calls:
        return False
    narrated = _NARRATED_ACTION.match(step.text) and not _AUXILIARY.match(step.text)
    return bool(narrated or _HEADER_BLOCK.match(step.text))
