"""Correcting an answer: nothing looks saved that is not, and nothing typed is lost."""

import pytest

from tests.browser.conftest import App
from tests.browser.looking import card, expect, expect_at, go_to, press
from tests.support import serving
from tests.support.stories import CRITICAL, error, parcel_story, quoted
from trajdebug import Correction
from trajdebug.diagnosis.records import DismissedError

NOTE = "It never read the address on file."


@pytest.fixture
def page(app):
    return app.open("timeline", run=app.add(*parcel_story()))


def choose(page, step):
    press(go_to(page, step), "This is the real critical step")


def type_note(page, text):
    page.get_by_text("Add a note").click()
    page.get_by_label("Note").fill(text)


def undo(page, words):
    press(page.locator(".said", has_text=words), "Undo")
    expect(page.locator(".said", has_text=words)).to_have_count(0)


def test_a_note_rebuilds_the_lesson_and_stays_with_its_step(app, page):
    choose(page, 2)
    expect(page.locator(".verdict")).to_contain_text("chosen by hand")
    type_note(page, NOTE)
    press(page, "Save note")
    expect(page.locator(".why")).to_have_text(NOTE)
    expect_at(page, 2)
    assert app.store.diagnosis("parcel").correction == Correction(critical=2, note=NOTE)
    page.get_by_role("link", name="Memory").click()
    expect(page.locator(".viewer")).to_have_count(0)
    expect(page.get_by_text(NOTE).first).to_be_visible()
    page.get_by_role("link", name="Timeline").first.click()
    choose(page, 4)
    expect(page.locator(".correction")).to_contain_text(f"Note on step 2: {NOTE}")
    expect(page.locator(".why")).not_to_have_text(NOTE)


def test_one_error_is_dismissed_at_a_time_and_no_suspect_becomes_critical(app):
    run, diagnosis = parcel_story()
    diagnosis.instances.append(error("E5", "dormant", *[quoted(run, CRITICAL, "ord_8812")] * 2))
    page = app.open("timeline", run=app.add(run, diagnosis))
    press(page.locator(".verdict"), "Not an error")
    expect(page.locator(".verdict h2")).to_have_text("The log does not show what went wrong.")
    expect(card(page, CRITICAL).locator(".finding")).to_contain_text(["E5"])
    expect(page.locator(".lanes .lane")).to_have_count(4)
    undo(page, "object of E4")
    expect(page.locator(".verdict h2")).to_contain_text(f"Step {CRITICAL}")
    assert app.store.corrected_ids() == []


def test_an_unsaved_note_outlasts_escape_another_page_and_a_reload(page):
    type_note(page, NOTE)
    page.keyboard.press("Escape")
    expect(page.get_by_label("Note")).to_be_hidden()
    expect(page.locator(".note-editor")).to_contain_text("not saved yet")
    page.get_by_role("link", name="Lifecycle graph").click()
    expect(page.locator(".graph")).to_be_visible()
    page.get_by_role("link", name="Timeline").click()
    expect(page.get_by_label("Note")).to_have_value(NOTE)
    page.reload()
    expect(page.get_by_label("Note")).to_have_value(NOTE)


def test_a_tab_that_is_out_of_date_erases_nothing(app, page):
    app.store.correct("parcel", Correction(note=NOTE))
    type_note(page, "Mine.")
    press(page, "Save note")
    expect(page.locator(".message")).to_contain_text("Not saved: this note was changed elsewhere")
    expect(page.locator(".correction")).to_contain_text(NOTE)
    expect(page.get_by_label("Note")).to_have_value("Mine.")
    app.store.correct("parcel", Correction(critical=2, note=NOTE))
    press(go_to(page, 12), "Not an error")
    expect(page.locator(".correction")).to_contain_text("object of E2")
    both = Correction(
        critical=2, note=NOTE, dismissed_errors=[DismissedError(step=12, object="object of E2")]
    )
    assert app.store.diagnosis("parcel").correction == both


def test_a_stopped_app_says_so_and_a_restarted_one_saves_again(tab, home, monkeypatch):
    port = serving.free_port()
    monkeypatch.setattr(serving, "free_port", lambda: port)

    def close_dialog():
        dialog = tab.get_by_role("dialog")
        expect(dialog.get_by_text("internet")).to_be_hidden()
        words = dialog.locator("h2 + div").evaluate("body => getComputedStyle(body, '::after').content")
        assert "trajdebug has stopped" in words and "internet" not in dialog.inner_text()
        press(dialog, "Close")

    with serving.serving(home) as url:
        app = App(tab, url, home)
        app.open("timeline", run=app.add(*parcel_story()))
        expect_at(tab, CRITICAL)
    expect(tab.locator(".offline")).to_contain_text("The connection to trajdebug is gone")
    close_dialog()
    choose(tab, 2)
    expect(tab.locator(".message")).to_contain_text("Not saved")
    expect(tab.locator(".said")).to_have_count(0)
    with serving.serving(home):
        expect(tab.locator(".offline")).to_be_hidden()
        choose(tab, 4)
        expect(tab.locator(".said")).to_contain_text("Step 4")
        assert app.store.diagnosis("parcel").correction == Correction(critical=4)
        press(go_to(tab, 12), "Not an error")
        expect(tab.locator(".said")).to_have_count(2)
    # What was taken back in the meantime is not done again by the tab's last request.
    app.store.correct("parcel", Correction())
    with serving.serving(home):
        expect(tab.locator(".offline")).to_be_hidden()
        press(tab, "Share")
        expect(tab.get_by_role("dialog")).to_contain_text("Offline page")
        tab.keyboard.press("Escape")
        expect(tab.get_by_role("dialog")).to_have_count(0)
        assert app.store.corrected_ids() == []
