import pytest

from tests.browser.looking import expect
from tests.support.sessions import claude_code, codex, keep, pi, told_to_use_pnpm


@pytest.fixture
def shop(app):
    """The server's home folder is a made-up one."""
    (app.home / "shop").mkdir()
    for tool, package in ((claude_code, "zod"), (codex, "vite"), (pi, "jest")):
        keep(app.home, tool, told_to_use_pnpm(package), package, app.home / "shop")
    return app.home / "shop"


def find(app):
    page = app.open()
    page.get_by_role("tab", name="Coding sessions").click()
    page.get_by_role("button", name="Find my sessions").click()
    return page


def test_from_an_empty_store_to_a_line_in_agents_md_without_typing(app, shop):
    page = find(app)
    expect(page.get_by_role("button", name="Add vite to the project")).to_be_visible()
    assert app.store.run_ids() == []
    page.get_by_role("button", name="Diagnose all 3").click()
    expect(page.get_by_text("The user had to say so 3 times, in 3 sessions.").first).to_be_visible()
    page.get_by_role("button", name="Add to AGENTS.md").click()
    expect(page.get_by_text("Wrote 1 lesson")).to_be_visible()
    assert "Do: use pnpm, never npm\n" in (shop / "AGENTS.md").read_text()


def test_a_picked_session_opens_on_its_episodes(app, shop):
    page = find(app)
    page.get_by_role("button", name="Add vite to the project").click()
    episodes = page.get_by_label("Episodes")
    expect(episodes).to_contain_text("1 of 2 requests went wrong")
    expect(episodes.locator(".wrong[open]")).to_contain_text("npm install vite")
    assert len(app.store.run_ids()) == 1
    page.get_by_role("link", name="Memory").click()
    expect(page.get_by_text("Try recall")).to_be_visible()
    expect(page.get_by_role("button", name="Export as")).to_have_count(0)  # the file would be empty
