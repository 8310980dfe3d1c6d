"""Sends requests to a server or a program, with retries, a shared pause when rate-limited, and cancelling."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial

from trajdebug.diagnosis.judge.questions import ModelError
from trajdebug.llm.budget import Budget, spending_on
from trajdebug.llm.catalog import SAFETY, ModelFacts
from trajdebug.llm.command import run_command
from trajdebug.llm.errors import (
    ContextOverflowError,
    OptionRefusedError,
    PassingError,
    StoppedError,
    TimedOutError,
)
from trajdebug.llm.messages import Reply, Request
from trajdebug.llm.progress import Progress
from trajdebug.llm.provider import check_access, complete, most_tokens
from trajdebug.llm.settings import ModelSettings

FIRST_DELAY = 1.0
_TRIES = 5
_TRIES_WHEN_UNREACHABLE = 2
_MOST_FAILURES_IN_A_ROW = 5
_LONGEST_WAIT = 600
_POLL = 0.1
# litellm's time-out is for each read, so a server that trickles could hold a call for ever.
_DEADLINE_GRACE = 10


class LiveModel:
    def __init__(
        self,
        settings: ModelSettings,
        facts: ModelFacts,
        budget: Budget,
        progress: Progress,
        cancelled: threading.Event,
    ) -> None:
        self._settings = settings
        self._facts = facts
        self._budget = budget
        self._cancelled = cancelled
        self._stopped: str | None = None
        self._paused_until = 0.0
        self._progress = progress
        self._refused: set[str] = set()
        self._failures = 0

    def send(self, request: Request, reply_limit: int) -> Reply:
        try:
            self._pause(0)
            if not self._settings.command:
                check_access(self._settings, self._facts)
            reply = self._send_patiently(request, reply_limit)
        except ContextOverflowError:
            raise
        except ModelError as error:
            self._failures += 1
            if isinstance(error, StoppedError):
                self._stopped = self._stopped or str(error)
            elif self._failures >= _MOST_FAILURES_IN_A_ROW:
                self._stopped = f"not asked, as {self._failures} requests in a row failed; the last: {error}"
            raise
        self._failures = 0
        return reply

    def _send_patiently(self, request: Request, reply_limit: int) -> Reply:
        # A client has made its own retries by the time that it is out of time.
        tries, may_time_out = 0, not self._settings.command
        while True:
            tries += 1
            refused = frozenset(self._refused)
            try:
                return self._send_once(request, reply_limit, refused)
            except OptionRefusedError as error:
                if error.option in refused:
                    raise
                # The prompt spells the form out too, and the reply is validated either way.
                self._refused.add(error.option)
            except TimedOutError:
                if not may_time_out:
                    raise
                may_time_out = False
            except PassingError as error:
                delay = self._delay_after(error, tries)
                seconds = error.retry_after or delay
                with self._progress.waiting(f"{error}; try {tries + 1} of {_TRIES} is next", seconds):
                    self._pause(delay)

    def _delay_after(self, error: PassingError, tries: int) -> float:
        if error.unreachable and tries >= _TRIES_WHEN_UNREACHABLE:
            raise StoppedError(str(error))
        if tries >= _TRIES:
            raise ModelError(f"{error}; tried {tries} times")
        if error.retry_after is None:
            return FIRST_DELAY * 2.0 ** (tries - 1) * random.uniform(1, 1.25)
        if error.retry_after > _LONGEST_WAIT:
            raise StoppedError(f"{error}; it asks to wait {error.retry_after / 60:.0f} minutes")
        self._paused_until = max(self._paused_until, time.monotonic() + error.retry_after)
        return 0

    def _send_once(self, request: Request, reply_limit: int, refused: frozenset[str]) -> Reply:
        settings, facts = self._settings, self._facts
        exact = self._budget.capped and not settings.command
        sent = most_tokens(request) if exact else int(request.tokens / SAFETY)
        with self._budget.reserve(sent, reply_limit) as granted:
            self._pause(0)
            with self._progress.waiting(f"Waiting for a reply from {facts.destination}", settings.timeout):
                if settings.command:
                    reply = run_command(settings, request, self._keep_waiting)
                else:
                    reply = self._await(partial(complete, settings, facts, request, granted, refused))
            self._budget.charge(spending_on(request, reply, facts))
        return reply

    def _await(self, call: Callable[[], Reply]) -> Reply:
        """Make the call in a thread that can be abandoned, so that a cancel or Ctrl-C acts at once."""
        future: Future[Reply] = Future()

        def work() -> None:
            try:
                future.set_result(call())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        deadline = time.monotonic() + self._settings.timeout + _DEADLINE_GRACE
        while not wait([future], _POLL).done:
            self._keep_waiting()
            if time.monotonic() > deadline:
                raise TimedOutError(f"{self._facts.destination} did not finish its answer in time")
        return future.result()

    def _keep_waiting(self) -> None:
        if self._cancelled.is_set():
            raise StoppedError("cancelled")
        self._progress.remind()

    def _pause(self, seconds: float) -> None:
        """Wait this long, and for as long as the server has asked the whole job to."""
        until = time.monotonic() + seconds
        while not self._cancelled.is_set() and self._stopped is None:
            left = max(until, self._paused_until) - time.monotonic()
            if left <= 0:
                return
            self._progress.remind()
            time.sleep(min(left, _POLL))
        raise StoppedError(self._stopped or "cancelled")
