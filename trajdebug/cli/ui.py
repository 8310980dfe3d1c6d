"""``trajdebug ui``: start the app."""

import argparse
import contextlib
import os
import socket
import threading
import time
import webbrowser
from importlib import import_module

from trajdebug.cli.output import complain, note
from trajdebug.hosting import APP_ROOT, PASSWORD_VARIABLE, is_loopback
from trajdebug.ingest import TrajdebugError

_PORTS_TO_TRY = range(8501, 8601)
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("paths", nargs="*", metavar="PATH", help="logs to diagnose and open")
    add("--port", type=int, metavar="N", help="default: the first free one from 8501")
    add("--no-browser", action="store_true", help="do not open a browser")
    add(
        "--host",
        default="127.0.0.1",
        help=f"address to listen on; any but loopback needs ${PASSWORD_VARIABLE}",
    )


def run(args: argparse.Namespace) -> int:
    if not is_loopback(args.host) and not os.environ.get(PASSWORD_VARIABLE):
        args.usage_error(
            f"--host {args.host} lets other machines in, so set a password in ${PASSWORD_VARIABLE}"
        )
    if args.port is not None and not 0 < args.port < 2**16:
        args.usage_error("--port must be from 1 to 65535")
    port = _free_port(args.host, args.port)
    page = _import_logs(args.paths) if args.paths else ""
    address = _ANY_ADDRESS.get(args.host, args.host)
    threading.Thread(target=_announce, args=(address, port, page, not args.no_browser), daemon=True).start()
    _serve(args.host, port)
    return 0


def _free_port(host: str, wanted: int | None) -> int:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in [wanted] if wanted else _PORTS_TO_TRY:
        try:
            socket.create_server((host, port), family=family).close()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        else:
            return port
    raise TrajdebugError(f"cannot listen on {host}, port {port}: {cause}; choose another --port or --host")


def _import_logs(paths: list[str]) -> str:
    """Store the logs, and return the page to open: a lone run's answer, else the list of runs."""
    from trajdebug.batch import import_logs
    from trajdebug.store import Store

    batch = import_logs(paths, store=Store())
    for error in batch.summary.errors:
        complain(error)
    for line in [*batch.summary.notes(), batch.headline()]:
        note(line)
    if not batch.run_ids:
        raise TrajdebugError("none of the logs could be read")
    return f"timeline?run={batch.run_ids[0]}" if len(batch.run_ids) == 1 else ""


def _announce(address: str, port: int, page: str, open_browser: bool) -> None:
    while not _is_listening(address, port):
        time.sleep(0.1)
    url = f"http://{f'[{address}]' if ':' in address else address}:{port}/{page}"
    note(f"trajdebug is at {url}  (Ctrl-C stops it)")
    if open_browser:
        webbrowser.open(url)
    # The browser takes a second to start Streamlit's scripts, which is time enough to load ours.
    import_module("trajdebug.ui.run_page")


def _is_listening(address: str, port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_connection((address, port), timeout=1):
        return True
    return False


def _serve(host: str, port: int) -> None:
    """Flags outrank the user's own Streamlit variables, so what guards privacy is repeated here."""
    from streamlit.web.cli import main

    options = {
        "server.address": host,
        "server.port": port,
        "server.headless": "true",
        "server.baseUrlPath": "",
        "browser.gatherUsageStats": "false",
        # The welcome message asks an outside service for this machine's public address.
        "logger.hideWelcomeMessage": "true",
        "logger.level": "warning",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = main.make_context("streamlit", ["run", str(APP_ROOT / "app.py"), *flags])
    with contextlib.suppress(KeyboardInterrupt), command:
        main.invoke(command)
