"""Lessons and patterns of whole jobs, as their harnesses left them."""

import re
from pathlib import Path

import pytest

from tests.support.stories import parcel_story
from trajdebug import Memory, Patterns, Store, export_lessons, import_logs
from trajdebug.analysis.quotes import Quote
from trajdebug.cli import main
from trajdebug.diagnosis.records import Episode

JOBS = Path(__file__).parents[3] / "shared/jobs"


def test_a_broken_checker_stands_apart_and_gives_no_lesson(capsys):
    if not JOBS.exists():
        pytest.skip("the jobs are not here")
    import_logs(JOBS / "harbor", store=Store())
    patterns, lessons = Patterns(), Memory().lessons()
    broken, slip = patterns.mistakes(top=2).to_dict("records")
    assert (broken["failure"], broken["runs"], broken["advice"]) == ("infrastructure", 17, "")
    assert "stray characters" in slip["what_went_wrong"] and slip["share_failed"] > slip["share"]
    assert "3 of 28 passed" in patterns.caveat()
    cited = patterns.runs.set_index("run").loc[[run for lesson in lessons for run in lesson.runs]]
    assert set(cited["outcome"]) == {"failed"} and "infrastructure" not in set(cited["failure"])
    assert len({lesson.advice for lesson in lessons}) == len(lessons)
    assert not re.search(r"\btest_\w+|AssertionError", export_lessons(lessons))
    assert main(["memory", "export", "--reveal-expected"]) == 0
    assert re.search(r"\btest_\w+", capsys.readouterr().out)


def test_a_correction_that_recurs_is_a_lesson_of_its_project_alone(tmp_path, capsys):
    memory, said = Memory(), Quote(step=1, text="Never push to main.")
    for name in ("one", "two"):
        assert memory.lessons(search="push") == []
        run, diagnosis = parcel_story()
        run.id, run.project, diagnosis.run = name, str(tmp_path / "shop"), name
        diagnosis.episodes = [Episode(first=1, last=2, task="", outcome="failed", correction=said)]
        memory.store.add(run, diagnosis)
    for folder in ("shop", "other"):
        (tmp_path / folder).mkdir()
        assert main(["memory", "export", "--update", str(tmp_path / folder / "AGENTS.md")]) == 0
        assert (said.text in (tmp_path / folder / "AGENTS.md").read_text()) == (folder == "shop")
        recalled = memory.recall("never push main", project=tmp_path / folder)
        assert len(recalled) == (folder == "shop")
