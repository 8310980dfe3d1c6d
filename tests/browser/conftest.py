"""One server and one Chromium for all browser tests. A test takes the ``app`` fixture."""

import os
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import pytest

from tests.support.serving import WINDOW, chromium_options, find_chromium, serving
from trajdebug import Run, Store, diagnose
from trajdebug.ingest import read_runs
from trajdebug.report import render_report
from trajdebug.store.connection import connect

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
def browser_context(tmp_path_factory):
    """Shared by all tests. It has a profile folder, without which Chromium keeps no compiled scripts."""
    try:
        from playwright.sync_api import expect, sync_playwright
    except ImportError:
        _unavailable("playwright is not installed")
    expect.set_options(timeout=TIMEOUT_MS)
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            _unavailable("there is no Chromium; install one with `playwright install chromium`")
        with playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("chromium"),
            **chromium_options(playwright),
            # The server's content policy is a second line of defence, which would hide a gap in the first.
            bypass_csp=True,
            viewport=WINDOW,
            permissions=["clipboard-read", "clipboard-write"],
        ) as context:
            context.set_default_timeout(TIMEOUT_MS)
            yield context


@pytest.fixture(scope="session")
def tabs(browser_context):
    """One for the app and one for reports. Streamlit takes three times as long to start in a new tab."""
    return browser_context.pages[0], browser_context.new_page()


@contextmanager
def _lent(page):
    """Lend a tab to a test, which fails if the tab asks anything of another server, or shows a crash."""
    visited, requested, errors = set(), [], []
    listeners = {
        "framenavigated": lambda frame: frame.parent_frame or visited.add(urlsplit(frame.url).netloc),
        "request": lambda request: requested.append(request.url),
        "websocket": lambda websocket: requested.append(websocket.url),
        "pageerror": lambda error: errors.append(error.stack),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    page.bring_to_front()
    yield page
    crashes = page.locator("[data-testid=stException], .td-fault").all_inner_texts()
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    if page.url.startswith("http"):
        # The viewer notes its place a moment after a move, so the clearing waits until the page has gone.
        page.evaluate("void (onpagehide = () => { localStorage.clear(); sessionStorage.clear() })")
    page.goto("about:blank")
    page.mouse.move(0, 0)
    page.set_viewport_size(WINDOW)
    page.emulate_media(color_scheme="light")
    own = {place for place in visited if place.startswith("127.0.0.1:")} | {""}
    assert [url for url in requested if urlsplit(url).netloc not in own] == []
    assert errors == []
    assert crashes == []


@pytest.fixture
def tab(tabs):
    with _lent(tabs[0]) as page:
        yield page


@pytest.fixture(scope="session")
def server(browser_context, tmp_path_factory):
    home = tmp_path_factory.mktemp("server")
    with serving(home) as url:
        yield url, home


@pytest.fixture
def app(server, tab, tmp_path_factory):
    """The shared server, as on a first start: no runs, lessons, settings or sessions."""
    app = App(tab, *server)
    for path in app.home.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        elif not path.name.startswith((app.store.path.name, "server.log")):
            path.unlink()
    # The server may still have the file open, so it is written over under SQLite's locks.
    with connect(Store(tmp_path_factory.mktemp("empty")).path) as empty, connect(app.store.path) as db:
        empty.backup(db)
    return app


@pytest.fixture
def start_app(tab, home):
    """Start a server of the test's own: ``start_app(env={...})``. It costs seconds; prefer ``app``."""
    with ExitStack() as servers:
        yield lambda **options: App(tab, servers.enter_context(serving(home, **options)), home)


@pytest.fixture
def open_report(tabs, tmp_path):
    """Show a run as an offline report. It holds the same viewer as the app, and opens much sooner."""

    def show(run, diagnosis, fragment=""):
        file = tmp_path / "report.html"
        file.write_text(render_report(run, diagnosis), encoding="utf-8")
        page.goto(file.as_uri() + fragment)
        page.locator(".card").first.wait_for()
        return page

    with _lent(tabs[1]) as page:
        yield show
