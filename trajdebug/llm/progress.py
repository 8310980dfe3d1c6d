"""How far a job has come, and what it is waiting for."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from trajdebug.text import terminal_safe

FIRST_REMINDER = 10.0
BETWEEN_REMINDERS = 30

_log = logging.getLogger("trajdebug")


class Progress:
    def __init__(self) -> None:
        # Lists, because threads may append to them safely.
        self.asked: list[str] = []
        self.answered: list[str] = []
        self.cached: list[str] = []
        self._waits: list[tuple[float, str, float]] = []
        self._quiet_until = 0.0
        self._lock = threading.Lock()

    @contextmanager
    def waiting(self, reason: str, seconds: float) -> Iterator[None]:
        wait = time.monotonic(), reason, seconds
        self._waits.append(wait)
        try:
            yield
        finally:
            self._waits.remove(wait)

    def status(self, *, after: float = 0) -> str:
        """The longest wait in words, or nothing if none has lasted ``after`` seconds."""
        now = time.monotonic()
        since, reason, seconds = min(self._waits[:], default=(now, "", 0))
        if not reason or now - since < after:
            return ""
        return f"{reason} ({now - since:.0f} s of at most {max(seconds, now - since):.0f} s)."

    def remind(self) -> None:
        """Say on stderr, now and then, why nothing is happening."""
        with self._lock:
            if time.monotonic() >= self._quiet_until and (status := self.status(after=FIRST_REMINDER)):
                self._quiet_until = time.monotonic() + BETWEEN_REMINDERS
                _log.warning("%s Ctrl-C stops.", terminal_safe(status))
