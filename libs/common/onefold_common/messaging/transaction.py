"""One atomic write to Redis: state, outgoing messages, jobs and timers together."""

from importlib.resources import files

from pydantic_core import to_json
from redis.asyncio import Redis
from redis.commands.core import AsyncScript

from onefold_common.contracts.envelope import Message
from onefold_common.messaging import keys, wire
from onefold_common.messaging.effects import Job, SetTimer

Word = str | bytes | int | float


def load_script(redis: Redis, name: str) -> AsyncScript:
    return redis.register_script(files("onefold_common.messaging").joinpath(name).read_text())


def lane_key(service: str, customer: str, lane: str) -> str:
    return keys.of_customer(service, "lane", customer, lane, "")


class Transaction:
    def __init__(self, service: str) -> None:
        self.service = service
        self.senders: set[str] = set()  # the customers whose outboxes it fills
        self.starts_jobs = False
        self._conditions: list[Word] = []
        self._writes: list[Word] = []

    def require(self, *words: Word) -> None:
        self._conditions += (len(words), *words)

    def require_field(self, key: str, field: Word, expected: Word) -> None:
        self.require("require_field", key, field, expected)

    def add(self, *words: Word) -> None:
        self._writes += (len(words), *words)

    def send(self, message: Message) -> bytes:
        """Put `message` in its customer's outbox, and return its body."""
        packet, document = wire.encode(message)
        if document:
            life = int(wire.DOCUMENT_LIFE.total_seconds())
            self.add("SET", document.key, document.content, "EX", life)
        self.send_packet(packet)
        return packet.body

    def send_packet(self, packet: wire.Packet) -> None:
        outbox = keys.of_customer(self.service, "outbox", packet.key)
        self.add("RPUSH", outbox, packet.topic.encode() + b" " + packet.body)
        self.add("SADD", keys.of_service(self.service, "senders"), packet.key)
        self.senders.add(packet.key)

    def start(self, job: Job) -> None:
        lane = lane_key(self.service, job.customer, job.lane)
        self.add("enqueue", lane, f"{type(job).__name__} {job.model_dump_json()}")
        self.starts_jobs = True

    def set_timer(self, customer: str, timer: SetTimer) -> None:
        name = to_json([customer, timer.name])
        note = f"{type(timer.note).__name__} {timer.note.model_dump_json()}"
        self.add("ZADD", keys.of_service(self.service, "timers"), timer.at.timestamp(), name)
        self.add("HSET", keys.of_service(self.service, "timer-notes"), name, note)

    def cancel_timer(self, customer: str, timer_name: str) -> None:
        name = to_json([customer, timer_name])
        self.add("ZREM", keys.of_service(self.service, "timers"), name)
        self.add("HDEL", keys.of_service(self.service, "timer-notes"), name)

    def arguments(self) -> list[Word]:
        return [keys.of_service(self.service, ""), *self._conditions, *self._writes]
