"""Waiting: for an outage to pass, for an event, for tasks to end."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import TypeVar

import redis
import structlog

from onefold_common.errors import Outage
from onefold_common.logging import describe

T = TypeVar("T")

OUTAGES = (Outage, redis.RedisError)
LONGEST_PAUSE_SECONDS = 2.0

log = structlog.get_logger()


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


async def wait_for(event: asyncio.Event, seconds: float) -> bool:
    """Whether `event` was set in time."""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()


async def cancel_all(tasks: Iterable[asyncio.Task[None]]) -> None:
    """Cancel until they end: on Python 3.11, redis-py can swallow a cancellation."""
    pending = set(tasks)
    while pending:
        for task in pending:
            task.cancel()
        _, pending = await asyncio.wait(pending, timeout=0.1)
