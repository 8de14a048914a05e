"""The bus on Apache Kafka."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import chain
from typing import Any

from aiokafka import TopicPartition, errors
from aiokafka.admin import NewTopic
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from faststream import AckPolicy
from faststream.kafka import KafkaBroker

from onefold_common.errors import BadInput, Outage
from onefold_common.messaging.bus import BATCH_RECORDS, Delivery, Receiver, undecoded, unparsed
from onefold_common.messaging.catalog import TOPICS
from onefold_common.messaging.kafka_connections import retry_on_closed_sockets
from onefold_common.messaging.kafka_security import kafka_security
from onefold_common.messaging.wire import Packet
from onefold_common.settings import Settings

PUBLISH_SECONDS = 5
ADMIN_SECONDS = 60
STOP_SECONDS = 5


class KafkaBus:
    def __init__(self, settings: Settings) -> None:
        retry_on_closed_sockets()
        self._settings = settings
        self._prefix = settings.kafka_prefix
        self._reader = _broker(settings, consumer_only=True)
        self._writer = _broker(settings)
        self._connecting: asyncio.Task[Any] | None = None
        self._subscribers: dict[str, Any] = {}

    async def connect(self) -> None:
        async with _outage(ADMIN_SECONDS):
            await self._reader.start()
            await self._create_topics(await self._connected_writer())

    async def _connected_writer(self) -> KafkaBroker:
        """One attempt at a time, which outlives a caller who gives up: half-done, it would leak."""
        self._connecting = self._connecting or asyncio.create_task(self._writer.connect())
        writer = self._writer
        try:
            await asyncio.shield(self._connecting)
        except (errors.KafkaError, OSError):
            await self._replace(writer)
            raise
        return writer

    async def _replace(self, writer: KafkaBroker) -> None:
        if writer is self._writer:
            self._writer, self._connecting = _broker(self._settings), None
            await _stop(writer)

    async def _create_topics(self, writer: KafkaBroker) -> None:
        admin = writer.config.admin_client
        existing = set(await admin.list_topics())
        missing = [name for name in TOPICS if self._prefix + name not in existing]
        if not missing:
            return
        replicas = self._settings.kafka_replicas
        response = await admin.create_topics(
            [
                NewTopic(
                    self._prefix + name,
                    self._settings.kafka_partitions,
                    replicas,
                    topic_configs={
                        "retention.ms": str(int(TOPICS[name].total_seconds() * 1000)),
                        "min.insync.replicas": str(min(replicas, 2)),
                    },
                )
                for name in missing
            ]
        )
        for name, code, *_ in response.topic_errors:
            error = errors.for_code(code)
            if error.retriable:
                raise error
            if error not in (errors.NoError, errors.TopicAlreadyExistsError):
                raise BadInput(
                    f"Kafka refused to create the topic {name}: {error.message}.",
                    "Check ONEFOLD_KAFKA_REPLICAS and this user's rights, or create the topics.",
                )

    async def subscribe(self, group: str, topics: Sequence[str], receive: Receiver) -> None:
        # FastStream's batch subscriber sleeps after an empty poll, which delays the next message.
        # So it waits for one record, and the records already fetched are taken along.
        async def handle(first: Any) -> None:
            consumer, records = subscriber.consumer, [first]
            with suppress(errors.KafkaError):
                fetched = await consumer.getmany(max_records=BATCH_RECORDS)
                records += chain(*fetched.values())
            await receive([self._delivery(record) for record in records])
            with suppress(errors.KafkaError):  # after a rebalance: the new owner sees repeats
                await consumer.commit(
                    {TopicPartition(r.topic, r.partition): r.offset + 1 for r in records}
                )

        session_ms = int(self._settings.kafka_session_seconds * 1000)
        subscriber: Any = self._reader.subscriber(
            *(self._prefix + topic for topic in topics),
            group_id=self._prefix + group,
            ack_policy=AckPolicy.MANUAL,
            auto_offset_reset="earliest",
            # One replica then gets a customer's partition of every topic.
            partition_assignment_strategy=(RangePartitionAssignor,),
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=session_ms // 5,
            max_poll_interval_ms=int(self._settings.kafka_poll_interval_seconds * 1000),
        )
        subscriber(handle, parser=unparsed, decoder=undecoded)
        try:
            async with _outage(ADMIN_SECONDS):
                await subscriber.start()
        except Outage:
            await _stop(subscriber)
            raise
        self._subscribers[group] = subscriber

    async def publish(self, packets: Sequence[Packet]) -> None:
        async with _outage(PUBLISH_SECONDS):
            writer = await self._connected_writer()
            receipts = [
                await writer.publish(
                    packet.body,
                    self._prefix + packet.topic,
                    key=packet.key.encode(),
                    headers={"content-type": "application/cloudevents+json"},
                    no_confirm=True,
                )
                for packet in packets
            ]
            try:
                await asyncio.gather(*receipts)
            except errors.KafkaError:
                # Once a write is refused or lost, Kafka rejects this producer's later ones.
                await self._replace(writer)
                raise

    async def read_all(self, topic: str) -> list[Delivery]:
        deliveries: list[Delivery] = []
        builder = self._reader.config.broker_config.builder
        consumer = builder(self._prefix + topic, auto_offset_reset="earliest")
        async with _outage(ADMIN_SECONDS), consumer:
            for partition, end in (await consumer.end_offsets(list(consumer.assignment()))).items():
                while await consumer.position(partition) < end:
                    fetched = await consumer.getmany(partition, timeout_ms=1000)
                    deliveries += map(self._delivery, fetched.get(partition, ()))
        return deliveries

    async def backlog(self, group: str) -> int:
        consumer = self._subscribers[group].consumer
        if consumer is None or not (partitions := list(consumer.assignment())):
            return 0
        async with _outage(PUBLISH_SECONDS):
            ends = await consumer.end_offsets(partitions)
            return sum([max(0, end - await consumer.position(p)) for p, end in ends.items()])

    async def ready(self) -> bool:
        with suppress(Outage):
            async with _outage(PUBLISH_SECONDS):
                return await (await self._connected_writer()).ping(timeout=2)
        return False

    async def stop_receiving(self) -> None:
        await asyncio.gather(*map(_stop, self._subscribers.values()))

    async def close(self) -> None:
        await _stop(self._writer)

    def _delivery(self, record: Any) -> Delivery:
        position = f"{record.partition}:{record.offset}"
        return Delivery(record.topic.removeprefix(self._prefix), position, record.value or b"")


def _broker(settings: Settings, *, consumer_only: bool = False) -> KafkaBroker:
    return KafkaBroker(
        settings.kafka_servers.split(","),
        security=kafka_security(settings),
        client_id="onefold",
        consumer_only=consumer_only,
        enable_idempotence=True,  # which also waits for every in-sync replica
        allow_auto_create_topics=False,
        graceful_timeout=STOP_SECONDS - 2,
        apply_types=False,
        logger=logging.getLogger("onefold.faststream"),
    )


async def _stop(part: Any) -> None:
    """While the broker is away, aiokafka's `stop` can hang, or raise a stray cancellation."""
    await asyncio.wait([asyncio.create_task(part.stop())], timeout=STOP_SECONDS)


@asynccontextmanager
async def _outage(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (errors.KafkaError, OSError) as error:
        raise Outage(
            f"onefold cannot reach Kafka just now ({type(error).__name__}).", "Try again shortly."
        ) from None
