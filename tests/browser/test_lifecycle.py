from tests.browser.looking import click_node, expect, expect_at, graph_nodes, press
from tests.support.stories import CRITICAL, RULE, crowded_story, parcel_story


def test_the_graph_opens_on_the_critical_chain_and_its_nodes_open_their_steps(app):
    page = app.open("lifecycle", run=app.add(*parcel_story()))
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


def test_a_hundred_instances_are_drawn_large_enough_to_read(open_report):
    run, diagnosis = crowded_story(400, 100)
    page = open_report(run, diagnosis)
    press(page, "Lifecycle graph")
    press(page, "Whole run: 100 errors")
    nodes, canvas = graph_nodes(page), page.locator(".graph canvas").bounding_box()
    assert {instance.id for instance in diagnosis.instances} <= set(nodes)
    assert 0 < nodes[diagnosis.critical.instance]["x"] < canvas["width"]
    assert page.locator(".graph-canvas").evaluate("({ network }) => network.getScale()") >= 0.7
    page.keyboard.press("t")
    page.keyboard.press("n")
    assert 0 < graph_nodes(page)["E1 trigger 0"]["x"] < canvas["width"]
