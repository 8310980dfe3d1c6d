"""Hands a resume file to the user's own runner, and collects the log that it writes.

The command runs without a shell. Nothing from a log reaches it except inside the resume file.
"""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trajdebug.ingest import LogFile, TrajdebugError


@contextmanager
def retry_log(command: str, resume: str, name: str, *, timeout: float | None = None) -> Iterator[LogFile]:
    """Run the command on a resume file's text, and yield its log under ``name``.

    A retry may have cost hours, so after any error its files stay, and the error says where.
    """
    words = _split(command)
    folder = Path(tempfile.mkdtemp(prefix="trajdebug-retry-"))
    (folder / "resume.json").write_text(resume, encoding="utf-8")
    try:
        status = _execute(words, folder, timeout)
        if not (log := _written_log(folder)).strip():
            raise TrajdebugError(
                f"--run: {words[0]} ended with status {status} and left no log: "
                "it must write one to {log} or $TRAJDEBUG_LOG, or print it"
            )
        yield LogFile.from_bytes(name, log)
    except TrajdebugError as error:
        raise TrajdebugError(f"{error} (the retry's files are in {folder})") from error
    shutil.rmtree(folder)


def _split(command: str) -> list[str]:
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


def _execute(words: list[str], folder: Path, timeout: float | None) -> int:
    resume, log = str(folder / "resume.json"), str(folder / "log")
    arguments = [word.replace("{resume}", resume).replace("{log}", log) for word in words]
    environment = {**os.environ, "TRAJDEBUG_RESUME": resume, "TRAJDEBUG_LOG": log}
    try:
        with (folder / "stdout").open("wb") as output:
            return subprocess.run(arguments, env=environment, stdout=output, timeout=timeout).returncode
    except OSError as error:
        raise TrajdebugError(f"--run: cannot start {words[0]}: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise TrajdebugError(f"--run: {words[0]} was stopped after {timeout:g} s") from error


def _written_log(folder: Path) -> bytes:
    """The file ``{log}``; else the file that the last line of output names; else the output itself."""
    if (folder / "log").is_file():
        return (folder / "log").read_bytes()
    output = (folder / "stdout").read_bytes()
    with suppress(OSError, ValueError):
        if (named := Path(os.fsdecode(output.strip().rpartition(b"\n")[2]))).is_file():
            return named.read_bytes()
    return output
