"""Ways to find and work the parts of the viewer."""

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def card(page, step):
    return page.locator(f'.card[data-step="{step}"]')


def press(place, name):
    place.get_by_role("button", name=name, exact=True).click()


def go_to(page, step):
    page.get_by_label("Step", exact=True).fill(str(step))
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect_at(page, step)
    return card(page, step)


def expect_at(page, step):
    expect(card(page, step)).to_have_attribute("aria-current", "step")
    expect(card(page, step)).to_be_in_viewport()


def listed_steps(page):
    return page.locator(".card").evaluate_all("cards => cards.map(card => Number(card.dataset.step))")


def graph_nodes(page):
    """The graph's visible nodes by id, each with its place on the canvas."""
    page.locator(".graph canvas").wait_for()
    return page.locator(".graph-canvas").evaluate(
        """({ network }) => Object.fromEntries(
            Object.entries(network.getPositions()).map(([id, place]) => [id, network.canvasToDOM(place)]))"""
    )


def click_node(page, node):
    page.locator(".graph canvas").click(position=graph_nodes(page)[node])


def upload(page, files):
    payloads = [
        {"name": name, "mimeType": "text/plain", "buffer": content} for name, content in files.items()
    ]
    page.locator("input[type=file]").set_input_files(payloads)
