"""What every request passes before any route sees it. A new route is closed by default."""

import hmac
import re
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onefold_common.settings import Settings
from onefold_gateway import limits
from onefold_gateway.access import Gatekeeper, User
from onefold_gateway.problems import HttpProblem

SIGN_IN = "/sign-in"
OPEN_PATHS = ("/healthz", SIGN_IN)
STATIC = "/static/"
UPLOAD = "/api/registry/configuration"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}

_FORGED = ("The request did not come from a current onefold page.", "Reload the page.")


class FrontDoor:
    def __init__(
        self,
        app: ASGIApp,
        settings: Settings,
        gatekeeper: Gatekeeper,
        respond: Callable[[Request, Exception], Response],
    ) -> None:
        self._app = app
        self._settings = settings
        self._gatekeeper = gatekeeper
        self._respond = respond
        self._users = limits.RateLimit(settings.requests_per_second)
        self._customers = limits.RateLimit(settings.requests_per_second * limits.USERS_AT_FULL_RATE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope, receive)
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                self._add_headers(request, MutableHeaders(scope=message))
            await send(message)

        try:
            unread = [await self._admit(request)]

            async def replay() -> Message:
                return {"type": "http.request", "body": unread.pop()} if unread else await receive()

            await self._app(scope, replay, send_with_headers)
        except ClientDisconnect:
            pass
        except Exception as error:  # the server's own log would quote it
            response = self._respond(request, error)
            if not started:
                await response(scope, receive, send_with_headers)

    def _add_headers(self, request: Request, headers: MutableHeaders) -> None:
        headers.update(HEADERS)
        if not request.scope["path"].startswith(STATIC):
            headers["Cache-Control"] = "no-store"
        if not self._settings.embedded:
            headers["Strict-Transport-Security"] = "max-age=31536000"

    async def _admit(self, request: Request) -> bytes:
        """The body, which is read only once its sender is known."""
        self._check_host(request)
        path, changes = request.scope["path"], request.method not in ("GET", "HEAD")
        if changes:
            self._check_origin(request)
        if path in OPEN_PATHS or path.startswith(STATIC):
            return await limits.read_body(request, limits.MAX_STRANGER_BYTES)

        user = request.state.user = await self._identify(request)
        self._count(user, 1)
        limit = limits.MAX_UPLOAD_BYTES if path == UPLOAD else limits.MAX_BODY_BYTES
        body = await limits.read_body(request, limit if user.can_edit else limits.MAX_VIEWER_BYTES)
        self._count(user, len(body) // limits.BYTES_PER_REQUEST)
        if changes and user.csrf_token:
            offered = request.headers.get("x-csrf-token", "").encode() or _posted_token(body)
            if not hmac.compare_digest(offered, user.csrf_token.encode()):
                raise HttpProblem("forbidden", *_FORGED)
        if path != UPLOAD:  # which has a parser of its own
            limits.check_json(request, body)
        return body

    def _count(self, user: User, requests: int) -> None:
        self._users.take((user.customer, user.name), requests)
        self._customers.take(user.customer, requests)

    async def _identify(self, request: Request) -> User:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return await self._gatekeeper.from_token(token.strip())
        return self._gatekeeper.from_cookie(request.cookies.get(self._gatekeeper.cookie_name, ""))

    def _check_host(self, request: Request) -> None:
        """Another name for a loopback server is a web page's attempt to reach it by DNS."""
        if self._settings.embedded and self._settings.host in LOOPBACK:
            host = request.headers.get("host", "").lower()
            name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
            if name not in LOOPBACK:
                raise HttpProblem("wrong_host", "This server answers only as localhost.")

    def _check_origin(self, request: Request) -> None:
        """Also with a bearer token: a proxy may have added it on the strength of a cookie."""
        origin, site = request.headers.get("origin"), request.headers.get("sec-fetch-site")
        if request.scope["path"] == SIGN_IN and origin and origin == self._settings.platform_origin:
            return
        if site:
            foreign = site not in ("same-origin", "none")
        else:
            foreign = origin is not None and origin.partition("://")[2] != request.headers.get(
                "host"
            )
        if foreign:
            raise HttpProblem("forbidden", *_FORGED)


def _posted_token(form: bytes) -> bytes:
    found = re.search(rb"(?:^|&)csrf_token=([\w-]+)", form)
    return found[1] if found else b""
