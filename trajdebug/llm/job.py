"""A model job: many runs or questions under one concurrency limit, one set of caps and one cache."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from trajdebug.config import Config
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.profiles import judge
from trajdebug.diagnosis.judge.questions import ModelError, Question, R, UnusableReplyError
from trajdebug.diagnosis.records import Diagnosis, Spending
from trajdebug.ingest import Run, TrajdebugError
from trajdebug.llm.batch_files import BatchFiles
from trajdebug.llm.budget import Budget, total
from trajdebug.llm.catalog import look_up
from trajdebug.llm.errors import AwaitingRepliesError, ContextOverflowError
from trajdebug.llm.estimate import Estimate, Rehearsal
from trajdebug.llm.interview import Interview, ReplyCache
from trajdebug.llm.live import LiveModel
from trajdebug.llm.progress import Progress
from trajdebug.llm.questions import question
from trajdebug.llm.settings import SMALLEST_WINDOW, ModelSettings
from trajdebug.store import Store

Passing = Callable[[Run], Sequence[Run]]
"""Finds the runs that did the same task and passed."""


@dataclass(frozen=True)
class ModelResult:
    """One run's outcome: a diagnosis, an error, or neither while batch replies are awaited."""

    run: Run
    diagnosis: Diagnosis | None = None
    error: ModelError | None = None
    survivors: dict[str, set[int]] = field(default_factory=dict)
    """For each stage in order, the steps still in question after it."""

    @property
    def waiting(self) -> bool:
        return self.diagnosis is None and self.error is None


