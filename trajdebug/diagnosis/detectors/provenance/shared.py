"""What the checks of ids and of figures have in common."""

import re

from trajdebug.analysis.calls import previous_attempt
from trajdebug.analysis.context import Context
from trajdebug.analysis.quotes import Quote
from trajdebug.analysis.voices import quote_request

ID = re.compile(r"#?(?=[\w.@-]*[\d@])[A-Za-z0-9][\w.@-]{3,60}")
DATE_OR_TIME = re.compile(r"\d{4}-\d\d(?:-\d\d.*)?|\d{1,4}(?:\.\d+)?")
MOST_CHECKED = 40


def last_seen(context: Context, step: int, about: str) -> Quote | None:
    """What the agent had to go on: the last result before the step, else the task."""
    previous = context.shared(previous_attempt).get(step)
    if previous and previous.result.strip():
        return previous.complaint if previous.failed else previous.quote_result()
    return quote_request(context, about)
