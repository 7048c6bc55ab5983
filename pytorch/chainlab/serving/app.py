"""The server's routes, behind a gate that checks the token and counts the requests."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.requests import HTTPConnection
from starlette.routing import Route, WebSocketRoute
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from chainlab.recognition.recognizer import Recognizer
from chainlab.serving.limits import Limits
from chainlab.serving.transcriptions import Transcriptions, refusal
from chainlab.serving.vosk import VoskStreams


def make_app(recognizer: Recognizer, limits: Limits, token: str | None) -> ASGIApp:
    routes = [
        Route(
            "/v1/audio/transcriptions", Transcriptions(recognizer, limits).answer, methods=["POST"]
        ),
        WebSocketRoute("/", VoskStreams(recognizer).answer),
    ]
    return _Gate(Starlette(routes=routes), limits.requests, token)


class _Gate:
    def __init__(self, app: ASGIApp, max_requests: int, token: str | None) -> None:
        self._app, self._room, self._token = app, max_requests, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif objection := self._objection(HTTPConnection(scope)):
            if scope["type"] == "websocket":
                await WebSocket(scope, receive, send).send_denial_response(refusal(*objection))
            else:
                await refusal(*objection)(scope, receive, send)
        else:
            self._room -= 1
            try:
                await self._app(scope, receive, send)
            finally:
                self._room += 1

    def _objection(self, connection: HTTPConnection) -> tuple[int, str] | None:
        headers = connection.headers
        if self._token:
            given = connection.query_params.get("token") or headers.get("authorization", "")
            if not hmac.compare_digest(
                given.removeprefix("Bearer ").encode(), self._token.encode()
            ):
                return 401, "give the server's token as the API key, or as ?token= in the address"
        # A page from the web could otherwise use a server on the visitor's own machine.
        elif not all(
            map(_is_loopback, (f"//{headers.get('host')}", headers.get("origin", "//localhost")))
        ):
            return 403, "without a token, this server answers only its own machine's pages"
        return (
            None if self._room else (429, "the server is full; try later, or raise --max-requests")
        )


def _is_loopback(address: str) -> bool:
    try:
        host = urlsplit(address).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
