"""What an import recognised, kept and skipped, in words that the page and the commands share."""

from collections import Counter
from dataclasses import dataclass, field

from .errors import LogError
from .records import Failure, Outcome, Run

_LISTED = 8
_ENDINGS = {
    "passed": "passed",
    "failed": "failed",
    "infrastructure": "not judged because the checker or the machine broke",
    "unknown": "with no outcome",
}


@dataclass
class ImportSummary:
    """Feed it each item of ``read_log`` with ``add``, and pass ``skip`` to ``find_logs`` as ``on_skip``."""

    formats: Counter[str] = field(default_factory=Counter)
    """Runs of each format."""
    steps: int = 0
    calls: int = 0
    warnings: dict[tuple[str, str], int] = field(default_factory=dict)
    """How many runs carry each (file, warning)."""
    errors: list[LogError] = field(default_factory=list)
    skipped_files: list[str] = field(default_factory=list)
    endings: Counter[str] = field(default_factory=Counter)
    """Runs by their outcome, and apart from those the ones where the ``infrastructure`` failed."""
    unmatched: list[str] = field(default_factory=list)
    """A line for each row of a results table that matched no run."""

    @property
    def runs(self) -> int:
        return self.formats.total()

    def add(self, item: Run | LogError) -> None:
        if isinstance(item, LogError):
            self.errors.append(item)
            return
        self.add_counts(item.file, item.format, len(item.steps), item.call_count, item.warnings)
        self.add_ending(item.outcome, item.failure)

    def add_ending(self, outcome: Outcome, failure: Failure | None) -> None:
        self.endings["infrastructure" if failure and failure.kind == "infrastructure" else outcome] += 1

    def add_counts(self, file: str, format: str, steps: int, calls: int, warnings: list[str]) -> None:
        """Count a run that is not at hand, because another process read it."""
        self.formats[format] += 1
        self.steps += steps
        self.calls += calls
        for warning in warnings:
            self.warnings[file, warning] = self.warnings.get((file, warning), 0) + 1

    def skip(self, name: str) -> None:
        self.skipped_files.append(name)

    def headline(self) -> str:
        """Such as "Read 3 runs (openai-chat): 41 steps, 17 calls."."""
        several = len(self.formats) > 1
        formats = ", ".join(
            f"{count} {name}" if several else name for name, count in self.formats.most_common()
        )
        counts = f"{_count(self.steps, 'step')}, {_count(self.calls, 'call')}"
        read = f"Read {_count(self.runs, 'run')} ({formats}): {counts}." if self.runs else "Read no runs."
        return read + (f" {_count(len(self.errors), 'input')} could not be read." if self.errors else "")

    def tally(self) -> str:
        """Such as "3 passed, 25 failed, 17 not judged because the checker or the machine broke."."""
        if self.runs < 2 or self.endings["unknown"] == self.runs:
            return ""
        parts = [f"{self.endings[key]:,} {words}" for key, words in _ENDINGS.items() if self.endings[key]]
        return ", ".join(parts) + "."

    def notes(self) -> list[str]:
        """What was skipped or guessed, and why. Errors are not repeated here."""
        notes = [
            f"{file}: {warning}" + (f" (in {count} runs)" if count > 1 else "")
            for (file, warning), count in self.warnings.items()
        ]
        if len(notes) > _LISTED:
            notes[_LISTED:] = [f"… and {len(notes) - _LISTED} more warnings, kept with their runs"]
        if self.skipped_files:
            names = ", ".join(self.skipped_files[:_LISTED]) + (", …" if self.skipped_files[_LISTED:] else "")
            notes.append(f"Skipped {_count(len(self.skipped_files), 'file')} with no log inside: {names}")
        notes += self.unmatched[:_LISTED]
        if more := self.unmatched[_LISTED:]:
            notes.append(f"… and {_count(len(more), 'more row')} with no run")
        return notes


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
