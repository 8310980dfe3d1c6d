"""The Timeline page: what it says first, and what it needs the server for."""

import re

from tests.browser.looking import card, expect, expect_at, go_to, press
from tests.support.stories import (
    CRITICAL,
    EXPECTED_ADDRESS,
    RULE,
    WRONG_ADDRESS,
    clueless_story,
    diagnosis_of,
    failure_story,
    parcel_run,
    parcel_story,
)
from trajdebug.diagnosis.accuracy import FIRST_CHOICE
from trajdebug.hosting import APP_ROOT


def brightness(locator):
    return (
        sum(map(int, re.findall(r"\d+", locator.evaluate("element => getComputedStyle(element).color"))[:3]))
        / 3
    )


def test_the_answer_needs_no_scrolling_however_long_its_words_in_either_theme(app):
    run, diagnosis = parcel_story()
    run.task += " And more." * 300
    critical = diagnosis.critical
    critical.summary += " And more." * 60
    critical.commitment = critical.commitment.model_copy(update={"text": WRONG_ADDRESS + " and more" * 30})
    critical.reference = critical.reference.model_copy(update={"text": RULE + " And more." * 30})
    page = app.open("timeline", run=app.add(run, diagnosis))
    for part in (".task", ".verdict h2", ".why", ".verdict .commitment", ".verdict .reference", ".strip"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator(".verdict h2")).to_contain_text(f"Step {CRITICAL}")
    expect(page.locator(".strip .legend-item")).to_contain_text(
        ["●active", "▲costly", "✓repaired", "○dormant"]
    )
    expect(page.locator(".runner-up")).to_contain_text("only worth reading")
    expect(page.locator(".verdict")).to_contain_text(f"labelled step {FIRST_CHOICE} times")
    assert brightness(page.locator(".why")) < 80
    page.emulate_media(color_scheme="dark")
    expect(page.locator("[data-testid=stApp]")).to_have_css("color-scheme", "dark")
    assert brightness(page.locator(".why")) > 180


def test_the_three_views_the_raw_source_and_the_step_in_the_url(app):
    page = app.open("timeline", run=app.add(APP_ROOT / "samples/logs/invoice-rounding.json"), step=2)
    expect_at(page, 2)
    whole = page.locator(".transcript").evaluate("transcript => transcript.scrollHeight")
    for view in ("Medium", "Low"):
        press(page, view)
        expect(page.get_by_role("button", name=view, exact=True)).to_have_attribute("aria-pressed", "true")
        expect(page.locator(".excerpt").first).to_be_visible()
    assert page.locator(".transcript").evaluate("transcript => transcript.scrollHeight") < whole
    press(go_to(page, 4), "Source")
    expect(card(page, 4).locator(".source")).to_contain_text('"role": "assistant"')
    expect(page).to_have_url(re.compile("step=4"))
    page.reload()
    expect_at(page, 4)
    page.get_by_role("link", name="Lifecycle graph").click()
    expect(page.locator(".graph")).to_be_visible()
    expect_at(page, 4)


def test_the_failure_comes_first_and_a_quote_of_it_opens_its_text(open_report):
    page = open_report(*failure_story())
    expect(page.locator(".answer")).to_contain_text(
        re.compile(
            f"The parcel never came.*checks.json.*Step {CRITICAL}.*conflict with how the run failed", re.S
        )
    )
    reference = page.locator(".verdict .reference")
    expect(reference).to_be_in_viewport(ratio=1)
    expect(reference).to_contain_text("the failure")
    reference.click()
    expect(page.locator(".row", has_text="How it failed").locator("mark.target")).to_have_text(
        EXPECTED_ADDRESS
    )


def test_a_broken_checker_blames_no_step(open_report):
    page = open_report(*failure_story("infrastructure"))
    expect(page.locator(".answer")).to_contain_text(re.compile("machine broke.*No step is blamed", re.S))
    expect(page.locator(".badge, .critical-line, .ways, .lead")).to_have_count(0)


def test_position_alone_gives_steps_to_read_and_no_finding(open_report):
    page = open_report(*clueless_story())
    expect(page.locator(".verdict h2")).to_have_text("The log does not show what went wrong.")
    expect(page.locator(".ways b")).to_have_text(["Say how it failed.", "Add a passing run.", "Ask a model."])
    assert not re.search("Critical|%|Be careful", page.locator(".viewer").inner_text())
    press(page, "◇ Step 8 Step 8 acts.")
    expect_at(page, 8)


def test_a_passed_run_nothing_found_and_a_run_deleted_in_another_tab(app):
    passed, silent = (
        parcel_run(id="a", file="good.json", outcome="passed"),
        parcel_run(id="b", outcome="unknown"),
    )
    app.add(passed, diagnosis_of(passed))
    page = app.open("timeline", run=app.add(silent, diagnosis_of(silent, warnings=["Could not check loops"])))
    expect(page.locator(".verdict")).to_contain_text("or whether anything did")
    expect(page.locator(".warnings")).to_contain_text("Could not check loops")
    page.get_by_role("combobox", name="Run").click()
    page.get_by_role("option", name="good.json").click()
    expect(page.locator(".verdict h2")).to_have_text("This run passed.")
    expect(page).to_have_url(re.compile("run=a$"))
    app.store.delete("a")
    press(go_to(page, 2), "This is the real critical step")
    expect(page.get_by_text("This run is not here")).to_be_visible()


def test_the_picker_tells_two_tries_at_one_task_apart(app):
    for run in (parcel_run(id="first", outcome="passed"), parcel_run(id="second")):
        app.add(run, diagnosis_of(run))
    page = app.open("timeline")
    page.get_by_role("combobox", name="Run").click()
    page.get_by_role("option", name="parcel.json (first)").click()
    expect(page.locator(".verdict h2")).to_have_text("This run passed.")
