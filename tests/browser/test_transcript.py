"""Reading a run and getting around in it."""

import re

import pytest

from tests.browser.looking import card, expect, expect_at, go_to, listed_steps, press
from tests.support.stories import (
    CRITICAL,
    LAST,
    RULE,
    WRONG_ADDRESS,
    clueless_story,
    crowded_story,
    parcel_story,
)


@pytest.fixture
def page(open_report):
    return open_report(*parcel_story())


def test_evidence_is_marked_in_place_and_a_quote_leads_to_its_source(page):
    expect_at(page, CRITICAL)
    expect(card(page, CRITICAL).locator("mark.commitment")).to_have_text(WRONG_ADDRESS)
    page.locator(".verdict .quote.reference").click()
    expect_at(page, 0)
    expect(page.locator("mark.target")).to_have_text(RULE)
    # Python and JavaScript count the emoji before this quote differently.
    expect(go_to(page, 6).locator("mark.resolution")).to_have_text("I try again")


def test_json_is_folded_beside_its_call_and_keeps_its_digits(page):
    expect(go_to(page, 2).locator(".call")).to_contain_text(re.compile("list_orders.*12345678901234567890"))
    stock = go_to(page, 3)
    expect(stock).not_to_contain_text("sku_40")
    press(stock, "▸ 1 key")
    press(stock, "▸ 90 items")
    expect(stock).to_contain_text("sku_40")
    press(stock, "Show 30 more")
    expect(stock).to_contain_text("保温杯")


def test_long_output_is_clipped_and_one_click_away(page):
    log = go_to(page, 4)
    expect(log).to_contain_text("log line 300")
    expect(log).not_to_contain_text("log line 150")
    press(log, "Show all · 288 more lines")
    expect(log).to_contain_text("log line 150")
    go_to(page, LAST)
    expect(go_to(page, 4)).to_contain_text("log line 150")


def test_the_low_view_makes_every_step_brief_until_it_is_opened(page):
    press(page, "Low")
    expect(page.locator(".card:not(.brief)")).to_have_count(0)
    log = go_to(page, 4)
    expect(log).not_to_contain_text("log line 300")
    press(log, "In full")
    expect(log).to_contain_text("log line 300")


def test_code_and_diffs_are_coloured(page):
    edit = go_to(page, 8)
    tokens = {"keyword": "import", "comment": "# needed", "removed": "-width = 10", "added": "+width = 12"}
    for kind, words in tokens.items():
        expect(edit.locator(f"span.{kind}")).to_have_text(words)


def test_sub_agents_are_nested_and_fold_away(page):
    parent = go_to(page, 7)
    assert card(page, 8).bounding_box()["x"] > parent.bounding_box()["x"]
    press(parent, "▾ Hide 2 sub-agent steps")
    assert {7, 8, 9, 10} & set(listed_steps(page)) == {7, 10}
    expect(go_to(page, 9)).to_contain_text("Packed.")


def test_find_counts_and_reveals_folded_text_and_chinese(page):
    box, status = page.get_by_label("Find in the run"), page.locator(".find-status")
    page.keyboard.press("/")
    page.keyboard.type("LOG LINE 150")
    expect(status).to_have_text("1 of 1")
    expect(page.locator("mark.target")).to_be_in_viewport()
    box.fill("保温杯")  # step 3 holds it as \\u escapes, inside folded JSON
    expect(status).to_have_text("1 of 2")
    expect(card(page, 3).locator("mark.target")).to_have_text("保温杯")
    expect(page.locator("mark.target")).to_be_in_viewport()
    box.press("Enter")
    expect(status).to_have_text("2 of 2")
    expect_at(page, 20)
    box.fill(".*(")
    expect(status).to_have_text("No match")


def test_keys_go_from_error_to_error_and_step_to_step(page):
    for key, step in [
        ("p", 15),
        ("p", 12),
        ("j", 13),
        ("n", 15),
        ("k", 14),
        ("c", CRITICAL),
        ("n", 5),
        ("e", LAST),
    ]:
        page.keyboard.press(key)
        expect_at(page, step)


def test_next_error_stops_at_failed_calls_that_no_detector_took_up(open_report):
    page = open_report(*clueless_story(), "#step=1")
    for step in (5, 8, 12, 15, CRITICAL, 5):
        press(page, "Next error")
        expect_at(page, step)


