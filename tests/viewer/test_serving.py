import signal
import socket
import subprocess
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support.serving import ROOT, UI_COMMAND, free_port
from tests.support.stories import parcel_story
from trajdebug import Store
from trajdebug.cli import main, ui
from trajdebug.ui.gatekeeper import is_welcome


@pytest.fixture(autouse=True)
def started(monkeypatch):
    """The addresses that the command would have served. The browser tests start real servers."""
    addresses = []
    monkeypatch.delenv("TRAJDEBUG_PASSWORD", raising=False)
    monkeypatch.setattr(ui, "_serve", lambda host, port: addresses.append((host, port)))
    monkeypatch.setattr(ui, "_announce", lambda *_: None)
    return addresses


@pytest.mark.parametrize(
    ("host", "origin", "welcome"),
    [
        ("127.0.0.1:8501", None, True),
        ("LOCALHOST", None, True),
        ("[::1]:8501", "http://[::1]:8501", True),
        ("", None, False),
        ("[", None, False),
        ("localhost.invalid", None, False),
        ("127.0.0.1.invalid:8501", "http://127.0.0.1.invalid:8501", False),
        ("127.0.0.1:8501", "http://other.invalid", False),
        ("127.0.0.1:8501", "http://127.0.0.1:9000", False),
        ("127.0.0.1:8501", "null", False),
    ],
)
def test_only_loopback_names_and_the_apps_own_pages_are_welcome(host, origin, welcome):
    assert is_welcome(host, origin) is welcome


def test_another_host_needs_a_password(started, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["ui", "--host", "0.0.0.0"])
    assert "TRAJDEBUG_PASSWORD" in capsys.readouterr().err
    assert started == []


def test_streamlit_run_on_another_address_shows_nothing_without_a_password(monkeypatch):
    import streamlit
    from streamlit.testing.v1 import AppTest

    Store().add(*parcel_story())
    monkeypatch.setattr(streamlit, "get_option", {"server.address": "0.0.0.0"}.get)
    page = AppTest.from_file(str(ROOT / "app.py"), default_timeout=60).run()
    assert "This server needs a password" in page.main.get("html")[0].proto.body
    assert not page.button


def test_a_busy_port_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert main(["ui", "--port", str(port)]) == 1
    assert f"port {port}" in capsys.readouterr().err


def test_logs_are_stored_before_the_app_starts_and_a_bad_one_is_named(started, tmp_path, capsys, chat_log):
    (tmp_path / "good.json").write_text(chat_log("Ida"))
    port = free_port()
    main(["ui", str(tmp_path / "good.json"), str(tmp_path / "gone.json"), "--port", str(port)])
    assert "gone.json" in capsys.readouterr().err
    assert (len(Store().run_ids()), started) == (1, [("127.0.0.1", port)])


def test_ctrl_c_stops_the_server_without_a_traceback():
    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores them

    command = [*UI_COMMAND, str(free_port())]
    with subprocess.Popen(
        command, cwd=ROOT, stderr=subprocess.PIPE, text=True, preexec_fn=heed_interrupts
    ) as server:
        try:
            url = next(line for line in server.stderr if "is at" in line).split()[3]
            build_opener(ProxyHandler({})).open(url, timeout=60).close()
            server.send_signal(signal.SIGINT)
            assert (server.communicate(timeout=60)[1], server.returncode) == ("", 0)
        finally:
            server.kill()
