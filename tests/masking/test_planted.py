"""None of 200 planted secrets is left in anything that leaves the machine."""

import json
import random
from types import SimpleNamespace

import pytest

from tests.model.scripted import CONFLICT, ScriptedAsker
from tests.support.secrets import plant_secrets
from tests.support.stories import blame, diagnosis_of, error
from trajdebug import Memory, ModelSettings, Store, diagnose, plan_repair, render_report
from trajdebug.analysis.masking import Masker
from trajdebug.analysis.quotes import Quote
from trajdebug.diagnosis.judge import PROFILES
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.profiles import judge
from trajdebug.diagnosis.judge.replies import Review
from trajdebug.diagnosis.records import Episode
from trajdebug.foresight.asking import Guess, ask_model
from trajdebug.memory.export import FORMATS, export_lessons
from trajdebug.memory.snippets import make_snippet
from trajdebug.repair.advice import Advice, ask_for_advice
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


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.parametrize("room", [6000, 80_000])
def test_none_is_left_in_a_request_for_a_diagnosis(planted, profile, room):
    asker = ScriptedAsker()
    judge(Case(planted.run, asker, room=room, expected=planted.values[4]), profile)
    sent = "".join(question.system + question.prompt for question in asker.questions)
    assert "[masked" in sent and planted.left_in(sent) == []


def test_none_is_left_in_a_request_for_advice_or_a_forecast_or_in_guidance(planted):
    run, sent = planted.run, []

    def ask(prompt, reply, **_):
        sent.append(prompt)
        return Advice(advice="Look first.") if reply is Advice else Guess(reason="", verdict="unsure")

    job = SimpleNamespace(ask=ask, settings=ModelSettings(model="any"))
    ask_for_advice(job, run, careless_diagnosis(run))
    ask_model(job, run.step(8).calls[0], run.tools[0], run, run.step(7).calls)
    sent.append(plan_repair(run, careless_diagnosis(run)).guidance)
    assert [("[masked" in text, planted.left_in(text)) for text in sent] == [(True, [])] * 3


def test_none_is_left_in_an_mcp_answer(planted):
    pytest.importorskip("mcp")
    from trajdebug.mcp_server import Tools

    run, store = planted.run, Store()
    store.add(run, careless_diagnosis(run))
    lesson = Memory(store).snippet(run.id)
    Memory(store).approve(lesson.id)
    tools, call = Tools(store, None), run.step(8).calls[0]
    log = [{"role": "user", "content": run.model_dump_json()}, {"role": "assistant", "content": run.task}]
    # The quotes come back as the real run has them, and so may the words around them.
    first, *_, last = tools.search_steps(run.id, "[masked", first=1)["matches"]
    conflict = {**CONFLICT, "step": last["step"], "commitment": last["text"], "reference": first}
    review = Review(errors=[conflict], ranking=[{"step": last["step"], "probability": 0.9}])
    submitted = tools.submit_diagnosis(run.id, review)
    assert planted.left_in(store.diagnosis(run.id).critical.commitment.text)
    answers = [
        submitted,
        tools.list_runs(),
        tools.get_case(run.id),
        tools.search_steps(run.id, "e"),
        *(tools.read_steps(run.id, detail=detail) for detail in ("high", "medium", "low")),
        tools.recall(lesson.requests[0], budget=50_000),
        tools.check([{"name": call.name, "arguments": call.arguments}], after=run.id),
        tools.diagnose(log=json.dumps(log)),
    ]
    assert [("[masked" in str(answer), planted.left_in(str(answer))) for answer in answers] == [
        (True, [])
    ] * 10


def test_a_masked_quote_is_in_the_masked_run_and_leads_back_to_the_real_words(planted):
    chance, masker = random.Random(0), Masker(planted.run, numbered=True)
    for _ in range(300):
        quote = cut_anywhere(planted.run, chance)
        masked = masker.mask(quote)
        assert dict(masker.run.fields(quote.step))[quote.field].startswith(masked.text, masked.start)
        assert quote.text in masker.unmask(masked).text
