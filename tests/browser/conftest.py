"""One server and one Chromium for all browser tests. A test takes the ``app`` fixture."""

import os
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from tests.support.serving import WINDOW, find_chromium, launch_chromium, serving
from trajdebug import Run, Store, diagnose
from trajdebug.ingest import read_runs
from trajdebug.report import render_report

TIMEOUT_MS = 45_000


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.browser)


def _unavailable(reason):
    if os.environ.get("CI"):
        pytest.fail(f"browser tests must run in CI, but {reason}")
    pytest.skip(reason)


class App:
    """A browser tab on a running app, and the app's store."""

    def __init__(self, page, url, home):
        self.page = page
        self.url = url
        self.home = home
        self.store = Store(home)

    def add(self, source, diagnosis=None):
        """Store a ``Run``, or the runs of a log file, and return the first one's id."""
        if isinstance(source, Run):
            self.store.add(source, diagnosis or diagnose(source))
            return source.id
        runs = read_runs(source)
        for run in runs:
            self.store.add(run, diagnose(run), original=Path(source).read_bytes())
        return runs[0].id

    def open(self, name="", **query):
        """Load a page, such as ``open("timeline", run=run_id, step=3)``, and return the Playwright page."""
        self.page.goto(f"{self.url}/{name}?{urlencode(query)}".rstrip("?"))
        self.page.locator("[data-testid=stMain] [data-testid=stElementContainer]:visible").first.wait_for()
        self.settle()
        return self.page

    def settle(self):
        """Wait until the page's script has finished."""
        self.page.locator("[data-testid=stApp][data-test-script-state=notRunning]").wait_for()


@pytest.fixture(scope="session")
def browser_context():
    """Shared by all tests, so that Streamlit's scripts are fetched and compiled once."""
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        _unavailable("playwright is not installed")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            _unavailable("there is no Chromium; install one with `playwright install chromium`")
        browser = launch_chromium(playwright)
        # The server's content policy is a second line of defence, which would hide a gap in the first.
        context = browser.new_context(
            bypass_csp=True,
            viewport=WINDOW,
            permissions=["clipboard-read", "clipboard-write"],
        )
        context.set_default_timeout(TIMEOUT_MS)
        yield context
        browser.close()


@pytest.fixture
def tab(browser_context):
    """A new tab. The test fails if it asks anything of another server, or shows a crash."""
    page = browser_context.new_page()
    visited, requested, errors = set(), [], []
    page.on("framenavigated", lambda frame: frame.parent_frame or visited.add(urlsplit(frame.url).netloc))
    page.on("request", lambda request: requested.append(request.url))
    page.on("websocket", lambda websocket: requested.append(websocket.url))
    page.on("pageerror", lambda error: errors.append(error.stack))
    yield page
    crashes = page.locator("[data-testid=stException], .td-fault").all_inner_texts()
    page.close()
    own = {place for place in visited if place.startswith("127.0.0.1:")} | {""}
    assert [url for url in requested if urlsplit(url).netloc not in own] == []
    assert errors == []
    assert crashes == []


@pytest.fixture(scope="session")
def server(browser_context, tmp_path_factory):
    home = tmp_path_factory.mktemp("server")
    with serving(home) as url:
        yield url, home


@pytest.fixture
def app(server, tab):
    """The shared server, holding no runs."""
    app = App(tab, *server)
    app.store.delete(*app.store.run_ids())
    return app


@pytest.fixture
def start_app(tab, home):
    """Start a server of the test's own: ``start_app(env={...})``. It costs seconds; prefer ``app``."""
    with ExitStack() as servers:
        yield lambda **options: App(tab, servers.enter_context(serving(home, **options)), home)


@pytest.fixture
def open_report(tab, tmp_path):
    """Show a run as an offline report. It holds the same viewer as the app, and opens much sooner."""

    def show(run, diagnosis, fragment=""):
        file = tmp_path / "report.html"
        file.write_text(render_report(run, diagnosis), encoding="utf-8")
        tab.goto(file.as_uri() + fragment)
        tab.locator(".card").first.wait_for()
        return tab

    return show
