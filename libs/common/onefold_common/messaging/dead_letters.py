"""Messages that could not be handled, kept with their origin until an operator replays them."""

import hashlib
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import ConfigDict, ValidationError
from redis.asyncio import Redis

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import now
from onefold_common.errors import BadInput
from onefold_common.messaging import keys, wire
from onefold_common.messaging.bus import Bus, Delivery
from onefold_common.messaging.catalog import DEAD_LETTERS


class DeadLetter(Contract):
    """A message that a service set aside."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    id: str
    time: datetime
    service: str
    topic: str
    position: str
    customer: str
    type: str
    reason: wire.DeadLetterReason
    detail: str
    body: bytes | None  # an oversized message is left where it is

    def packet(self) -> wire.Packet:
        return wire.Packet(DEAD_LETTERS, self.customer, self.model_dump_json().encode())


def dead_letter(
    service: str, delivery: Delivery, envelope: wire.CloudEvent | None, why: wire.Undeliverable
) -> DeadLetter:
    origin = f"{service} {delivery.topic} {delivery.position}"
    return DeadLetter(
        id=hashlib.sha256(origin.encode()).hexdigest()[:16],
        time=now(),
        service=service,
        topic=delivery.topic,
        position=delivery.position,
        customer=envelope.customer if envelope else "",
        type=envelope.type if envelope else "",
        reason=why.reason,
        detail=why.cause,
        body=None if why.reason == "oversized" else delivery.body,
    )


async def waiting_letters(bus: Bus, redis: Redis) -> list[DeadLetter]:
    """Those not yet replayed, oldest first."""
    replayed: Any = await redis.smembers(keys.REPLAYED)
    letters = {}
    for delivery in await bus.read_all(DEAD_LETTERS):
        with suppress(ValidationError):  # not written by onefold
            letter = DeadLetter.model_validate_json(delivery.body)
            letters[letter.id] = letter
    waiting = (letter for letter in letters.values() if letter.id.encode() not in replayed)
    return sorted(waiting, key=lambda letter: letter.time)


async def replay(bus: Bus, redis: Redis, letter: DeadLetter) -> None:
    """Publish it on its topic again. Services that handled it the first time pass over it."""
    if letter.body is None:
        raise BadInput(f"{letter.id} was too large to keep.", "Its sender must send a smaller one.")
    await bus.publish([wire.Packet(letter.topic, letter.customer, letter.body)])
    await redis.sadd(keys.REPLAYED, letter.id)