def test_escape_closes_what_is_open(page):
    for opener, opened in [
        (page.get_by_role("button", name="Keys"), ".panel"),
        (page.get_by_role("button", name="Filter"), ".filters"),
        (page.locator(".verdict").get_by_text("Why this rank"), ".verdict .signals ul"),
        (page.locator(".runner-up > summary"), ".runner-up .commitment"),
    ]:
        opener.click()
        expect(page.locator(opened)).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator(opened)).to_be_hidden()


def test_a_view_cuts_between_words(page):
    press(page, "Medium")
    words = go_to(page, 10).locator(".excerpt").inner_text().split()
    assert set(words) == {*["I", "wait", "for", "the", "carrier.", "Nothing", "has", "changed."], "…"}


def test_filters_by_actor_tool_and_state(page):
    press(page, "Filter")
    for menu, choice, steps in [
        ("Actor", "packer", [8, 9]),
        ("Tool", "print_label", [5, 6]),
        ("State", "costly", [15]),
    ]:
        page.get_by_label(menu, exact=True).select_option(choice)
        assert listed_steps(page) == steps
        page.get_by_label(menu, exact=True).select_option("")
    page.get_by_label("Actor").select_option("packer")
    page.get_by_label("State").select_option("active")
    expect(page.get_by_text("No step passes these filters.")).to_be_visible()
    page.locator(".verdict .quote.commitment").click()
    expect_at(page, CRITICAL)
    press(page, "Filter")
    assert CRITICAL + 1 in listed_steps(page)


def test_the_strip_has_a_lane_an_error_and_follows_the_transcript(page):
    expect(page.locator(".lanes .lane-label")).to_contain_text(["E4", "E3", "E1", "E2"])
    expect(page.locator(".actors .lane-label")).to_have_text(["clerk", "packer", "customer"])
    before = page.locator(".band").bounding_box()["x"]
    page.locator(".transcript").evaluate("transcript => transcript.scrollBy(0, 2000)")
    expect(card(page, CRITICAL)).not_to_have_attribute("aria-current", "step")
    assert page.locator(".band").bounding_box()["x"] > before
    page.get_by_title("E3 fixed at step 18").click()
    expect_at(page, 18)
    page.get_by_label("Hide repaired and dormant").check()
    expect(page.locator(".lanes .lane")).to_have_count(2)
    page.keyboard.press("p")
    page.keyboard.press("p")
    expect_at(page, CRITICAL)


def test_a_selected_value_is_followed_back_along_the_dependency_graph(page):
    go_to(page, LAST).get_by_text("It is on its way").evaluate(
        """element => {
            const text = element.firstChild, start = text.data.indexOf("trk_5150");
            getSelection().setBaseAndExtent(text, start, text, start + 8);
            element.dispatchEvent(new MouseEvent("mouseup", { bubbles: true, clientX: 700, clientY: 500 }));
        }"""
    )
    press(page, "Where did this come from?")
    trail = page.locator(".trail .caption")
    expect(trail).to_have_text(
        [
            "step 30 · returned by ship",
            "step 2 · returned by list_orders",
            "step 1 · returned by find_customer",
        ]
    )
    trail.nth(1).click()
    expect_at(page, 2)
    expect(page.locator("mark.target")).to_have_text("ord_8812")


def test_a_run_of_20000_steps_draws_only_what_is_near_and_fits_the_strip(open_report):
    page = open_report(*crowded_story(20_000, 400), "#step=19990")
    expect_at(page, 19_990)
    expect(page.locator(".band")).to_be_in_viewport()
    go_to(page, 7_000)
    for _ in range(5):
        page.locator(".transcript").evaluate("transcript => transcript.scrollBy(0, -300)")
        page.evaluate("new Promise(requestAnimationFrame)")
    steps = listed_steps(page)
    height = card(page, steps[0] + 1).bounding_box()["y"] - card(page, steps[0]).bounding_box()["y"]
    assert steps == list(range(steps[0], steps[-1] + 1)) and len(steps) < 100
    assert int(page.get_by_label("Step", exact=True).input_value()) == pytest.approx(
        7_000 - 1500 / height, abs=2
    )
