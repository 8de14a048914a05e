"""Connections to Redis."""

from typing import Any

import redis
import redis.asyncio
import structlog

from onefold_common.errors import BadInput
from onefold_common.messaging import keys
from onefold_common.settings import Settings

LAYOUT_FORMAT = 1  # of the outbox, job and timer keys
MAX_CONNECTIONS = 1000  # each command that awaits its answer holds one


def connection_options(settings: Settings) -> dict[str, Any]:
    if settings.redis_url is None:
        raise BadInput("No Redis is configured.", "Set ONEFOLD_REDIS_URL.")
    url = settings.redis_url.get_secret_value()
    try:
        redis.ConnectionPool.from_url(url)
    except ValueError:
        raise BadInput(
            "ONEFOLD_REDIS_URL is not valid.", "Write it as redis://:PASSWORD@HOST:PORT."
        ) from None
    return {
        "url": url,
        "socket_timeout": 20,
        "socket_connect_timeout": 5,
        "max_connections": MAX_CONNECTIONS,
        "protocol": 2,
    }


def async_redis(settings: Settings) -> redis.asyncio.Redis:
    return redis.asyncio.Redis.from_url(**connection_options(settings))


def blocking_redis(settings: Settings) -> redis.Redis:
    return redis.Redis.from_url(**connection_options(settings))


async def check_layout(client: redis.asyncio.Redis) -> None:
    try:
        stored = await client.set(keys.FORMAT, LAYOUT_FORMAT, nx=True, get=True)
    except redis.AuthenticationError:
        raise BadInput("Redis refused the password.", "Check ONEFOLD_REDIS_URL.") from None
    check_format("The state in Redis", int(stored or LAYOUT_FORMAT), LAYOUT_FORMAT)


async def check_durability(client: redis.asyncio.Redis) -> None:
    server = await client.info()
    if server.get("maxmemory") and server.get("maxmemory_policy") != "noeviction":
        raise BadInput(
            "Redis may evict keys, which would lose work.",
            "Set its maxmemory-policy to noeviction.",
        )
    if not server.get("aof_enabled"):
        structlog.get_logger().warning("Redis keeps no append-only file: a restart loses state")


def check_format(what: str, stored: int, known: int) -> None:
    if stored > known:
        raise NewerFormat(
            f"{what} has format {stored}, and this onefold reads up to {known}.", "Upgrade onefold."
        )


class NewerFormat(BadInput):
    """A later onefold wrote this."""
