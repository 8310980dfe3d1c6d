"""The public logs, the labelled runs and the bundled samples."""

import json
from pathlib import Path

import pytest

from tests.conftest import SHARED
from trajdebug import diagnose
from trajdebug.ingest import format_names, read_runs

SAMPLES = Path(__file__).parents[2] / "samples"


def shared(name):
    if not (SHARED / name).exists():
        pytest.skip(f"needs the public data in ../shared/{name}")
    return SHARED / name


@pytest.mark.parametrize("folder", ["logs", "more-logs"])
def test_every_public_log_has_the_counts_of_its_manifest(folder):
    logs = shared(folder)
    manifest = json.loads((logs / "manifest.json").read_text())
    for entry in manifest:
        runs = read_runs(logs / entry["file"])
        calls = sum(len(step.calls) for run in runs for step in run.steps if step.role == "agent")
        assert entry["runs"] in (None, len(runs)), entry["file"]
        assert entry["tool_calls"] in (None, calls), entry["file"]
        assert (entry["first_task_words"] or "") in runs[0].task, entry["file"]
        assert not any("MISREAD" in warning for warning in runs[0].warnings), entry["file"]
        assert diagnose(runs[0]).run == runs[0].id


def test_every_case_has_its_expected_values():
    cases = shared("cases/formats")
    for name, expected in json.loads((cases / "expected.json").read_text()).items():
        (run,) = read_runs(cases / name)
        calls = [call for step in run.steps for call in step.calls]
        text = "\n".join(text for number in range(len(run.steps) + 1) for _, text in run.fields(number))
        assert (len(calls), sum(call.error for call in calls)) == (
            expected["tool_calls"],
            expected["failed_calls"],
        ), name
        assert expected["task"] in run.task and expected.get("task_not", "\0") not in run.task, name
        assert [words for words in expected["must_contain"] if words not in text] == [], name
        assert [words for words in expected["must_not_contain"] if words in text] == [], name
        assert run.outcome != expected.get("outcome_not"), name


def test_a_result_that_its_span_left_blank_is_taken_from_the_next_prompt():
    (run,) = read_runs(shared("more-logs/langfuse/google-adk-2025-08.json"))
    assert "greeting" in run.step(1).calls[0].result


def test_a_real_session_has_its_prompts_and_its_interruptions():
    (run,) = read_runs(shared("jobs/sessions/pi.jsonl"))
    # Of 88 prompts, one is the task and one a command that was mistyped and cancelled.
    assert sum(step.role == "user" for step in run.steps) == 86
    # Twenty replies were aborted, and one command.
    assert sum(step.stopped == "interrupted" for step in run.steps) == 21
    assert run.session and run.project


def test_every_labelled_run_has_a_task_and_its_steps_point_at_their_messages(corpus):
    for run in read_runs(corpus):
        log = json.loads(Path(run.file).read_text())
        messages = log.get("history") or log.get("traj") or log["messages"]
        assert run.task and run.steps and not run.warnings, run.file
        for step in run.steps:
            content = messages[step.message]["content"] or ""
            written = content if isinstance(content, str) else "\n".join(block["text"] for block in content)
            assert step.text in written and step.thought in written, (run.file, step.step)


def test_the_samples_are_all_listed_and_their_critical_steps_are_an_agents():
    job, *index = json.loads((SAMPLES / "index.json").read_text(encoding="utf-8"))
    assert len(read_runs(SAMPLES / job["file"])) == 4
    assert {SAMPLES / entry["file"] for entry in index} == set((SAMPLES / "logs").iterdir())
    for entry in index:
        (run,) = read_runs(SAMPLES / entry["file"])
        assert run.task and not run.warnings
        assert run.outcome == ("failed" if entry["critical_step"] else "passed")
        assert run.step(entry["critical_step"] or 1).role == "agent"
        assert Path(entry["file"]).name in (SAMPLES / "README.md").read_text(encoding="utf-8")


def test_the_formats_page_names_every_format_and_its_example_loads(read):
    page = (SAMPLES.parent / "docs/formats.md").read_text(encoding="utf-8")
    assert [name for name in format_names() if f"`{name}`" not in page] == []
    run = read(page.partition("```json\n")[2].partition("```")[0])
    assert ([step.role for step in run.steps], run.step(1).calls[0].error) == (
        ["agent", "user", "agent"],
        True,
    )
