"""Counts what a job spends, and holds it under its caps."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from trajdebug.diagnosis.records import Spending
from trajdebug.llm.catalog import ModelFacts
from trajdebug.llm.errors import StoppedError, TimedOutError
from trajdebug.llm.messages import Reply, Request
from trajdebug.llm.settings import SHORTEST_REPLY, ModelSettings
from trajdebug.text import count, estimate_tokens

TYPICAL_REPLY = Reply(output_tokens=800)
"""What a reply that has not come yet counts for."""


def total(parts: Iterable[Spending]) -> Spending:
    parts = list(parts)
    costs = [part.cost for part in parts if part.cost is not None]
    return Spending(
        requests=sum(part.requests for part in parts),
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        cost=round(sum(costs), 8) if costs else None,
    )


def spending_on(request: Request, reply: Reply, facts: ModelFacts) -> Spending:
    """The provider's counts where it gives them, else estimates."""
    if reply.failure and not reply.input_tokens:
        return Spending(requests=1)
    sent, received = (
        reply.input_tokens or request.tokens,
        reply.output_tokens or estimate_tokens(reply.content),
    )
    cost = reply.cost or facts.cost(sent, received)
    return Spending(requests=1, input_tokens=sent, output_tokens=received, cost=cost)


def describe(spending: Spending) -> str:
    if not spending.requests:
        return "no requests"
    cost = "price unknown" if spending.cost is None else dollars(spending.cost)
    return (
        f"{count(spending.requests, 'request')}, {spending.input_tokens:,} tokens in, "
        f"{spending.output_tokens:,} out, {cost}"
    )


def dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


class Budget:
    """Sets each request's worst case aside first, so that those in flight cannot overshoot together."""

    def __init__(self, settings: ModelSettings, facts: ModelFacts) -> None:
        if settings.max_cost is not None and not facts.prices:
            raise StoppedError(
                f"{settings.title}: its price is unknown; give the price, or cap tokens instead"
            )
        self.spent = Spending()
        self._settings = settings
        self._facts = facts
        self._held: list[Spending] = []
        self._unseen = Spending()
        """Replies that timed out, at the most that they can have taken."""
        self._changed = threading.Condition()

    def charge(self, spending: Spending) -> None:
        with self._changed:
            self.spent = total([self.spent, spending])

    @property
    def capped(self) -> bool:
        return self._settings.max_cost is not None or self._settings.max_tokens is not None

    @contextmanager
    def reserve(self, sent: int, reply_limit: int) -> Iterator[int]:
        """Yield the most tokens that the reply may have. ``sent`` is the most that the prompt can have."""
        # A program cannot be told to stop early, so all of its reply must fit.
        least = reply_limit if self._settings.command else min(reply_limit, SHORTEST_REPLY)
        with self._changed:
            self._changed.wait_for(lambda: not self._held or min(self._left(sent)) >= reply_limit)
            by_tokens, by_cost = self._left(sent)
            granted = int(min(reply_limit, by_tokens, by_cost))
            if granted < least:
                raise self._cap_reached(by_tokens < by_cost)
            worst = Spending(input_tokens=sent, output_tokens=granted, cost=self._facts.cost(sent, granted))
            self._held.append(worst)
        try:
            yield granted
        except TimedOutError:
            with self._changed:
                prompt = Spending(requests=1, input_tokens=sent, cost=self._facts.cost(sent, 0))
                reply = Spending(output_tokens=granted, cost=(worst.cost or 0) - (prompt.cost or 0))
                self.spent, self._unseen = total([self.spent, prompt]), total([self._unseen, reply])
            raise
        finally:
            with self._changed:
                self._held.remove(worst)
                self._changed.notify_all()

    def _left(self, sent: int) -> tuple[float, float]:
        """The output tokens that each cap leaves for one more request."""
        used = total([self.spent, self._unseen, *self._held])
        by_tokens = by_cost = float("inf")
        if (cap := self._settings.max_tokens) is not None:
            by_tokens = cap - used.input_tokens - used.output_tokens - sent
        if self._settings.max_cost is not None and (price := self._facts.price(sent)):
            money = self._settings.max_cost - (used.cost or 0) - sent * price[0] / 1e6
            if money < 0:
                by_cost = -1
            elif price[1]:
                by_cost = money * 1e6 / price[1]
        return by_tokens, by_cost

    def _cap_reached(self, of_tokens: bool) -> StoppedError:
        settings = self._settings
        cap = f"{settings.max_tokens:,} tokens" if of_tokens else dollars(settings.max_cost or 0)
        return StoppedError(f"the next request could pass the cap of {cap}; raise the cap to go on")
