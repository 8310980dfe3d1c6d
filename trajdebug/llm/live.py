"""Sends requests to a running model, with retries, a shared pause when rate-limited, and cancelling."""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial

from trajdebug.diagnosis.judge.questions import ModelError
from trajdebug.llm.budget import Budget, spending_on
from trajdebug.llm.catalog import ModelFacts
from trajdebug.llm.errors import PassingError, SchemaRefusedError, StoppedError
from trajdebug.llm.messages import Reply, Request
from trajdebug.llm.provider import check_access, complete
from trajdebug.llm.settings import ModelSettings

FIRST_DELAY = 1.0
_TRIES = 5
_TRIES_WHEN_UNREACHABLE = 2
_LONGEST_WAIT = 600
_POLL = 0.1
# litellm's time-out is for each read, so a server that trickles could hold a call for ever.
_DEADLINE_GRACE = 10


class LiveModel:
    def __init__(
        self, settings: ModelSettings, facts: ModelFacts, budget: Budget, cancelled: threading.Event
    ) -> None:
        self._settings = settings
        self._facts = facts
        self._budget = budget
        self._cancelled = cancelled
        self._stopped: str | None = None
        self._paused_until = 0.0
        self._takes_schema = True

    def send(self, request: Request, reply_limit: int) -> Reply:
        try:
            self._pause(0)
            check_access(self._settings, self._facts)
            return self._send_patiently(request, reply_limit)
        except StoppedError as error:
            self._stopped = str(error)
            raise

    def _send_patiently(self, request: Request, reply_limit: int) -> Reply:
        tries = 0
        while True:
            tries += 1
            try:
                return self._send_once(request, reply_limit)
            except PassingError as error:
                self._pause(self._delay_after(error, tries))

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

    def _send_once(self, request: Request, reply_limit: int) -> Reply:
        with self._budget.reserve(request, reply_limit) as granted:
            self._pause(0)
            call = partial(complete, self._settings, self._facts, request, reply_limit=granted)
            try:
                reply = self._await(partial(call, with_schema=self._takes_schema))
            except SchemaRefusedError:
                # The prompt spells the form out too, and the reply is validated either way.
                self._takes_schema = False
                reply = self._await(partial(call, with_schema=False))
            self._budget.charge(spending_on(request, reply, self._facts))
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
            if self._cancelled.is_set():
                raise StoppedError("cancelled")
            if time.monotonic() > deadline:
                raise PassingError(f"{self._facts.destination} did not finish its answer in time")
        return future.result()

    def _pause(self, seconds: float) -> None:
        """Wait this long, and for as long as the server has asked the whole job to."""
        until = time.monotonic() + seconds
        while not self._cancelled.is_set() and self._stopped is None:
            left = max(until, self._paused_until) - time.monotonic()
            if left <= 0:
                return
            time.sleep(min(left, _POLL))
        raise StoppedError(self._stopped or "cancelled")
