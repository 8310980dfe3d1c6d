"""What must hold on the public runs, where they are at hand."""

import json

import pytest

from trajdebug import diagnose
from trajdebug.analysis.context import Context
from trajdebug.diagnosis.detectors import DETECTORS
from trajdebug.ingest import read_runs


def states(file):
    diagnosis = diagnose(read_runs(file)[0])
    return {(error.origin, error.triggers[0].detector): error.state for error in diagnosis.instances}


def test_a_closing_thanks_changes_no_critical_step(corpus, tmp_path):
    files = sorted(corpus.glob("whowhen-auto/*.json"))
    assert len(files) == 67
    for file in files:
        log = json.loads(file.read_text(encoding="utf-8"))
        log["history"].append({"role": "user", "name": "user", "content": "Thanks."})
        (tmp_path / "thanked.json").write_text(json.dumps(log), encoding="utf-8")
        (plain,), (thanked,) = read_runs(file), read_runs(tmp_path / "thanked.json")
        assert "Thanks." in dict(thanked.steps[-1].fields()).values()
        assert diagnose(thanked).critical.step == diagnose(plain).critical.step, file.name


@pytest.mark.parametrize(
    ("name", "error", "state"),
    [
        ("c79a81b8ab", (18, "coding.tests_fail"), "active"),
        ("c79a81b8ab", (23, "coding.tests_weakened"), "active"),
        ("27accb08fa", (33, "coding.not_applied"), "repaired"),
    ],
)
def test_the_fates_of_edits(corpus, name, error, state):
    assert states(corpus / f"swe-verified/{name}.json")[error] == state


def test_an_edit_redone_with_another_tool_is_repaired(logs):
    assert set(states(next(logs.glob("claude-code/v1.0.108*"))).values()) == {"repaired"}


def test_each_detector_reports_under_its_own_name_with_a_cause_and_advice(corpus):
    for file in sorted(corpus.glob("*/*.json"))[::3]:
        context = Context(read_runs(file)[0])
        for name, detector in DETECTORS.items():
            for trigger in (finding.trigger for finding in detector(context)):
                assert trigger.detector == name
                assert trigger.advice
                assert trigger.cause and "“" not in trigger.cause
