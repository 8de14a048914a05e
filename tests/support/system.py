"""Chosen services, running in the test's own event loop on a real Valkey."""

import asyncio
import inspect
from contextlib import AsyncExitStack

import pytest

from onefold_common.messaging import wire
from onefold_common.messaging.catalog import DEAD_LETTERS, TOPICS, catalog
from onefold_common.messaging.client import connect
from onefold_common.messaging.dead_letters import waiting_letters
from onefold_common.messaging.runtime import running
from onefold_common.messaging.valkey import embedded_valkey
from onefold_common.settings import Settings

PATIENCE_SECONDS = 90


async def eventually(probe, describe=lambda: "", seconds=PATIENCE_SECONDS):
    """The first true result of `probe`, which may be a coroutine function."""
    deadline = asyncio.get_running_loop().time() + seconds
    while True:
        result = probe()
        if result := (await result if inspect.isawaitable(result) else result):
            return result
        assert asyncio.get_running_loop().time() < deadline, f"Waited in vain. {describe()}"
        await asyncio.sleep(0.02)


class RunningSystem:
    def __init__(self, services, settings):
        self.services = services
        self.settings = settings
        self.seen = []  # every message on the bus, once each
        self._ids = set()
        self._task = None

    async def start(self):
        started, self._stopping = asyncio.Event(), asyncio.Event()
        self._task = asyncio.create_task(self._run(started))
        await eventually(lambda: started.is_set() or self._task.done())
        if self._task.done():
            await self.stop()

    async def stop(self):
        task, self._task = self._task, None
        if task:
            self._stopping.set()
            await task

    async def restart(self):
        await self.stop()
        await self.start()

    async def wait_for(self, kind, where=lambda message: True, **fields):
        """The first message of `kind` that has these field values."""

        def matches(message):
            return (
                isinstance(message, kind)
                and all(getattr(message, name) == value for name, value in fields.items())
                and where(message)
            )

        return await eventually(
            lambda: next(filter(matches, self.seen), None),
            lambda: f"No such {kind.__name__} among {[type(m).__name__ for m in self.seen]}",
        )

    async def view_when(self, kind, customer, condition):
        view = None

        async def holds():
            nonlocal view
            view = await self.client.view(kind, customer)
            return condition(view)

        await eventually(holds, lambda: f"The view is {view!r:.2000}")
        return view

    async def dead_letters(self):
        return await waiting_letters(self.client.bus, self.client.redis)

    async def _run(self, started):
        async with connect(self.settings) as self.client, running(self.services, self.client):
            self._catalog = catalog()
            topics = sorted(TOPICS.keys() - {DEAD_LETTERS})
            await self.client.bus.subscribe("observer", topics, self._observe)
            started.set()
            await self._stopping.wait()

    async def _observe(self, deliveries):
        for delivery in deliveries:
            try:
                envelope = wire.read_envelope(delivery.body)
                kind = self._catalog[delivery.topic, envelope.type]
                message = await wire.decode(kind, envelope, self.client.redis)
            except (wire.Undeliverable, KeyError):
                continue
            if (identity := (kind, message.customer, message.id)) not in self._ids:
                self._ids.add(identity)
                self.seen.append(message)


@pytest.fixture
def redis_url(tmp_path_factory):
    """An empty Valkey of the test's own."""
    with embedded_valkey(tmp_path_factory.mktemp("valkey")) as url:
        yield url


@pytest.fixture
async def system(redis_url, tmp_path):
    """`await system(service, ..., **settings)` starts those services."""
    async with AsyncExitStack() as stack:

        async def start(*services, **overrides):
            defaults = {
                "redis_url": redis_url,
                "embedded": True,
                "data_dir": tmp_path / "data",
                "local_root": tmp_path,
                "secret_key": "a key for tests, of no less than 32 characters",
                "drain_seconds": 0,
            }
            started = RunningSystem(services, Settings(**defaults | overrides))
            stack.push_async_callback(started.stop)
            await started.start()
            return started

        yield start
