"""Lets an agent's own loop write a log that trajdebug reads."""

import dataclasses
import json
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Any, Self


class Recorder:
    """Writes one run as JSONL, flushed at each step, so that a crash loses nothing.

    Used in a ``with`` block, it records an exception as the reason why the run failed.
    """

    def __init__(
        self,
        path: str | Path,
        *,
        task: str,
        instructions: str = "",
        model: str | None = None,
        initial_state: object = None,
        state_schema: Mapping[str, Any] | None = None,
        append: bool = False,
    ) -> None:
        """``append`` adds this run to those already in the file, which is otherwise replaced."""
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        self._file = Path(path).open("ab" if append else "wb")  # noqa: SIM115
        self._steps = 0
        if self._file.tell():
            self._file.write(b"\n")  # the run before may have been cut off in mid-line
        self._write(
            trajdebug_recording=1,
            task=task,
            instructions=instructions or None,
            model=model,
            initial_state=initial_state,
            state_schema=state_schema,
        )

    def step(
        self,
        *,
        observation: object = None,
        reasoning: str | None = None,
        patch: object = None,
        rejected: str | None = None,
        state: object = None,
        action: object = None,
        result: object = None,
        error: bool | None = None,
        prompt_tokens: int | None = None,
        completion_tokens: int | None = None,
    ) -> None:
        """Record one turn. Give what the loop has; nothing is required.

        ``patch`` is a merge patch, a list of operations, or the model's text where that did not parse.
        ``rejected`` says why the patch was rolled back, and ``state`` is the state after the step.
        ``action`` is a command, or ``{"name": ..., "arguments": ...}``; ``error`` says whether it failed.
        """
        self._steps += 1
        self._write(
            step=self._steps,
            time=datetime.now(UTC).isoformat(timespec="milliseconds"),
            observation=observation,
            reasoning=reasoning,
            state_patch=patch,
            validation_error=rejected,
            action=action,
            result=result,
            env_error=error,
            state_after=state,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
        )

    def finish(self, *, passed: bool, reason: str = "") -> None:
        """Record the verdict and close the file. Without this, the run's outcome is unknown."""
        self._write(success=bool(passed), fail_reason=None if passed else reason or None)
        self.close()

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if isinstance(error, Exception) and not self._file.closed:
            self.finish(passed=False, reason=f"{type(error).__name__}: {error}")
        self.close()

    def _write(self, **fields: object) -> None:
        row = {name: _plain(value) for name, value in fields.items() if value is not None}
        self._file.write(json.dumps(row, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n")
        self._file.flush()


def _plain(value: Any) -> Any:
    """Anything as JSON, since logging must never be what stops an agent."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        return [_plain(item) for item in sorted(value, key=str)]
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, type):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    return _plain(value.model_dump()) if hasattr(value, "model_dump") else str(value)
