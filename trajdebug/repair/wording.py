"""Phrases that the command and the page share."""

from itertools import groupby

from trajdebug.ingest import Step
from trajdebug.repair.records import Repair
from trajdebug.text import count, one_line

REVEAL_HELP = "let the guidance give away the expected answer or hidden tests, which spoils a benchmark"
NO_FINDING = "The log does not show that this step was a mistake. It is only a place to start from."


def step_ranges(steps: list[int]) -> str:
    """Write "1-4, 7"."""
    stretches = [[step for _, step in group] for _, group in groupby(enumerate(steps), lambda p: p[1] - p[0])]
    return ", ".join(f"{s[0]}-{s[-1]}" if len(s) > 1 else str(s[0]) for s in stretches) or "none"


def step_title(step: Step) -> str:
    calls = "; ".join(f"{call.name} {call.arguments[:100]}" for call in step.calls)
    return one_line(calls or f"{step.actor}: {step.text or step.thought}", 100)


def savings(repair: Repair) -> str:
    """A resume file holds only an unbroken beginning, so say when that is less than what can be kept."""
    sentence = f"Against starting over, that saves {repair.saved}."
    resumed = (repair.resumes_at or 1) - 1
    return (
        sentence
        if resumed == len(repair.keep)
        else f"{sentence} The resume file holds the first {resumed:,}."
    )


def parallelism(stages: list[list[int]]) -> str:
    steps = sum(map(len, stages))
    if steps == len(stages):
        return "No two steps could have run side by side."
    return (
        f"Run side by side, the {steps:,} steps would take {count(len(stages), 'stage')}, "
        f"with up to {max(map(len, stages)):,} steps at once."
    )
