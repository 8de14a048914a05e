"""The way in from outside the services: send a command, await its answer, read a view."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, Self, TypeVar

import structlog
from redis import RedisError

from onefold_common.contracts.envelope import Command, CommandAccepted, CommandRefused, Message
from onefold_common.contracts.views import View
from onefold_common.errors import Outage
from onefold_common.messaging import keys, wire
from onefold_common.messaging.bus import make_bus
from onefold_common.messaging.parts import PartStore
from onefold_common.messaging.redis_clients import (
    async_redis,
    blocking_redis,
    check_durability,
    check_layout,
)
from onefold_common.messaging.waiting import wait_out
from onefold_common.settings import Settings

ViewT = TypeVar("ViewT", bound=View)

ANSWER_WAIT_SECONDS = 5.0

log = structlog.get_logger()


class Client:
    """A process's connections to Redis and the bus."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.redis = async_redis(settings)
        self.blocking_redis = blocking_redis(settings)
        self.bus = make_bus(settings)
        self._views: dict[type[View], PartStore[Any]] = {}

    async def publish(self, message: Message) -> None:
        packet, document = wire.encode(message)
        async with _redis_outage():
            if document:
                await self.redis.set(document.key, document.content, ex=wire.DOCUMENT_LIFE)
            await self.bus.publish([packet])

    async def ask(
        self, command: Command, wait: float = ANSWER_WAIT_SECONDS
    ) -> CommandAccepted | CommandRefused | None:
        """The owner's answer, or None if the command is still queued after `wait` seconds."""
        await self.publish(command)
        trace = command.correlation_id or command.id
        log.info("command", type=type(command).__name__, correlation_id=trace)
        async with _redis_outage():
            popped: Any = await self.redis.blpop([keys.answer(command.customer, command.id)], wait)
            if popped is None:
                return None
            envelope = wire.read_envelope(popped[1])
            if envelope.type == CommandAccepted.__name__:
                return await wire.decode(CommandAccepted, envelope, self.redis)
            return await wire.decode(CommandRefused, envelope, self.redis)

    async def view(self, kind: type[ViewT], customer: str) -> ViewT:
        if kind not in self._views:
            self._views[kind] = PartStore(self.redis, kind.owner, "view", kind, kind.stored_format)
        store: PartStore[ViewT] = self._views[kind]
        async with _redis_outage():
            return (await store.load(customer)).value

    async def ready(self) -> bool:
        try:
            return bool(await self.redis.ping()) and await self.bus.ready()
        except RedisError:
            return False

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Self]:
        """Waits for Redis and the bus if they are not up yet."""
        try:
            await wait_out(lambda: check_layout(self.redis))
            await wait_out(lambda: check_durability(self.redis))
            await wait_out(self.bus.connect)
            yield self
        finally:
            await self.bus.close()
            await self.redis.aclose()
            self.blocking_redis.close()


def connect(settings: Settings) -> AbstractAsyncContextManager[Client]:
    return Client(settings).connected()


@asynccontextmanager
async def _redis_outage() -> AsyncIterator[None]:
    try:
        yield
    except RedisError:
        raise Outage("onefold cannot reach its store just now.", "Try again shortly.") from None
