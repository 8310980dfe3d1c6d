"""Starts servers and Chromium, for the browser tests, the page benchmark and the screenshots."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.sessions import made_up_home

ROOT = Path(__file__).parents[2]
UI_COMMAND = (sys.executable, "-m", "trajdebug", "ui", "--no-browser", "--port")
WINDOW = {"width": 1366, "height": 768}


@contextmanager
def serving(home, command=UI_COMMAND, env=None):
    """Run a command that takes a port as its last argument, and yield its URL once it listens."""
    port = free_port()
    log = home / "server.log"
    # The app offers any coding client that it finds on PATH, and a test must never start a real one.
    private = {"TRAJDEBUG_HOME": str(home), "PYTHONPATH": str(ROOT), "PATH": str(home / "bin")}
    environment = {**os.environ, **private, **made_up_home(home), **(env or {})}
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, str(port)], cwd=home, env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + 90
        while not _listens(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def find_chromium(playwright):
    names = ("chromium", "chromium-browser", "google-chrome", playwright.chromium.executable_path)
    return next(filter(None, map(shutil.which, names)), None)


def chromium_options(playwright):
    # No name resolves, so a request that should not be made is seen but goes nowhere.
    no_network = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    return {"executable_path": find_chromium(playwright), "args": [no_network]}


def launch_chromium(playwright):
    return playwright.chromium.launch(**chromium_options(playwright))
