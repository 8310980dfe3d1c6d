"""None of 200 planted secrets is left in anything that leaves the machine."""

import random

import pytest

from tests.support.secrets import plant_secrets
from tests.support.stories import blame, diagnosis_of, error
from trajdebug import diagnose, render_report
from trajdebug.analysis.masking import Masker
from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.records import Episode
from trajdebug.memory.export import FORMATS, export_lessons
from trajdebug.memory.snippets import make_snippet
from trajdebug.report import REPORT_FORMATS
from trajdebug.text import clip


@pytest.fixture(scope="module", params=[0, 1])
def planted(request):
    return plant_secrets(request.param)


def cut_anywhere(run, chance):
    step = chance.randrange(len(run.steps) + 1)
    field, text = chance.choice(list(run.fields(step)))
    start = chance.randrange(len(text) - 1)
    return Quote(step=step, field=field, start=start, text=text[start : start + chance.randint(10, 200)])


def careless_diagnosis(run, seed=0):
    """One that quotes and clips the run with no regard for where a secret ends."""
    chance = random.Random(seed)

    def cited():
        return f"It wrote “…{clip(cut_anywhere(run, chance).text, 80)}”."

    errors = [
        error(f"E{number}", "active", cut_anywhere(run, chance), cut_anywhere(run, chance), why=cited())
        for number in range(30)
    ]
    errors = [found for found in errors if found.origin]
    episode = Episode(first=1, last=8, task=clip(run.task, 300), outcome="failed")
    ranking = [blame(run, found, 0.1, cause=cited(), advice=cited()) for found in errors]
    return diagnosis_of(run, instances=errors, ranking=ranking, failure=run.failure, episodes=[episode])


def test_all_can_be_read_before_masking_and_none_after(planted):
    assert len(planted.left_in(planted.run.model_dump_json())) == 200
    assert planted.left_in(Masker(planted.run).run.model_dump_json()) == []


@pytest.mark.parametrize("format", REPORT_FORMATS)
@pytest.mark.parametrize("engine", [diagnose, careless_diagnosis])
def test_none_is_left_in_a_report(planted, format, engine):
    diagnosis = engine(planted.run)
    assert planted.left_in(render_report(planted.run, diagnosis, format=format, mask=False))
    assert planted.left_in(render_report(planted.run, diagnosis, format=format)) == []


def test_none_is_left_in_a_lesson(planted):
    diagnoses = [diagnose(planted.run), *(careless_diagnosis(planted.run, seed) for seed in range(4))]
    lessons = list(filter(None, (make_snippet(planted.run, diagnosis) for diagnosis in diagnoses)))
    for format in FORMATS:
        exported = export_lessons(lessons, format)
        assert "[masked" in exported and planted.left_in(exported) == []


def test_a_masked_quote_is_in_the_masked_run_and_leads_back_to_the_real_words(planted):
    chance, masker = random.Random(0), Masker(planted.run, numbered=True)
    for _ in range(300):
        quote = cut_anywhere(planted.run, chance)
        masked = masker.mask(quote)
        assert dict(masker.run.fields(quote.step))[quote.field].startswith(masked.text, masked.start)
        assert quote.text in masker.unmask(masked).text
