"""Tells a sub-agent's report of what it saw from an agent's own words."""

import re

from trajdebug.ingest import Step

_NARRATED_ACTION = re.compile(
    r"\s{0,4}I (?:clicked|typed|scrolled|opened|navigated|visited|hovered|pressed|waited|went back"
    r"|searched)\b"
)
_PAGE_HEADER = re.compile(r"\s{0,4}(?:Address|URL|Url|Path|File): \S[^\n]{0,2000}\n[A-Z][\w ]{1,24}: ")


def is_report(step: Step) -> bool:
    """Whether a turn relays a page or file from a tool call that the log does not show."""
    if step.role != "agent" or step.calls:
        return False
    narrated = len(step.text) > 200 and _NARRATED_ACTION.match(step.text)
    return bool(narrated or _PAGE_HEADER.match(step.text))
