"""Connections to Redis, and waiting for whatever is away."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import redis
import redis.asyncio
import structlog

from onefold_common.errors import BadInput, Outage
from onefold_common.logging import describe
from onefold_common.messaging import keys
from onefold_common.settings import Settings

T = TypeVar("T")

LAYOUT_FORMAT = 1  # of the outbox, job and timer keys
OUTAGES = (Outage, redis.RedisError)
MAX_CONNECTIONS = 1000  # each command that awaits its answer holds one
LONGEST_PAUSE_SECONDS = 2.0

log = structlog.get_logger()


def connection_options(settings: Settings) -> dict[str, Any]:
    if settings.redis_url is None:
        raise BadInput("No Redis is configured.", "Set ONEFOLD_REDIS_URL.")
    password = settings.redis_password
    return {
        "url": settings.redis_url.get_secret_value(),
        "password": password.get_secret_value() if password else None,
        "socket_timeout": 20,
        "socket_connect_timeout": 5,
        "max_connections": MAX_CONNECTIONS,
        "protocol": 2,
    }


def async_redis(settings: Settings) -> redis.asyncio.Redis:
    return redis.asyncio.Redis.from_url(**connection_options(settings))


def blocking_redis(settings: Settings) -> redis.Redis:
    return redis.Redis.from_url(**connection_options(settings))


async def wait_out(attempt: Callable[[], Awaitable[T]]) -> T:
    """Repeat `attempt` until no outage interrupts it."""
    pause = 0.05
    while True:
        try:
            return await attempt()
        except OUTAGES as error:
            log.warning("waiting out an outage", error=describe(error))
        await asyncio.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


async def check_layout(client: redis.asyncio.Redis) -> None:
    stored = await client.set(keys.FORMAT, LAYOUT_FORMAT, nx=True, get=True)
    check_format("The state in Redis", int(stored or LAYOUT_FORMAT), LAYOUT_FORMAT)


def check_format(what: str, stored: int, known: int) -> None:
    if stored > known:
        raise NewerFormat(
            f"{what} has format {stored}, and this onefold reads up to {known}.", "Upgrade onefold."
        )


class NewerFormat(BadInput):
    """A later onefold wrote this."""
