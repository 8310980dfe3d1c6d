"""The ways in which asking a model fails, by what can be done about each."""

from trajdebug.diagnosis.judge.questions import ModelError


class StoppedError(ModelError):
    """No further request of this job can succeed: a bad key, a dead endpoint, a cap, or a cancel."""


class PassingError(ModelError):
    """Worth another try."""

    def __init__(self, message: str, *, retry_after: float | None = None, unreachable: bool = False) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        self.unreachable = unreachable


class ContextOverflowError(ModelError):
    """The request did not fit. ``limit`` is the real window, where the server names it."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit


class TimedOutError(ModelError):
    """No reply came in time, though the provider may have written one and billed it."""


class OptionRefusedError(ModelError):
    """The server does not take one option of the request, and may answer without it."""

    def __init__(self, message: str, option: str) -> None:
        super().__init__(message)
        self.option = option


class AwaitingRepliesError(ModelError):
    """The batch files do not hold the reply yet."""
