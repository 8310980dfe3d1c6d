"""The errors that trajdebug raises on purpose."""


class TrajdebugError(Exception):
    """An expected failure, worded for the user. Pages and commands show it without a traceback."""


class LogError(TrajdebugError):
    """A log could not be read."""

    def __init__(self, file: str, cause: str, place: str = "") -> None:
        super().__init__(file, cause, place)
        self.file = file
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return ": ".join(part for part in (self.file, self.place, self.cause) if part)


class NotALog(LogError):
    """A file that was met in a folder or an archive, and is of no known format."""
