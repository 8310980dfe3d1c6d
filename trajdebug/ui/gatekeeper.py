"""Refuses requests that another site has steered at this server. Streamlit checks only its WebSocket."""

import os
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from trajdebug.hosting import PASSWORD_VARIABLE, is_loopback

# Should a log's text ever be read as markup, it still cannot make the browser call another site.
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; form-action 'self'; frame-ancestors 'self'"
)


def is_welcome(host: str, origin: str | None) -> bool:
    """Whether a request with these headers may pass.

    A site can point its own name at 127.0.0.1, so without a password only loopback names will do.
    """
    try:
        name, sender = urlsplit(f"//{host}").hostname or "", urlsplit(origin or f"//{host}").netloc
    except ValueError:
        return False
    return sender == host and (is_loopback(name) or bool(os.environ.get(PASSWORD_VARIABLE)))


class Gatekeeper:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        headers = Headers(raw=scope.get("headers", []))
        if scope["type"] == "lifespan" or is_welcome(headers.get("host", ""), headers.get("origin")):
            await self.app(scope, receive, send_with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            advice = f"Open trajdebug at 127.0.0.1 or localhost, or start it with ${PASSWORD_VARIABLE} set."
            await PlainTextResponse(f"Foreign Host or Origin refused. {advice}", 403)(scope, receive, send)
