"""What the ``ui`` command and the app agree on: where the app is, and who can reach it."""

from ipaddress import ip_address
from pathlib import Path

_PACKAGE = Path(__file__).parent
APP_ROOT = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").is_file() else _PACKAGE.parent
"""Holds ``app.py``, ``pages/`` and ``samples/``: inside the package when installed, else the checkout."""
PASSWORD_VARIABLE = "TRAJDEBUG_PASSWORD"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
