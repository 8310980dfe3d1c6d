"""Gets one run's questions answered: from the cache, else from the model, asking again after a bad reply."""

import re
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from trajdebug.diagnosis.judge.questions import Question, R, UnusableReplyError
from trajdebug.diagnosis.records import Spending
from trajdebug.llm.budget import spending_on, total
from trajdebug.llm.catalog import SAFETY, ModelFacts
from trajdebug.llm.errors import AwaitingRepliesError
from trajdebug.llm.messages import Reply, Request, fingerprint, parse, to_request
from trajdebug.llm.progress import Progress
from trajdebug.llm.settings import ModelSettings
from trajdebug.store import Store
from trajdebug.store.replies import cache_reply, cached_reply, forget_reply

_ATTEMPTS = 3


@dataclass(frozen=True)
class ReplyCache:
    """Holds only replies that passed validation, so that a repeat gives a failed question a new chance."""

    store: Store | None
    settings: ModelSettings
    run: str

    def get(self, question: Question[R]) -> tuple[R, Spending] | None:
        if self.store and (found := cached_reply(self.store, self.run, self._key(question))):
            with suppress(ValueError):
                return parse(question, Reply(content=found[0])), found[1]
        return None

    def put(self, question: Question[R], answer: R, spending: Spending) -> None:
        if self.store:
            cache_reply(self.store, self.run, self._key(question), answer.model_dump_json(), spending)

    def forget(self, question: Question[R]) -> None:
        if self.store:
            forget_reply(self.store, self.run, self._key(question))

    def _key(self, question: Question[R]) -> str:
        return fingerprint(question, self.settings.model, self.settings.command or self.settings.api_base)


@dataclass(kw_only=True)
class Interview:
    send: Callable[[Request, int], Reply]
    cache: ReplyCache
    facts: ModelFacts
    window: int
    pool: Executor
    progress: Progress

    def __post_init__(self) -> None:
        self._spent: list[Spending] = []
        self._last_round: Sequence[Question[Any]] = ()

    @property
    def spending(self) -> Spending:
        """What the answers took, whether now or when they were cached."""
        return total(self._spent)

    def forget_last_round(self) -> None:
        """For replies that were well formed but came to nothing, so that asking again does ask again."""
        for question in self._last_round:
            self.cache.forget(question)

    def ask(self, questions: Sequence[Question[R]]) -> list[R | UnusableReplyError]:
        self._last_round = questions
        self.progress.asked += [question.name for question in questions]
        futures = [self.pool.submit(self.answer, question) for question in questions]
        wait(futures)
        errors = [error for future in futures if (error := future.exception())]
        if errors:
            raise min(errors, key=lambda error: isinstance(error, AwaitingRepliesError))
        return [future.result() for future in futures]

    def answer(self, question: Question[R]) -> R | UnusableReplyError:
        answer: R | UnusableReplyError
        if cached := self.cache.get(question):
            answer, spending = cached
            self.progress.cached.append(question.name)
        else:
            answer, spending = self._ask_model(question)
        self._spent.append(spending)
        self.progress.answered.append(question.name)
        return answer

    def _ask_model(self, question: Question[R]) -> tuple[R | UnusableReplyError, Spending]:
        spending, problem, limit = Spending(), "", self.facts.reply_limit(self.window)
        for attempt in range(_ATTEMPTS):
            request = to_request(question, self._request_id(question, attempt), problem)
            reply = self.send(request, limit)
            spending = total([spending, spending_on(request, reply, self.facts)])
            try:
                answer = parse(question, reply)
            except ValueError as error:
                problem = str(error)
                if reply.cut_off:
                    limit = self.facts.longer_reply(limit, self.window - int(request.tokens / SAFETY))
            else:
                self.cache.put(question, answer, spending)
                return answer, spending
        message = f"{self.cache.settings.title} gave no usable reply in {_ATTEMPTS} tries: {problem}"
        if reply.cut_off:
            message += "; --reply-tokens gives it more room"
        return UnusableReplyError(message), spending

    def _request_id(self, question: Question[R], attempt: int) -> str:
        parts = [self.cache.run[:16], question.name[:24], fingerprint(question, self.facts.name)[:12]]
        parts.append(f"retry{attempt}" if attempt else "")
        return re.sub(r"[^A-Za-z0-9-]", "-", "-".join(filter(None, parts)))
