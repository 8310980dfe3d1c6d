"""What the ``ui`` command and the app agree on about who can reach the server."""

from ipaddress import ip_address

PASSWORD_VARIABLE = "TRAJDEBUG_PASSWORD"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
