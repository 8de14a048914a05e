"""An id, a timing and a log line for each request, with its route but not its path or query."""

import time

import structlog
from prometheus_client import Histogram
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from onefold_common.contracts.envelope import new_id

REQUEST_SECONDS = Histogram("onefold_request_seconds", "Time to answer", ["route", "status"])

log = structlog.get_logger()


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request_id, started = new_id(), time.perf_counter()

        async def observed(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["X-Request-Id"] = request_id
                _record(scope, message["status"], time.perf_counter() - started)
            await send(message)

        with structlog.contextvars.bound_contextvars(correlation_id=request_id):
            await self._app(scope, receive, observed)


def _record(scope: Scope, status: int, seconds: float) -> None:
    route = getattr(scope.get("route"), "path", "")
    if route and scope["path"].startswith("/api/"):
        route = f"/api{route}"  # a route does not know the prefix that it was included under
    user = scope.get("state", {}).get("user")
    REQUEST_SECONDS.labels(route, status).observe(seconds)
    # Open pages poll, so reads would drown everything else.
    write = log.debug if scope["method"] == "GET" else log.info
    write(
        "request",
        method=scope["method"],
        route=route,
        status=status,
        customer=user and user.customer,
        seconds=round(seconds, 3),
    )
