"""What ``analyze`` prints as it goes, and its exit status."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TextIO

from trajdebug.batch import Batch
from trajdebug.batch.gate import CONDITIONS
from trajdebug.cli.output import complain, note, show, show_json
from trajdebug.cli.progress import ProgressBar
from trajdebug.cli.verdict import verdict
from trajdebug.diagnosis.records import Diagnosis
from trajdebug.ingest import LogError
from trajdebug.text import count

GATE_FAILED = 4


class BatchReport:
    """Prints each answer as it comes, and counts what decides the exit status."""

    def __init__(self, args: argparse.Namespace, batch: Batch) -> None:
        self._args = args
        self._batch = batch
        self._bar = ProgressBar(args.paths)
        self._shares_terminal = sys.stdout.isatty()
        self._answers = 0
        self._failures = 0
        self._caught = 0

    def print(self, items: Iterable[Diagnosis | LogError]) -> None:
        try:
            with self._bar:
                for item in items:
                    if isinstance(item, LogError):
                        self.failure(item)
                    else:
                        self._answer(item)
                    self._bar.advance(item.file, self._answers)
        except KeyboardInterrupt:
            resume = "" if self._args.no_store else " The same command carries on from there."
            note(f"Stopped after {count(self._answers, 'run')}.{resume}")
            raise
        with _even_unheard(sys.stdout):
            sys.stdout.flush()
        with _even_unheard(sys.stderr):
            self._sum_up()

    def _sum_up(self) -> None:
        summary = self._batch.summary
        for line in filter(None, (self._batch.headline(), *summary.notes(), summary.tally())):
            note(line)
        if self._answers and not (self._args.json or self._args.no_store or self._args.quiet):
            note(
                "Browse with `trajdebug ui`"
                + (", sum up with `trajdebug patterns`." if self._answers > 1 else ".")
            )
        if self._caught:
            complain(f"{count(self._caught, 'run')} met --fail-on {','.join(self._args.fail_on)}")

    def status(self) -> int:
        return 1 if self._failures else GATE_FAILED if self._caught else 0

    def failure(self, error: LogError) -> None:
        self._failures += 1
        self._bar.hide()
        with _even_unheard(sys.stderr):
            complain(error)

    def _answer(self, diagnosis: Diagnosis) -> None:
        caught = any(CONDITIONS[name](diagnosis) for name in self._args.fail_on)
        self._answers += 1
        self._caught += caught
        if self._args.quiet and not caught:
            return
        if self._shares_terminal:
            self._bar.hide()
        with _even_unheard(sys.stdout):
            if self._args.json:
                show_json(diagnosis.to_dict())
            else:
                show(verdict(diagnosis) + "\n")


@contextmanager
def _even_unheard(stream: TextIO) -> Iterator[None]:
    """When a reader such as ``head`` has had enough, the rest is still stored and checked."""
    try:
        yield
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
