"""People retry benchmarks with the guidance, so it must not hold what the checker expected."""

import pytest
from trajdebug.ingest.records import Evidence, Failure

from tests.support.jobs import BROKEN, trial
from tests.support.workflows import call, make_run, says
from trajdebug import diagnose, plan_repair, read_runs, resume_file
from trajdebug.analysis.values import extract_values
from trajdebug.cli import main
from trajdebug.ingest import Call, dump_run


def booked_wrongly():
    wanted = '{"seat": "row_77Z"}'
    run = make_run(call("book_seat", "ok", seat="row_12A"), says("Booked."))
    evidence = [Evidence(source="checker", text=f"book_seat {wanted}")]
    expected = [Call(name="book_seat", arguments=wanted)]
    run.failure = Failure(kind="actions", summary="Wrong.", evidence=evidence, expected_calls=expected)
    return run


@pytest.mark.parametrize("step", [None, 1])
def test_the_expected_call_is_given_away_only_when_asked(step):
    run = booked_wrongly()
    found = diagnose(run)
    repair = plan_repair(run, found, step=step)
    assert "wrong `seat`" in repair.guidance
    assert "row_77Z" not in resume_file(run, repair) + repair.model_dump_json()
    assert "row_77Z" in plan_repair(run, found, step=step, reveal_expected=True).guidance


@pytest.mark.parametrize("flags", [[], ["--reveal-expected"]])
def test_the_command_says_when_it_holds_something_back(capsys, tmp_path, flags):
    (tmp_path / "log.json").write_text(dump_run(booked_wrongly()))
    assert main(["repair", str(tmp_path / "log.json"), *flags]) == 0
    assert ("--reveal-expected adds" in capsys.readouterr().err) == (not flags)


def test_a_models_summary_is_withheld_too():
    run = booked_wrongly()
    found = diagnose(run).model_copy(update={"engine": "model", "model": "m", "instances": []})
    found.critical.cause, found.critical.summary = "", "It had to be row_77Z."
    assert "row_77Z" not in plan_repair(run, found).guidance


def test_a_broken_checker_gets_no_guidance(tmp_path):
    (run,) = read_runs(trial(tmp_path / "job", "totals__1", output=BROKEN).parent)
    repair = plan_repair(run, diagnose(run))
    assert (repair.step, repair.guidance) == (None, "")
    assert "says nothing about the agent" in repair.warnings[0]


@pytest.mark.parametrize("job", ["tau-bench", "swe-bench", "harbor"])
def test_guidance_for_real_jobs_holds_nothing_that_only_the_checker_knew(corpus, job):
    revealed = 0
    for run in read_runs(corpus.parent / "jobs" / job):
        if not run.failure:
            continue
        found = diagnose(run)
        log = run.model_dump_json(exclude={"failure"})
        # An agent knows its own tools, though a log may not list them.
        log += " ".join(wanted.name for wanted in run.failure.expected_calls or ())
        known = [*extract_values(run.failure.text), *(test.name for test in run.failure.tests)]
        hidden = [words for words in known if words not in log and not words.replace(".", "").isdigit()]
        guidance = plan_repair(run, found).guidance
        assert not [words for words in hidden if words in guidance], run.id
        if found.critical and found.critical.reference and found.critical.reference.field == "failure":
            assert found.critical.summary[:80] not in guidance
            told = plan_repair(run, found, reveal_expected=True).guidance
            revealed += any(words in told for words in hidden)
    assert revealed
