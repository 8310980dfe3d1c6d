"""A diagnosis as Markdown for a bug report. What came from the log stands in code, so it stays text."""

import re

from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis import wording
from trajdebug.diagnosis.accuracy import measured_accuracy
from trajdebug.diagnosis.edits import notes_of
from trajdebug.diagnosis.records import STATE_MEANINGS, Candidate, Diagnosis
from trajdebug.ingest import Failure, Run, render_step
from trajdebug.text import clip, count, fence, one_line, terminal_safe

_LONGEST_TEXT = 2000
_RUNNERS_UP = 3
_MOST_EVIDENCE = 3
_MOST_ERRORS = 30


def render_markdown(run: Run, diagnosis: Diagnosis, masked: int) -> str:
    critical = wording.finding(diagnosis)
    episodes = _wrong_episodes(diagnosis)
    runners_up = diagnosis.ranking[1 : 1 + _RUNNERS_UP] if critical and not episodes else []
    facts = [
        count(len(run.steps), "step"),
        f"outcome {run.outcome}",
        _code(run.format),
        f"run {_code(run.id)}",
    ]
    blocks = [
        f"# {_headline(diagnosis)}",
        " · ".join([_code(run.file), *facts]),
        *_section(wording.episodes_headline(diagnosis), episodes),
        "## Task",
        fence(clip(run.task, _LONGEST_TEXT)) if run.task else "The log states no task.",
        *(_failure(diagnosis.failure) if diagnosis.failure else []),
        *(_critical(run, diagnosis, critical) if critical else _no_finding(diagnosis)),
        *_correction(diagnosis),
        *_section("Runners-up", [_runner_up(other) for other in runners_up]),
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
    if critical := wording.finding(diagnosis):
        return f"Agent run: critical step {critical.step} of {diagnosis.steps}"
    if diagnosis.outcome == "passed":
        return "Agent run: passed"
    if diagnosis.failure:
        return f"Agent run: {wording.FAILURE_TITLES[diagnosis.failure.kind].lower()}"
    return "Agent run: no step to blame was found, which does not mean that it passed"


def _wrong_episodes(diagnosis: Diagnosis) -> list[str]:
    blamed = {candidate.step: f" {_code(candidate.summary)}" for candidate in diagnosis.ranking}
    return [
        f"Steps {episode.first} to {episode.last}, {_code(one_line(episode.task, 80))}: "
        f"{wording.SIGNS[episode.sign]}.{blamed.get(episode.critical or 0, '')}"
        for episode in diagnosis.episodes
        if episode.sign and len(diagnosis.episodes) > 1
    ]


def _failure(failure: Failure) -> list[str]:
    blocks = ["## How it failed", f"{wording.FAILURE_TITLES[failure.kind]}: {_code(failure.summary)}"]
    for evidence in failure.evidence[:_MOST_EVIDENCE]:
        blocks += [f"From {_code(evidence.source)}:", fence(clip(evidence.text, _LONGEST_TEXT))]
    if left_out := len(failure.evidence[_MOST_EVIDENCE:]):
        blocks.append(f"… and {left_out:,} more")
    return blocks


def _no_finding(diagnosis: Diagnosis) -> list[str]:
    leads = [f"Step {lead.step}: {_code(lead.summary)}" for lead in wording.worth_reading(diagnosis)]
    ways = [f"**{what}.** {gain}" for what, gain in wording.ways_forward(diagnosis).items()]
    return [
        f"**{wording.no_finding(diagnosis)}**",
        *_section("Steps worth reading", leads),
        *_section("To get a real answer", ways),
    ]


def _quoted(label: str, quote: Quote | None) -> list[str]:
    return [f"**{label}** ({wording.place_of(quote)}):", fence(quote.text)] if quote else []


def _critical(run: Run, diagnosis: Diagnosis, critical: Candidate) -> list[str]:
    return [
        f"## Critical step: {critical.step}",
        f"By {_code(critical.actor)}. Grounds: {wording.standing(critical)}.",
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
    said += [f"Not an error at step {e.step}: {_code(e.object)}" for e in correction.dismissed_errors]
    for step, note in notes_of(correction).items():
        if step != correction.critical:
            said.append(f"Note on {f'step {step}' if step else 'the run'}: {_code(note)}")
    return _section("Corrected by hand", said)


def _runner_up(candidate: Candidate) -> str:
    return f"Step {candidate.step} (grounds: {wording.standing(candidate)}): {_code(candidate.summary)}"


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
        engine = "Diagnosed by trajdebug's rules, with no model."
        engine += f" {measured_accuracy(diagnosis)}".rstrip() if wording.finding(diagnosis) else ""
    elif diagnosis.engine == "replay":
        engine = "Diagnosed by trajdebug, by running the agent again."
    else:
        engine = f"Diagnosed by trajdebug with {_code(diagnosis.model or 'a model')}."
    return engine + (f" Masked: {count(masked, 'value')}." if masked else "")