class ModelJob:
    """``store`` caches the replies; diagnoses are the caller's to save."""

    def __init__(
        self, settings: ModelSettings, *, store: Store | None = None, config: Config | None = None
    ) -> None:
        self.settings = settings
        self.facts = look_up(settings)
        self.progress = Progress()
        self._budget = Budget(settings, self.facts)
        self.batch = BatchFiles(settings.batch, self.facts, self._budget) if settings.batch else None
        self._cancelled = threading.Event()
        self._model = self.batch or LiveModel(
            settings, self.facts, self._budget, self.progress, self._cancelled
        )
        # Batch files are their own cache, and a corrected reply in them must take effect.
        self._store = None if self.batch else store
        self._config = config
        self._window = self.facts.window

    @property
    def spent(self) -> Spending:
        """The job's real totals. Cached replies add nothing."""
        return self._budget.spent

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def cancel(self) -> None:
        self._cancelled.set()

    def diagnose(
        self, runs: Iterable[Run], *, expected: str = "", passing: Passing | None = None
    ) -> Iterator[ModelResult]:
        """Yield a result for each run, in order. The next round of batch requests is written at the end."""
        # Nothing waits on batch files, and one run at a time keeps a capped round the same on every call.
        width = 1 if self.batch else self.settings.concurrency
        started: deque[Future[ModelResult]] = deque()
        with ThreadPoolExecutor(width) as requests, ThreadPoolExecutor(width) as cases:
            try:
                for run in runs:
                    case = partial(
                        Case,
                        run,
                        expected=expected,
                        config=self._config,
                        passing=passing(run) if passing else (),
                    )
                    started.append(cases.submit(self._result, run, case, requests))
                    if len(started) > 2 * width:
                        yield started.popleft().result()
                while started:
                    yield started.popleft().result()
            except BaseException:
                self.cancel()
                raise
        if self.batch:
            self.batch.write_requests()

    def estimate(self, run: Run, *, expected: str = "", passing: Sequence[Run] = ()) -> Estimate:
        """What a run would take, without sending anything."""
        settings, room = self.settings, self.room
        rehearsal = Rehearsal(ReplyCache(self._store, settings, run.id), self.facts)
        case = Case(run, rehearsal, room=room, expected=expected, config=self._config, passing=passing)
        judge(case, settings.profile, settings.passes)
        return self._estimate(rehearsal, run.id, run.file)

    def ask(
        self, prompt: str, reply: type[R], *, run: str = "", check: Callable[[R], None] | None = None
    ) -> R:
        """``ask_all`` for one question, which raises if the reply is unusable."""
        (answer,) = self.ask_all([question("question", prompt, reply, check=check)], run=run)
        if isinstance(answer, UnusableReplyError):
            raise answer
        return answer

    def ask_all(self, questions: Sequence[Question[R]], *, run: str = "") -> list[R | UnusableReplyError]:
        """How a feature asks a model: by any route, side by side, from the cache and under the caps.

        ``run`` is the id of the run that the prompts draw on: deleting that run deletes the cached replies.
        Raises AwaitingRepliesError once batch requests are written, and ModelError if asking fails.
        """
        with ThreadPoolExecutor(1 if self.batch else self.settings.concurrency) as pool:
            try:
                return self._interview(run, self._window, pool).ask(questions)
            except KeyboardInterrupt:
                self.cancel()
                raise
            finally:
                if self.batch:
                    self.batch.write_requests()

    def estimate_all(self, questions: Sequence[Question[R]], *, run: str = "") -> Estimate:
        """What ``ask_all`` would take, without sending anything."""
        rehearsal = Rehearsal(ReplyCache(self._store, self.settings, run), self.facts)
        rehearsal.ask(questions)
        return self._estimate(rehearsal, run, "")

    @property
    def room(self) -> int:
        """The most that one question may hold, as ``estimate_tokens`` counts."""
        return self.facts.room(self._window)

    def _estimate(self, rehearsal: Rehearsal, run: str, file: str) -> Estimate:
        return Estimate(
            run=run,
            file=file,
            model=self.settings.title,
            profile=self.settings.profile,
            destination=self.facts.destination,
            rounds=rehearsal.rounds,
            cached=rehearsal.cached,
            spending=total(rehearsal.requests),
        )

    def _result(self, run: Run, new_case: Callable[..., Case], pool: Executor) -> ModelResult:
        window = self._window
        try:
            while True:
                try:
                    return self._judge(run, new_case, window, pool)
                except ContextOverflowError as overflow:
                    window = self._narrower(window, overflow)
        except AwaitingRepliesError:
            return ModelResult(run)
        except ModelError as error:
            return ModelResult(run, error=error)
        except TrajdebugError:
            raise
        except Exception as error:
            # A fault of ours on one run must not cost a paid job the others.
            return ModelResult(run, error=ModelError(f"could not be judged: {type(error).__name__}: {error}"))

    def _judge(self, run: Run, new_case: Callable[..., Case], window: int, pool: Executor) -> ModelResult:
        settings, interview = self.settings, self._interview(run.id, window, pool)
        case = new_case(interview, room=self.facts.room(window))
        diagnosis = judge(case, settings.profile, settings.passes)
        diagnosis.model, diagnosis.profile = settings.title, settings.profile
        if diagnosis.rejected_quotes and diagnosis.critical and not diagnosis.critical.reference:
            interview.forget_last_round()
        diagnosis.spending = interview.spending
        return ModelResult(run, diagnosis, survivors=case.survivors)

    def _narrower(self, window: int, overflow: ContextOverflowError) -> int:
        """The window to plan for after the server has refused a request as too long."""
        if window <= SMALLEST_WINDOW or (overflow.limit or window) < SMALLEST_WINDOW:
            raise ModelError(
                f"{self.settings.title}: its context window is too small; "
                f"at least {SMALLEST_WINDOW} tokens are needed ({overflow})"
            )
        if overflow.limit and overflow.limit < window:
            # Other runs' batch replies answer questions planned for the old window.
            if not self.batch:
                self._window = overflow.limit
            return overflow.limit
        return max(SMALLEST_WINDOW, window * 2 // 3)

    def _interview(self, run: str, window: int, pool: Executor) -> Interview:
        return Interview(
            send=self._model.send,
            cache=ReplyCache(self._store, self.settings, run),
            facts=self.facts,
            window=window,
            pool=pool,
            progress=self.progress,
        )


def diagnose_with_model(
    run: Run,
    settings: ModelSettings,
    *,
    expected: str = "",
    store: Store | None = None,
    config: Config | None = None,
    passing: Sequence[Run] = (),
) -> Diagnosis:
    """Diagnose one run with a model, or raise ModelError. ``store`` caches the replies."""
    job = ModelJob(settings, store=store, config=config)
    (result,) = job.diagnose([run], expected=expected, passing=lambda _: passing)
    if result.diagnosis is None:
        raise result.error or AwaitingRepliesError(f"{settings.batch}: waiting for batch replies")
    return result.diagnosis
