"""`onefold serve` and `onefold demo`: chosen services in one process, until a signal stops them."""

import asyncio
import gc
import importlib
import os
import secrets
import signal
import socket
import tempfile
from collections.abc import Awaitable, Callable, Coroutine, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import structlog
import uvloop
from pydantic import SecretStr

from onefold.operations import Probes, http_server, listen
from onefold_common.errors import BadInput
from onefold_common.logging import configure_logging
from onefold_common.messaging.catalog import SERVICES
from onefold_common.messaging.client import Client
from onefold_common.messaging.runtime import running
from onefold_common.messaging.service import Service
from onefold_common.messaging.valkey import embedded_valkey
from onefold_common.settings import Settings, read_settings

GATEWAY = "gateway"
EVERYTHING = (*SERVICES, GATEWAY)
EMBEDDED_DEFAULTS = {
    "drain_seconds": 0,  # Ctrl-C is prompt, and the next start resumes the jobs
    "job_lease_seconds": 3,  # nobody else can hold one
    "log_level": "warning",  # the sign-in link stays on the screen
}

Stay = Callable[[], Awaitable[None]]

log = structlog.get_logger()


def serve(
    services: Sequence[str] = (),
    port: int | None = None,
    data_dir: Path | None = None,
    host: str | None = None,
    prepare: Callable[[Settings], None] = lambda _: None,
) -> None:
    names = list(dict.fromkeys(services or EVERYTHING))
    if unknown := [name for name in names if name not in EVERYTHING]:
        raise BadInput(
            f"No service is called {unknown[0]}.", f"Choose from {', '.join(EVERYTHING)}."
        )
    settings = read_settings(port=port, data_dir=data_dir, host=host)
    with ExitStack() as stack:
        if settings.redis_url is None:
            settings = stack.enter_context(embedded(settings))
        web = (
            stack.enter_context(listen(settings.host, settings.port)) if GATEWAY in names else None
        )
        configure_logging(settings.log_level)
        prepare(settings)
        uvloop.run(_until_signal(partial(_live, names, settings, web)))


def demo(port: int | None = None, data_dir: Path | None = None) -> None:
    serve(port=port, data_dir=data_dir, prepare=_lay_out_sample_shop)


def _lay_out_sample_shop(settings: Settings) -> None:
    if not settings.embedded or settings.local_root is None:
        raise BadInput("The demo runs on a Valkey of its own.", "Unset ONEFOLD_REDIS_URL.")
    shop = settings.local_root / "sample_shop"
    if not shop.exists():
        from onefold.sample_shop import write_sample_shop

        with tempfile.TemporaryDirectory(prefix=".", dir=settings.local_root) as unfinished:
            write_sample_shop(Path(unfinished, shop.name))
            Path(unfinished, shop.name).rename(shop)


def load_service(name: str) -> Service[Any]:
    module = importlib.import_module(f"onefold_{name.replace('-', '_')}.handlers")
    service: Service[Any] = module.service
    return service


@contextmanager
def embedded(settings: Settings) -> Iterator[Settings]:
    """The settings of a self-contained onefold, with its Valkey running."""
    if settings.kafka_servers:
        raise BadInput("Kafka is configured, but Redis is not.", "Set ONEFOLD_REDIS_URL.")
    folder = settings.data_dir.resolve()
    sources = settings.local_root or folder / "sources"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        sources.mkdir(exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot use the folder {error.filename}: {error.strerror}.") from None
    with embedded_valkey(folder / "valkey", lambda: os.kill(os.getpid(), signal.SIGTERM)) as url:
        yield settings.model_copy(
            update={
                "embedded": True,
                "data_dir": folder,
                "local_root": sources,
                "redis_url": SecretStr(url),
                "secret_key": settings.secret_key or _own_key(folder / "secret-key"),
                **EMBEDDED_DEFAULTS,
                **settings.model_dump(include=set(EMBEDDED_DEFAULTS), exclude_unset=True),
            }
        )


def _own_key(path: Path) -> SecretStr:
    path.touch(mode=0o600)
    if not path.read_text():
        path.write_text(secrets.token_urlsafe(32))
    return SecretStr(path.read_text())


async def _until_signal(live: Callable[[Stay], Coroutine[Any, Any, None]]) -> None:
    """Run `live`, which awaits its argument once it is up. Until then a signal cancels it."""
    loop = asyncio.get_running_loop()
    signalled, up = asyncio.Event(), asyncio.Event()

    async def stay() -> None:
        up.set()
        await signalled.wait()
        log.info("stopping")

    life = asyncio.create_task(live(stay))

    def stop() -> None:
        signalled.set()
        if not up.is_set():
            life.cancel()

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop)
    with suppress(asyncio.CancelledError):
        await life


async def _live(
    names: list[str],
    settings: Settings,
    web: socket.socket | None,
    stay: Stay,
) -> None:
    services = [load_service(name) for name in names if name != GATEWAY]
    client, probes = Client(settings), Probes(services)
    if web:
        from onefold_gateway.app import create_app

        gateway = create_app(client)  # refuses unsafe settings before anything is waited for
    async with AsyncExitStack() as stack:
        if settings.operations_port is not None:
            listener = listen(settings.host, settings.operations_port)
            await stack.enter_async_context(http_server(probes.app, listener))
        await stack.enter_async_context(client.connected())
        await stack.enter_async_context(running(services, client))
        if web:
            await stack.enter_async_context(http_server(gateway, web))
            _greet(settings, web)
        probes.client = client
        stack.callback(setattr, probes, "client", None)
        log.info("ready", services=names)
        # By default, full collections walk every large draft often enough to stall edits.
        gc.freeze()
        gc.set_threshold(10_000, 5, 20)
        await stay()


def _greet(settings: Settings, web: socket.socket) -> None:
    from onefold_gateway.access import sign_in_link

    if settings.embedded and not settings.oidc_issuer:
        host, port = web.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        print(
            f"onefold is running. Sign in at\n\n  {sign_in_link(settings, address)}\n", flush=True
        )
