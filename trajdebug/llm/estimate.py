"""Works out what a job would send, by walking a profile with stand-in replies."""

from collections.abc import Sequence

from trajdebug.diagnosis.judge.questions import Question, R, UnusableReplyError
from trajdebug.diagnosis.records import Spending
from trajdebug.ingest import Record
from trajdebug.llm.budget import TYPICAL_REPLY, spending_on
from trajdebug.llm.catalog import ModelFacts
from trajdebug.llm.interview import ReplyCache
from trajdebug.llm.messages import Reply, to_request


class Estimate(Record):
    """What one run, or some questions, should take. Hidden reasoning tokens and retries come on top."""

    run: str
    file: str
    model: str
    profile: str
    destination: str
    rounds: int
    """Rounds of requests, each of which waits for the one before."""
    cached: int
    """Questions already answered, which are not in ``spending``."""
    spending: Spending


class Rehearsal:
    """An asker that sends nothing."""

    def __init__(self, cache: ReplyCache, facts: ModelFacts) -> None:
        self.rounds = 0
        self.cached = 0
        self.requests: list[Spending] = []
        self._cache = cache
        self._facts = facts

    def ask(self, questions: Sequence[Question[R]]) -> list[R | UnusableReplyError]:
        before = len(self.requests)
        answers = [self._answer(question) for question in questions]
        self.rounds += len(self.requests) > before
        return answers

    def _answer(self, question: Question[R]) -> R | UnusableReplyError:
        if cached := self._cache.get(question):
            self.cached += 1
            return cached[0]
        answer = question.stand_in() if question.stand_in else None
        reply = Reply(content=answer.model_dump_json()) if answer else TYPICAL_REPLY
        self.requests.append(spending_on(to_request(question, question.name), reply, self._facts))
        return answer or UnusableReplyError(f"{question.name} has no stand-in reply")
