"""A program as the model: the prompt on its stdin, the reply on its stdout."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from trajdebug.diagnosis.judge.questions import ModelError
from trajdebug.llm.errors import StoppedError, TimedOutError
from trajdebug.llm.messages import Reply, Request, objects_in, read_usage
from trajdebug.llm.provider import overflow_in, without_keys
from trajdebug.llm.settings import ModelSettings

_POLL = 0.05
_MOST_OUTPUT = 20_000_000
_LAST_WORDS = 300


def run_command(settings: ModelSettings, request: Request, keep_waiting: Callable[[], None]) -> Reply:
    """The log is untrusted, so it reaches the program only on stdin, with no shell, in an empty folder.

    ``keep_waiting`` is called often, and raises to stop the program.
    """
    name = settings.program
    with (
        tempfile.TemporaryDirectory(prefix="trajdebug-", ignore_cleanup_errors=True) as folder,
        # Files, unlike pipes, cannot be held open against us by something that the program started.
        tempfile.TemporaryFile() as prompt,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        prompt.write(request.text.encode(errors="replace"))
        prompt.seek(0)
        try:
            process = subprocess.Popen(
                _located(settings.words),
                stdin=prompt,
                stdout=out,
                stderr=err,
                cwd=folder,
                env={**os.environ, "PWD": folder, "NO_COLOR": "1"},
                start_new_session=True,
            )
        except OSError as error:
            raise StoppedError(f"{name} could not be started: {error.strerror}") from error
        deadline = time.monotonic() + settings.timeout
        try:
            while process.poll() is None:
                time.sleep(_POLL)
                keep_waiting()
                if time.monotonic() > deadline:
                    said = _last_words(_read(err), settings)
                    raise TimedOutError(
                        f"{name} did not answer within {settings.timeout:g} s" + (said and f" ({said})")
                    )
                if max(os.fstat(file.fileno()).st_size for file in (out, err)) > _MOST_OUTPUT:
                    raise ModelError(f"{name} kept printing, and was stopped")
        finally:
            _end(process)
        return _reply(settings, request, process.returncode, _read(out), _read(err))


def _located(words: list[str]) -> list[str]:
    """The command with the user's own files named in full, since it starts in another folder."""
    program, *arguments = words
    if not (found := shutil.which(program)):
        raise StoppedError(f"{program}: no such program on PATH, or it may not be run")
    # os.path, unlike pathlib, takes an over-long argument for no file and does not raise.
    files = {word for word in arguments if ("." in word or os.sep in word) and os.path.isfile(word)}  # noqa: PTH113
    return [str(Path(found).absolute()), *(str(Path(w).absolute()) if w in files else w for w in arguments)]


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.poll() is None:
        with suppress(ProcessLookupError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def _reply(settings: ModelSettings, request: Request, status: int, out: str, err: str) -> Reply:
    report = _client_report(out, request) or (_client_report(err, request) if status else {})
    text = report.get("result", report.get("response", "")) if report else out
    error = report.get("error") or (report.get("is_error") and (text or report.get("subtype") or "an error"))
    if status or error or (not out.strip() and err.strip()):
        said = (error.get("message", error) if isinstance(error, dict) else error) or err.strip() or out
        detail = _last_words(str(said), settings) or "it printed nothing"
        ending = f"exited with status {status}" if status else "gave no answer"
        raise overflow_in(detail) or ModelError(f"{settings.program} {ending} ({detail})")
    cost = report.get("total_cost_usd")
    return Reply(
        content=str(text or ""),
        cost=cost if isinstance(cost, float) and not settings.price else None,
        **read_usage(report.get("usage")),
    )


def _client_report(output: str, request: Request) -> dict[str, Any]:
    """Claude Code and Gemini CLI wrap the reply, or their error, in a JSON object of their own."""
    last = (objects_in(output) or [{}])[-1]
    is_answer = last.keys() & request.reply.model_fields.keys()
    is_report = last.keys() & {"result", "is_error", "response", "error"} and output.rstrip()[-1] in "}]"
    return last if is_report and not is_answer else {}


def _last_words(output: str, settings: ModelSettings) -> str:
    """Only the end, because some clients echo the prompt first."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return without_keys(" ".join(lines[-3:]), settings)[-_LAST_WORDS:]
