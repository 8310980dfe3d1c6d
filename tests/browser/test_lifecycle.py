import pytest

from tests.browser.looking import click_node, expect, expect_at, graph_nodes, press
from tests.support.stories import CRITICAL, RULE, crowded_story, failure_story, parcel_story


def test_the_graph_shows_the_whole_run_or_the_chain_and_its_nodes_open_their_steps(app):
    page = app.open("lifecycle", run=app.add(*parcel_story()))
    assert {"E1", "E2", "E3"} <= set(graph_nodes(page))
    press(page, "Critical chain")
    nodes = graph_nodes(page)
    in_time = ["E4 trigger 0 reference", f"step {CRITICAL}", "step 60", "end"]
    assert set(nodes) == {*in_time, "E4", "E4 trigger 0"}
    assert sorted(in_time, key=lambda node: nodes[node]["x"]) == in_time
    expect(page.locator(".graph .legend")).to_contain_text("repaired fixed, no harm")
    click_node(page, "E4 trigger 0 reference")
    expect(page.locator("mark.target")).to_have_text(RULE)

    press(page, "Whole run: 4 errors")
    before = graph_nodes(page)
    click_node(page, "E3")
    expect_at(page, 15)
    click_node(page, "E3 repair")
    expect_at(page, 18)
    after = graph_nodes(page)
    assert all(after[node] == before[node] for node in ("E1", "E2", "E3", "E4", "end"))

    page.get_by_label("Value to follow back").fill("ord_8812")
    page.keyboard.press("Enter")
    expect(page.locator(".trail .caption")).to_contain_text(["step 2", "step 1"])


def is_on_canvas(page, *names):
    nodes, canvas = graph_nodes(page), page.locator(".graph canvas").bounding_box()
    return all(0 < nodes[n]["x"] < canvas["width"] and 0 < nodes[n]["y"] < canvas["height"] for n in names)


def scale(page):
    return page.locator(".graph-canvas").evaluate("({ network }) => network.getScale()")


@pytest.mark.parametrize("errors", [12, 100])
def test_the_whole_run_opens_with_every_error_in_view_and_one_that_is_picked_is_legible(open_report, errors):
    run, diagnosis = crowded_story(400, errors)
    page = open_report(run, diagnosis)
    press(page, "Lifecycle graph")
    press(page, f"Whole run: {errors} errors")
    assert is_on_canvas(page, "end", *(instance.id for instance in diagnosis.instances))
    page.keyboard.press("t")
    page.keyboard.press("n")
    assert is_on_canvas(page, "E1", "E1 trigger 0") and scale(page) >= 0.6


def test_the_graph_ends_in_the_failure_which_opens_its_text(open_report):
    page = open_report(*failure_story())
    press(page, "Lifecycle graph")
    expect(page.locator(".graph-caption")).to_contain_text("The parcel never came.")
    click_node(page, "end")
    expect(page.locator("mark.target").first).to_contain_text("ship was wrong")
