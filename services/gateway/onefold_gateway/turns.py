"""Threads for calls that block, shared fairly between customers. Counted in each replica."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar
from weakref import WeakValueDictionary

import anyio

from onefold_gateway.problems import HttpProblem

T = TypeVar("T")

WAREHOUSE_CALLS_AT_ONCE = 4  # per customer
WAREHOUSE_CALLS_WAITING = 50
WAREHOUSE_THREADS = 200


@dataclass
class _Queue:
    turn: asyncio.Semaphore = field(
        default_factory=lambda: asyncio.Semaphore(WAREHOUSE_CALLS_AT_ONCE)
    )
    length: int = 0


class Turns:
    """Keeps one customer's slow warehouse from taking every thread."""

    def __init__(self) -> None:
        self._queues: WeakValueDictionary[str, _Queue] = WeakValueDictionary()
        self._threads = anyio.CapacityLimiter(WAREHOUSE_THREADS)

    async def run(self, customer: str, work: Callable[[], T]) -> T:
        queue = self._queues.setdefault(customer, _Queue())
        if queue.length >= WAREHOUSE_CALLS_AT_ONCE + WAREHOUSE_CALLS_WAITING:
            cause = "Too many of your requests are waiting for the warehouse."
            raise HttpProblem("too_many", cause, "Wait a moment and try again.")
        queue.length += 1
        try:
            async with queue.turn:
                return await anyio.to_thread.run_sync(work, limiter=self._threads)
        finally:
            queue.length -= 1
