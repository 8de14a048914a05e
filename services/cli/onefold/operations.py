"""HTTP servers: the gateway's, and the port on which operators probe and scrape a process."""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from onefold_common.errors import BadInput
from onefold_common.messaging.client import Client
from onefold_common.messaging.runtime import measure_backlogs
from onefold_common.messaging.service import Service

REQUEST_DRAIN_SECONDS = 6  # longer than a command waits for its answer


class Probes:
    """Alive from the start. Ready while `client` is set and reaches Redis and the bus."""

    def __init__(self, services: Sequence[Service[Any]]) -> None:
        self.client: Client | None = None
        self._services = services
        self.app = Starlette(
            routes=[
                Route("/healthz", self._alive),
                Route("/readyz", self._ready),
                Route("/metrics", self._metrics),
            ]
        )

    async def _alive(self, _request: Request) -> Response:
        return PlainTextResponse("alive")

    async def _ready(self, _request: Request) -> Response:
        if self.client and await self.client.ready():
            return PlainTextResponse("ready")
        return PlainTextResponse("not ready", status_code=503)

    async def _metrics(self, _request: Request) -> Response:
        if self.client:
            await measure_backlogs(self._services, self.client)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "Unknown host"
        raise BadInput(
            f"Cannot listen on {host}, port {port}: {cause}.", "Choose another with --port."
        ) from None
    # Connections inherit this. Without it, each reply waits 40 ms for a delayed acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the process decides the order in which its parts stop


@asynccontextmanager
async def http_server(app: ASGIApp, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        app,
        http="h11",  # the faster httptools puts no limit on the size of headers
        log_config=None,
        access_log=False,  # a sign-in link is a credential
        server_header=False,
        timeout_graceful_shutdown=REQUEST_DRAIN_SECONDS,
        timeout_keep_alive=75,  # longer than a load balancer keeps an idle connection
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving
