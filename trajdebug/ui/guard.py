"""Keeps tracebacks off the pages."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from trajdebug.ingest import TrajdebugError
from trajdebug.ui.text import notice

_log = logging.getLogger("trajdebug")


def explain(error: Exception) -> str:
    """What to tell the user, as the end of a sentence. A fault of ours is logged in full."""
    if isinstance(error, TrajdebugError):
        return str(error)
    _log.error("The app met a fault", exc_info=error)
    return f"something went wrong ({type(error).__name__}); the details are in trajdebug's terminal"


@contextmanager
def guarded() -> Iterator[None]:
    """Turn a failure into a notice. Every page runs inside it.

    Fragments, dialogs and callbacks run on their own, so they need ``@guarded()`` themselves.
    """
    try:
        yield
    except TrajdebugError as error:
        notice(str(error), "error")
    except Exception as error:
        notice(f"Your runs are safe, but {explain(error)}.", "fault")
