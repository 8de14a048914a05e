"""Timers kept in Redis. One that came due while the service was down fires once at its return."""

import asyncio
from functools import partial
from typing import Any

import structlog
from pydantic import ValidationError
from pydantic_core import from_json
from redis.asyncio import Redis

from onefold_common.contracts.envelope import new_id, now
from onefold_common.messaging import keys
from onefold_common.messaging.outbox import Outbox
from onefold_common.messaging.service import Service
from onefold_common.messaging.transaction import Transaction
from onefold_common.messaging.waiting import wait_out

TICK_SECONDS = 1.0

log = structlog.get_logger()


async def run_timers(service: Service[Any], redis: Redis, outbox: Outbox) -> None:
    while True:
        await wait_out(partial(_fire_due, service, redis, outbox))
        await asyncio.sleep(TICK_SECONDS)


async def _fire_due(service: Service[Any], redis: Redis, outbox: Outbox) -> None:
    timers = keys.of_service(service.name, "timers")
    notes = keys.of_service(service.name, "timer-notes")
    due: Any = await redis.zrangebyscore(timers, "-inf", now().timestamp())
    for timer in due:
        stored: Any = await redis.hget(notes, timer)
        score: Any = await redis.zscore(timers, timer)
        if stored is None or score is None or score > now().timestamp():
            continue  # fired or set anew by another replica meanwhile
        name, _, content = stored.partition(b" ")
        kinds = {kind.__name__: kind for kind in service.handlers}
        try:
            note = kinds[name.decode()].model_validate_json(content)
        except (KeyError, ValidationError):
            log.warning("timer left for a newer replica", service=service.name, type=name.decode())
            continue
        transaction = Transaction(service.name)
        transaction.require_field(notes, timer, stored)
        transaction.cancel_timer(*from_json(timer))
        transaction.send(note.but(time=now(), correlation_id=new_id()))
        await outbox.commit(transaction)
