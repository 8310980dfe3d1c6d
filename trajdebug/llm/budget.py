"""Counts what a job spends, and holds it under its caps."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from trajdebug.diagnosis.records import Spending
from trajdebug.llm.catalog import SAFETY, ModelFacts
from trajdebug.llm.errors import StoppedError
from trajdebug.llm.messages import Reply, Request
from trajdebug.llm.settings import ModelSettings
from trajdebug.text import count, estimate_tokens

# A reply with less room than this would only be cut off.
_SHORTEST_REPLY = 500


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
        if settings.max_cost is not None and facts.price is None:
            raise StoppedError(
                f"{settings.model}: its price is unknown; give the price, or cap tokens instead"
            )
        self.spent = Spending()
        self._settings = settings
        self._facts = facts
        self._held: list[tuple[int, int]] = []
        self._changed = threading.Condition()

    def charge(self, spending: Spending) -> None:
        with self._changed:
            self.spent = total([self.spent, spending])

    @contextmanager
    def reserve(self, request: Request, reply_limit: int) -> Iterator[int]:
        """Yield the most tokens that the reply may have."""
        sent = int(request.tokens / SAFETY)
        with self._changed:
            self._changed.wait_for(lambda: not self._held or min(self._left(sent)) >= reply_limit)
            by_tokens, by_cost = self._left(sent)
            granted = int(min(reply_limit, by_tokens, by_cost))
            if granted < min(reply_limit, _SHORTEST_REPLY):
                raise self._cap_reached(by_tokens < by_cost)
            self._held.append((sent, granted))
        try:
            yield granted
        finally:
            with self._changed:
                self._held.remove((sent, granted))
                self._changed.notify_all()

    def _left(self, sent: int) -> tuple[float, float]:
        """The output tokens that each cap leaves for one more request."""
        inputs = sent + sum(tokens for tokens, _ in self._held)
        outputs = sum(tokens for _, tokens in self._held)
        by_tokens = by_cost = float("inf")
        if (cap := self._settings.max_tokens) is not None:
            by_tokens = cap - self.spent.input_tokens - self.spent.output_tokens - inputs - outputs
        if self._settings.max_cost is not None:
            money = (
                self._settings.max_cost - (self.spent.cost or 0) - (self._facts.cost(inputs, outputs) or 0)
            )
            if money < 0:
                by_cost = -1
            elif price := self._facts.cost(0, 1):
                by_cost = money / price
        return by_tokens, by_cost

    def _cap_reached(self, of_tokens: bool) -> StoppedError:
        settings = self._settings
        cap = f"{settings.max_tokens:,} tokens" if of_tokens else dollars(settings.max_cost or 0)
        return StoppedError(f"the next request could pass the cap of {cap}; raise the cap to go on")
