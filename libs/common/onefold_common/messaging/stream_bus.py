"""The bus on Redis streams, for one process per service."""

import logging
from collections.abc import Sequence
from typing import Any

from faststream import AckPolicy
from faststream.redis import BinaryMessageFormatV1, RedisBroker, StreamSub
from redis import ResponseError

from onefold_common.contracts.envelope import now
from onefold_common.messaging.bus import BATCH_RECORDS, Delivery, Receiver, undecoded, unparsed
from onefold_common.messaging.catalog import TOPICS
from onefold_common.messaging.redis_clients import async_redis, connection_options
from onefold_common.messaging.waiting import wait_out
from onefold_common.messaging.wire import Packet
from onefold_common.settings import Settings

BLOCK_MILLISECONDS = 10_000
BODY_FIELD = b"__data__"  # where FastStream puts a stream entry's body


class StreamBus:
    def __init__(self, settings: Settings) -> None:
        self._broker = RedisBroker(
            **connection_options(settings),
            logger=logging.getLogger("onefold.faststream"),
            graceful_timeout=5,
            apply_types=False,
        )
        self._redis = async_redis(settings)
        self._topics: dict[str, Sequence[str]] = {}

    async def connect(self) -> None:
        await self._broker.start()

    async def subscribe(self, group: str, topics: Sequence[str], receive: Receiver) -> None:
        self._topics[group] = topics
        for topic in topics:
            await self._rewind(group, topic)
            await self._read(group, topic, receive)

    async def _rewind(self, group: str, topic: str) -> None:
        """Make the group start at the oldest entry that it has not acknowledged."""
        try:
            await self._redis.xgroup_create(topic, group, id="0", mkstream=True)
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise
        pending: Any = await self._redis.xpending(topic, group)
        if pending["pending"]:
            before: Any = await self._redis.xrevrange(topic, b"(" + pending["min"], count=1)
            await self._redis.xgroup_setid(topic, group, before[0][0] if before else "0")

    async def _read(self, group: str, topic: str, receive: Receiver) -> None:
        async def handle(raw: Any) -> None:
            entries = zip(raw["message_ids"], raw["data"], strict=True)
            await receive([_delivery(topic, *entry) for entry in entries])
            await wait_out(lambda: self._redis.xack(topic, group, *raw["message_ids"]))

        stream = StreamSub(
            topic,
            group=group,
            consumer=group,
            batch=True,
            max_records=BATCH_RECORDS,
            polling_interval=BLOCK_MILLISECONDS,
        )
        subscriber = self._broker.subscriber(stream=stream, ack_policy=AckPolicy.MANUAL)
        subscriber(handle, parser=unparsed, decoder=undecoded)
        await subscriber.start()

    async def publish(self, packets: Sequence[Packet]) -> None:
        pipeline = self._redis.pipeline(transaction=False)
        for packet in packets:
            await self._broker.publish(packet.body, stream=packet.topic, pipeline=pipeline)
        for topic in {packet.topic for packet in packets}:
            oldest = int((now() - TOPICS[topic]).timestamp() * 1000)
            pipeline.xtrim(topic, minid=oldest)
        await pipeline.execute()

    async def read_all(self, topic: str) -> list[Delivery]:
        entries: Any = await self._redis.xrange(topic)
        return [_delivery(topic, *entry) for entry in entries]

    async def backlog(self, group: str) -> int:
        groups: list[Any] = []
        for topic in self._topics[group]:
            groups += await self._redis.xinfo_groups(topic)
        return sum((g["lag"] or 0) + g["pending"] for g in groups if g["name"] == group.encode())

    async def ready(self) -> bool:
        return all(subscriber.running for subscriber in self._broker.subscribers)

    async def stop_receiving(self) -> None:
        for subscriber in self._broker.subscribers:
            await subscriber.stop()

    async def close(self) -> None:
        await self._broker.stop()
        await self._redis.aclose()


def _delivery(topic: str, position: bytes, fields: dict[bytes, bytes]) -> Delivery:
    body, _headers = BinaryMessageFormatV1.parse(fields.get(BODY_FIELD, b""))
    return Delivery(topic, position.decode(), body)
