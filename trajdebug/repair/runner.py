"""Hands a resume file to the user's own runner, and collects the log that it writes.

The command runs without a shell. Nothing from a log reaches it except inside the resume file.
"""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trajdebug.ingest import LogFile, TrajdebugError

_POLL = 0.02
_STOPPED = "Stopped. The trials that ended are kept, and the same command carries on from them."


class StoppedError(TrajdebugError):
    """The user stopped it, or its program cannot be started."""


@contextmanager
def retry_log(
    command: str, resume: str, name: str, *, timeout: float | None = None, stop: threading.Event | None = None
) -> Iterator[LogFile]:
    """Run the command on a resume file's text, and yield its log under ``name``.

    A retry may have cost hours, so after any error its files stay, and the error says where.
    With ``stop``, it is one of many: it has no terminal, and ends with all that it started once that is set.
    """
    words = split_command(command)
    folder = Path(tempfile.mkdtemp(prefix="trajdebug-retry-"))
    (folder / "resume.json").write_text(resume, encoding="utf-8")
    try:
        status = _execute(words, folder, timeout, stop)
        if not (log := _written_log(folder)).strip():
            said = (folder / "stderr").read_text("utf-8", "replace").strip().rpartition("\n")[2][-200:]
            raise TrajdebugError(
                f"--run: {words[0]} ended with status {status}{said and f' ({said})'} and left no log: "
                "it must write one to {log} or $TRAJDEBUG_LOG, or print it"
            )
        yield LogFile.from_bytes(name, log)
    except StoppedError:
        shutil.rmtree(folder)
        raise
    except TrajdebugError as error:
        raise TrajdebugError(f"{error} (the retry's files are in {folder})") from error
    shutil.rmtree(folder)


def split_command(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""  # backslashes separate folders there
    try:
        words = list(lexer)
    except ValueError as error:
        raise TrajdebugError(f"--run: cannot read the command: {error}") from error
    if not words:
        raise TrajdebugError("--run: the command is empty")
    return words if "{resume}" in command else [*words, "{resume}"]


def _execute(words: list[str], folder: Path, timeout: float | None, stop: threading.Event | None) -> int:
    resume, log = str(folder / "resume.json"), str(folder / "log")
    arguments = [word.replace("{resume}", resume).replace("{log}", log) for word in words]
    environment = {**os.environ, "TRAJDEBUG_RESUME": resume, "TRAJDEBUG_LOG": log}
    if stop and stop.is_set():
        raise StoppedError(_STOPPED)
    try:
        with (folder / "stdout").open("wb") as output, (folder / "stderr").open("wb") as errors:
            process = subprocess.Popen(
                arguments,
                env=environment,
                stdin=subprocess.DEVNULL if stop else None,
                stdout=output,
                stderr=errors if stop else None,
                start_new_session=bool(stop),
            )
    except OSError as error:
        raise StoppedError(f"--run: cannot start {words[0]}: {error.strerror}") from error
    started = time.monotonic()
    try:
        while process.poll() is None:
            if stop and stop.is_set():
                raise StoppedError(_STOPPED)
            if timeout and time.monotonic() - started > timeout:
                raise TrajdebugError(f"--run: {words[0]} was stopped after {timeout:g} s")
            time.sleep(_POLL)
    finally:
        if stop and sys.platform != "win32" and process.poll() is None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
    return process.returncode


def _written_log(folder: Path) -> bytes:
    """The file ``{log}``; else the file that the last line of output names; else the output itself."""
    if (folder / "log").is_file():
        return (folder / "log").read_bytes()
    output = (folder / "stdout").read_bytes()
    with suppress(OSError, ValueError):
        if (named := Path(os.fsdecode(output.strip().rpartition(b"\n")[2]))).is_file():
            return named.read_bytes()
    return output
