"""Who can reach the app, however it was started."""

import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

from tests.browser.looking import expect, expect_at, press
from tests.support.serving import ROOT
from tests.support.stories import parcel_story

WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def answer(url, path="/", **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def assert_only_loopback_names_pass(url):
    assert "default-src 'self'" in answer(url).headers["Content-Security-Policy"]
    assert answer(url, Host="localhost").status == 200
    assert answer(url, Host="rebound.invalid").status == 403
    assert answer(url, "/_stcore/stream", **WEBSOCKET).status == 101
    assert answer(url, "/_stcore/stream", Host="rebound.invalid", **WEBSOCKET).status == 403


def test_the_ui_command_refuses_foreign_host_headers(server):
    assert_only_loopback_names_pass(server[0])


def test_plain_streamlit_run_is_as_safe_and_opens_a_deep_link_at_once(start_app):
    app = start_app(command=(sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port"))
    page = app.open("timeline", run=app.add(*parcel_story()), step=12)
    expect_at(page, 12)
    expect(page.get_by_role("link", name="Lifecycle graph")).to_be_visible()
    assert_only_loopback_names_pass(app.url)
    assert "Network URL" not in (app.home / "server.log").read_text()


def test_with_a_password_nothing_shows_before_it_is_given_and_no_command_is_taken(start_app):
    app = start_app(env={"TRAJDEBUG_PASSWORD": "öffne dich"})
    page = app.open("timeline", run=app.add(*parcel_story()), step=12)
    page.get_by_label("Password", exact=True).fill("a guess")
    press(page, "Sign in")
    expect(page.get_by_text("That is not the password.")).to_be_visible()
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_text("That is not the password.")).to_have_count(0)
    expect(page.get_by_text("Send Ada")).to_have_count(0)
    page.get_by_label("Password", exact=True).fill("öffne dich")
    press(page, "Sign in")
    expect(page.get_by_role("link", name="Send Ada")).to_be_visible()
    page.get_by_text("More", exact=True).locator("visible=true").click()
    page.get_by_role("menuitem", name="Model").click()
    page.get_by_role("radio", name="API key or server").click()
    expect(page.get_by_role("radio", name="A command")).to_have_count(0)
    for field in ("Model", "API base"):
        expect(page.get_by_role("textbox", name=field, exact=True)).to_be_disabled()
    page.get_by_text("More", exact=True).locator("visible=true").click()
    page.get_by_role("menuitem", name="Replay").click()
    page.get_by_role("tab", name="To the end").click()
    expect(page.get_by_text("it runs no commands")).to_be_visible()
    expect(page.get_by_role("textbox", name="Your runner's command")).to_have_count(0)
    assert answer(app.url, Host="team-server.invalid").status == 200
