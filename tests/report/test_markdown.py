import re

from markdown_it import MarkdownIt

from tests.support.stories import clueless_story, failure_story
from trajdebug import Correction, render_report
from trajdebug.diagnosis.corrections import apply_correction
from trajdebug.ingest import Evidence, Failure


def markdown(run, diagnosis):
    return render_report(run, diagnosis, format="md")


def test_the_failure_comes_before_the_step_and_its_grounds():
    order = "The parcel never came.*checks.json.*## Critical step: 30.*how the run failed.*\\(the failure\\)"
    assert re.search(order, markdown(*failure_story()), re.S)


def test_a_broken_checker_is_the_headline():
    report = markdown(*failure_story("infrastructure"))
    assert report.startswith("# Agent run: the checker or the machine broke")
    assert "No step is blamed" in report and "real answer" not in report


def test_position_alone_is_no_finding_until_someone_chooses_the_step():
    run, diagnosis = clueless_story()
    for correction in (Correction(), Correction(dismissed=[30])):
        report = markdown(run, apply_correction(run, diagnosis, correction))
        assert "- Step 8: `Step 8 acts.`" in report and "Say how it failed" in report
        assert not re.search("ritical|%|Be careful", report)
    chosen = markdown(run, apply_correction(run, diagnosis, Correction(critical=8)))
    assert "## Critical step: 8" in chosen and "Grounds: chosen by hand." in chosen


def test_a_failure_and_notes_make_no_markup():
    text = "`` ``` ![x](x.png) <b>y</b>\n```\n# z"
    run, diagnosis = clueless_story()
    diagnosis.failure = Failure(kind="tests", summary=text, evidence=[Evidence(source=text, text=text)])
    diagnosis.critical.summary = text
    diagnosis.correction = Correction(other_notes={2: text}, dismissed_errors=[{"step": 2, "object": text}])
    assert not re.search("<img|<b>|<h1>z", MarkdownIt().render(markdown(run, diagnosis)))
