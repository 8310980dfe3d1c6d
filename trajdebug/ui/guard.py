"""Keeps tracebacks off the pages."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from trajdebug.ingest import TrajdebugError
from trajdebug.ui.text import notice

_log = logging.getLogger("trajdebug")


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
        _log.exception("A page failed")
        notice(
            f"Something went wrong on this page ({type(error).__name__}). Your runs are safe. "
            "The details are in the terminal that started trajdebug.",
            "fault",
        )
