"""Times listing made-up sessions, and diagnosing longer and longer ones."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.sessions import (
    claude_code,
    codex,
    edit,
    keep,
    made_up_home,
    pi,
    run,
    say,
    told_to_use_pnpm,
)
from trajdebug import diagnose
from trajdebug.ingest import LogFile, Run, read_log

SESSIONS = 2000


def turns(requests: int) -> list[object]:
    """Ten steps for every three requests, one of which is corrected."""
    return [
        turn
        for number in range(requests // 3)
        for turn in (
            *told_to_use_pnpm(f"package{number}"),
            f"Never edit legacy{number}.ts. Tidy module{number}.ts",
            run(f"cat module{number}.ts", "export const value = 1;\n" * 200),
            edit(f"module{number}.ts", "export const value = 2;"),
            say("It is tidy now."),
        )
    ]


def time_listing() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        for number in range(SESSIONS):
            tool = (claude_code, codex, pi)[number % 3]
            # Codex writes long instructions before the first request.
            rules = (
                ["# AGENTS.md instructions for it\n\n" + "Keep it plain. " * 1000] if tool is codex else []
            )
            keep(home, tool, [*rules, *turns(30)], f"s{number}", home / f"project{number % 40}")
        command = [sys.executable, "-m", "trajdebug", "sessions", "--json"]
        listed = subprocess.run(command, env=os.environ | made_up_home(home), capture_output=True, check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        print(f"{len(listed.stdout.splitlines()):,} sessions: {used.ru_utime + used.ru_stime:.2f} s of CPU")


def time_episodes() -> None:
    for requests in (30, 300, 1200, 4800):
        (session,) = read_log(LogFile.from_bytes("session.jsonl", claude_code(turns(requests)).encode()))
        assert isinstance(session, Run)
        started = time.process_time()
        diagnosis = diagnose(session)
        each = (time.process_time() - started) / diagnosis.steps
        print(f"{len(diagnosis.episodes):,} episodes, {diagnosis.steps:,} steps: {each * 1000:.2f} ms a step")


if __name__ == "__main__":
    time_listing()
    time_episodes()
