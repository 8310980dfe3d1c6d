"""How much a log may hold before it is refused."""

import os
from dataclasses import dataclass

from ..errors import TrajdebugError

MEGABYTE = 1_000_000


class LimitExceeded(Exception):
    """Raised deep in a reader, which does not know the file's name; becomes a LogError."""


@dataclass(frozen=True, kw_only=True)
class Limits:
    megabytes: float = 500
    """Size of one file after decompression."""
    steps: int = 100_000
    """Steps in one run."""
    depth: int = 200
    """Levels of JSON nesting."""

    @classmethod
    def from_environment(cls) -> "Limits":
        """The defaults, changed by TRAJDEBUG_MAX_MB, TRAJDEBUG_MAX_STEPS and TRAJDEBUG_MAX_DEPTH."""
        return cls(
            megabytes=_setting("TRAJDEBUG_MAX_MB", cls.megabytes),
            steps=int(_setting("TRAJDEBUG_MAX_STEPS", cls.steps)),
            depth=int(_setting("TRAJDEBUG_MAX_DEPTH", cls.depth)),
        )

    def check_size(self, size: int) -> None:
        if size > self.megabytes * MEGABYTE:
            raise LimitExceeded(
                f"larger than the limit of {self.megabytes:g} MB after decompression; "
                "split it, or raise TRAJDEBUG_MAX_MB"
            )

    def check_steps(self, count: int) -> None:
        if count > self.steps:
            raise LimitExceeded(
                f"a run is longer than the limit of {self.steps:,} steps; "
                "raise TRAJDEBUG_MAX_STEPS to read it"
            )

    def check_depth(self, value: object) -> None:
        level = [value] if isinstance(value, dict | list) else []
        for _ in range(self.depth):
            level = [
                child
                for parent in level
                for child in (parent.values() if isinstance(parent, dict) else parent)
                if type(child) in (dict, list)
            ]
            if not level:
                return
        raise self.too_deep()

    def too_deep(self) -> LimitExceeded:
        return LimitExceeded(
            f"JSON nesting is deeper than the limit of {self.depth} levels (TRAJDEBUG_MAX_DEPTH)"
        )


def _setting(name: str, default: float) -> float:
    written = os.environ.get(name, "").strip()
    try:
        value = float(written.replace(",", "")) if written else default
    except ValueError:
        value = 0
    if not 0 < value < float("inf"):
        raise TrajdebugError(f"{name} must be a positive number, not {written!r}")
    return value
