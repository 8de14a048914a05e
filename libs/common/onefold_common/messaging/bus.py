"""What onefold asks of a message broker."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from faststream import StreamMessage

from onefold_common.messaging.wire import Packet
from onefold_common.settings import Settings

BATCH_RECORDS = 200


@dataclass(frozen=True)
class Delivery:
    topic: str
    position: str  # partition and offset, or stream entry id
    body: bytes


Receiver = Callable[[Sequence[Delivery]], Awaitable[None]]


class Bus(Protocol):
    """At least once, in order per topic and key. Raises `Outage` while the broker is away."""

    async def connect(self) -> None:
        """Connect, and create the topics that are missing."""

    async def subscribe(self, group: str, topics: Sequence[str], receive: Receiver) -> None:
        """Deliver from the oldest message on. A batch is acknowledged when `receive` returns."""

    async def publish(self, packets: Sequence[Packet]) -> None: ...

    async def read_all(self, topic: str) -> list[Delivery]: ...

    async def backlog(self, group: str) -> int: ...

    async def ready(self) -> bool: ...

    async def stop_receiving(self) -> None: ...

    async def close(self) -> None: ...


async def unparsed(raw: Any) -> StreamMessage[Any]:
    """In place of FastStream's parser, which would fail a whole batch for one bad header."""
    return StreamMessage(raw, b"")


async def undecoded(message: StreamMessage[Any]) -> Any:
    return message.raw_message


def make_bus(settings: Settings) -> Bus:
    if settings.kafka_servers:
        from onefold_common.messaging.kafka_bus import KafkaBus

        return KafkaBus(settings)
    from onefold_common.messaging.stream_bus import StreamBus

    return StreamBus(settings)
