"""Commits a service's transactions, and carries the messages in them to the bus."""

import asyncio
from typing import Any

from redis.asyncio import Redis

from onefold_common import metrics
from onefold_common.messaging import keys
from onefold_common.messaging.bus import Bus
from onefold_common.messaging.transaction import Transaction, load_script
from onefold_common.messaging.waiting import wait_out
from onefold_common.messaging.wire import Packet

SWEEP_SECONDS = 3.0
BATCH = 200  # messages per customer and round


class Outbox:
    """Every publisher starts at the head of a customer's list, so repeats cannot reorder it."""

    def __init__(self, service: str, redis: Redis, bus: Bus) -> None:
        self.jobs_started = asyncio.Event()
        self._service = service
        self._redis = redis
        self._bus = bus
        self._apply = load_script(redis, "transaction.lua")
        self._senders_key = keys.of_service(service, "senders")
        self._waiting: set[str] = set()
        self._filled = asyncio.Event()

    async def commit(self, transaction: Transaction) -> bool:
        """False if a condition failed, and nothing was written."""
        if not await self._apply(args=transaction.arguments()):
            return False
        self._announce(transaction.senders)
        if transaction.starts_jobs:
            self.jobs_started.set()
        return True

    async def relay(self) -> None:
        while True:
            await self._filled.wait()
            self._filled.clear()
            await wait_out(self.flush)

    async def sweep(self) -> None:
        """Pick up what a replica that died had saved but not published."""
        while True:
            senders: Any = await wait_out(lambda: self._redis.smembers(self._senders_key))
            metrics.OUTBOX_BACKLOG.labels(self._service).set(len(senders))
            self._announce({customer.decode() for customer in senders})
            await asyncio.sleep(SWEEP_SECONDS)

    async def flush(self) -> None:
        customers, self._waiting = list(self._waiting), set()
        try:
            await self._publish(customers)
        except BaseException:
            self._waiting.update(customers)
            raise

    def _announce(self, customers: set[str]) -> None:
        if customers:
            self._waiting |= customers
            self._filled.set()

    async def _publish(self, customers: list[str]) -> None:
        outboxes = [keys.of_customer(self._service, "outbox", customer) for customer in customers]
        reads = self._redis.pipeline(transaction=False)
        for outbox in outboxes:
            reads.lrange(outbox, 0, BATCH - 1)
        packets = []
        published = Transaction(self._service)
        for customer, outbox, entries in zip(
            customers, outboxes, await reads.execute(), strict=True
        ):
            for entry in entries:
                topic, _, body = entry.partition(b" ")
                packets.append(Packet(topic.decode(), customer, body))
                published.add("LREM", outbox, 1, entry)
            published.add("unlist_if_empty", outbox, self._senders_key, customer)
            if len(entries) == BATCH:
                self._announce({customer})
        await self._bus.publish(packets)
        await self.commit(published)
