"""Runs services: their subscriptions, outboxes, timers and workers, and an orderly stop."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from onefold_common import metrics
from onefold_common.messaging import keys
from onefold_common.messaging.client import Client
from onefold_common.messaging.dispatcher import Dispatcher
from onefold_common.messaging.outbox import Outbox
from onefold_common.messaging.service import Service
from onefold_common.messaging.timers import run_timers
from onefold_common.messaging.waiting import OUTAGES, cancel_all, wait_out
from onefold_common.messaging.worker import Worker

LAST_FLUSH_SECONDS = 3


def group_of(service: Service[Any]) -> str:
    return f"onefold.{service.name}"


@asynccontextmanager
async def running(services: Sequence[Service[Any]], client: Client) -> AsyncIterator[None]:
    """A loop that fails ends the whole, so that a supervisor restarts it."""
    outboxes, workers, claiming, relaying = [], [], [], []
    async with asyncio.TaskGroup() as tasks:
        try:
            for service in services:
                outbox = Outbox(service.name, client.redis, client.bus)
                outboxes.append(outbox)
                relaying += [tasks.create_task(outbox.relay()), tasks.create_task(outbox.sweep())]
                claiming.append(tasks.create_task(run_timers(service, client.redis, outbox)))
                if service.jobs:
                    worker = Worker(
                        service, client.settings, client.redis, client.blocking_redis, outbox
                    )
                    workers.append(worker)
                    claiming.append(tasks.create_task(worker.run()))
                receive = Dispatcher(service, client.redis, outbox).receive
                await wait_out(
                    partial(client.bus.subscribe, group_of(service), service.topics(), receive)
                )
            failure = None
            try:
                yield
            except Exception as error:  # kept out of the task group, which would wrap it
                failure = error
        finally:
            await cancel_all(claiming)
            await asyncio.gather(client.bus.stop_receiving(), *(w.drain() for w in workers))
            await cancel_all(relaying)
    with suppress(TimeoutError, *OUTAGES):  # what is left stays in Redis for the next start
        async with asyncio.timeout(LAST_FLUSH_SECONDS):
            await asyncio.gather(*(outbox.flush() for outbox in outboxes))
    if failure:
        raise failure


async def measure_backlogs(services: Sequence[Service[Any]], client: Client) -> None:
    with suppress(*OUTAGES):
        for service in services:
            lanes = await client.redis.zcard(keys.of_service(service.name, "due"))
            metrics.JOB_BACKLOG.labels(service.name).set(lanes)
            unread = await client.bus.backlog(group_of(service))
            metrics.MESSAGE_BACKLOG.labels(service.name).set(unread)
