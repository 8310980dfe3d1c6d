"""A diagnosis as Markdown for a bug report. What came from the log stands in code, so it stays text."""

import re

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.accuracy import measured_accuracy
from trajdebug.diagnosis.records import STATE_MEANINGS, Candidate, Diagnosis
from trajdebug.ingest import Run, render_step
from trajdebug.text import clip, count, fence, one_line, terminal_safe

_LONGEST_TEXT = 2000
_RUNNERS_UP = 3
_MOST_ERRORS = 30


def render_markdown(run: Run, diagnosis: Diagnosis, masked: int) -> str:
    critical = diagnosis.critical
    facts = [
        count(len(run.steps), "step"),
        f"outcome {run.outcome}",
        _code(run.format),
        f"run {_code(run.id)}",
    ]
    blocks = [
        f"# {_headline(diagnosis)}",
        " · ".join([_code(run.file), *facts]),
        "## Task",
        fence(clip(run.task, _LONGEST_TEXT)) if run.task else "The log states no task.",
        *(_critical(run, diagnosis, critical) if critical else []),
        *_correction(diagnosis),
        *_section("Runners-up", [_runner_up(other) for other in diagnosis.ranking[1 : 1 + _RUNNERS_UP]]),
        *_section("Errors", _errors(diagnosis)),
        *_section("Skipped, guessed or not checked", [_code(warning) for warning in diagnosis.warnings]),
        "---",
        _footer(diagnosis, masked),
    ]
    return terminal_safe("\n\n".join(blocks)) + "\n"


def _code(text: str) -> str:
    """One line as a code span that the text cannot close."""
    line = one_line(text, _LONGEST_TEXT) or "(none)"
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def _section(title: str, items: list[str]) -> list[str]:
    return [f"## {title}", "\n".join(f"- {item}" for item in items)] if items else []


def _headline(diagnosis: Diagnosis) -> str:
    if diagnosis.critical:
        return f"Agent run: critical step {diagnosis.critical.step} of {diagnosis.steps}"
    if diagnosis.outcome == "passed":
        return "Agent run: passed"
    return "Agent run: no step to blame was found, which does not mean that it passed"


def _standing(candidate: Candidate) -> str:
    basis = "quoted evidence" if candidate.basis == "evidence" else "suspect, unproven"
    return f"{candidate.confidence:.0%} confidence, {basis}"


def _quoted(label: str, quote: Quote | None) -> list[str]:
    if quote is None:
        return []
    return [f"**{label}** ({f'step {quote.step}' if quote.step else 'the task'}):", fence(quote.text)]


def _critical(run: Run, diagnosis: Diagnosis, critical: Candidate) -> list[str]:
    is_chosen = diagnosis.correction and diagnosis.correction.critical
    return [
        f"## Critical step: {critical.step}",
        f"By {_code(critical.actor)}; {'chosen by hand' if is_chosen else _standing(critical)}.",
        f"**Why:** {_code(critical.summary)}",
        *_quoted("What it did", critical.commitment),
        *_quoted("What it conflicts with" if critical.basis == "evidence" else "Related", critical.reference),
        *([f"**Next time:** {_code(critical.advice)}"] if critical.advice else []),
        "**The step:**",
        fence(render_step(run.step(critical.step), "medium")),
        f"**Chain to the end:** {' → '.join(f'step {step}' for step in diagnosis.chain or [critical.step])}",
    ]


def _correction(diagnosis: Diagnosis) -> list[str]:
    correction = diagnosis.correction
    if correction is None:
        return []
    said = [f"Step {step} is not an error." for step in correction.dismissed]
    if correction.note and not correction.critical:
        said.append(f"Note: {_code(correction.note)}")
    return _section("Corrected by hand", said)


def _runner_up(candidate: Candidate) -> str:
    return f"Step {candidate.step} ({_standing(candidate)}): {_code(candidate.summary)}"


def _errors(diagnosis: Diagnosis) -> list[str]:
    lines = []
    for instance in sorted(diagnosis.instances, key=lambda instance: not instance.survives)[:_MOST_ERRORS]:
        fixed = f", fixed at step {instance.resolution.step}" if instance.resolution else ""
        state = f"**{instance.state}** ({STATE_MEANINGS[instance.state]})"
        what = _code(instance.triggers[0].explanation or instance.object)
        lines.append(f"{instance.id}, from step {instance.origin}{fixed}, {state}: {what}")
    if left_out := len(diagnosis.instances) - len(lines):
        lines.append(f"… and {left_out:,} more")
    return lines


def _footer(diagnosis: Diagnosis, masked: int) -> str:
    if diagnosis.engine == "rules":
        engine = f"Diagnosed by trajdebug's rules, with no model. {measured_accuracy()}"
    else:
        engine = f"Diagnosed by trajdebug with {_code(diagnosis.model or 'a model')}."
    return engine + (f" Masked: {count(masked, 'value')}." if masked else "")
