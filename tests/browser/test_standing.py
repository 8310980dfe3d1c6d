"""Which answer stands when the rules and a model both gave one."""

import re
from pathlib import Path

from tests.browser.looking import expect, press
from tests.model.scripted import ScriptedAsker
from tests.support.stories import CRITICAL, clueless_story, parcel_story
from trajdebug.diagnosis.judge.case import Case
from trajdebug.diagnosis.judge.profiles import judge

SAMPLE = Path(__file__).parents[2] / "samples/logs/database-move.json"


def test_a_models_guess_does_not_displace_a_proof_and_stays_visible(app):
    run = app.store.run(app.add(SAMPLE))
    proof = app.store.diagnosis(run.id).critical
    guess = {"ranking": [{"step": 2, "probability": 0.9, "summary": "Only a hunch."}]}
    app.store.save_diagnosis(judge(Case(run, ScriptedAsker(review=guess), room=80_000), "default"))
    assert f"The rules name step {proof.step}" in app.store.diagnoses(run.id)[0].warnings[-1]
    page = app.open("timeline", run=run.id)
    expect(page.get_by_text(proof.summary).first).to_be_visible()
    page.locator(".st-key-run-bar").get_by_text("Model", exact=True).click()
    expect(page.get_by_text("Only a hunch.").first).to_be_visible()
    for name in ("repair", "state"):
        expect(app.open(name, run=run.id).get_by_text("That of the model is step 2")).to_be_visible()


def test_the_answer_with_stronger_grounds_comes_first_and_the_other_is_a_click_away(app):
    run, diagnosis = parcel_story()
    app.add(run, diagnosis)
    ranking = [diagnosis.ranking[1].model_copy(update={"grounds": "model"})]
    judged = {"engine": "model", "model": "some/model", "ranking": ranking}
    app.store.save_diagnosis(diagnosis.model_copy(update=judged))
    page = app.open("timeline", run=run.id)
    verdict, by_rules = page.locator(".verdict"), re.compile(f"Step {CRITICAL}.*Found by rules")
    expect(verdict).to_contain_text(by_rules)
    press(verdict, "Not an error")
    expect(verdict).to_contain_text(re.compile("Step 15.*Judged by some/model"))
    press(verdict, "Undo")
    expect(verdict).to_contain_text(by_rules)
    page.locator(".st-key-run-bar").get_by_text("Model", exact=True).click()
    expect(verdict).to_contain_text("Judged by some/model")


def test_the_model_page_names_each_engine_and_takes_no_guess_for_an_answer(app):
    run, guess = clueless_story()
    app.add(run, guess)
    proved = [guess.ranking[0].model_copy(update={"grounds": "replay"})]
    app.store.save_diagnosis(guess.model_copy(update={"engine": "replay", "ranking": proved}))
    page = app.open("model", run=run.id)
    expect(page.get_by_text("The answers differ.")).to_be_visible()
    expect(page.get_by_test_id("stColumn").filter(has_text="proved by replay")).to_contain_text("Replay")
    expect(page.get_by_test_id("stColumn").filter(has_text="Worth reading")).to_contain_text("Rules")
