"""Messages as CloudEvents JSON. A large body goes by reference to an immutable copy in Redis."""

import hashlib
import zlib
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, TypeVar

from pydantic import AwareDatetime, Field, ValidationError
from pydantic_core import from_json, to_json
from redis.asyncio import Redis

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import MAX_NAME_LENGTH, Message, now
from onefold_common.errors import BadInput
from onefold_common.messaging import keys
from onefold_common.messaging.catalog import RETENTION

MessageT = TypeVar("MessageT", bound=Message)

INLINE_BYTES = 64 * 1024  # onefold sends more than this by reference
MAX_MESSAGE_BYTES = 512 * 1024  # and reads no more than this from other producers
DOCUMENT_LIFE = RETENTION + timedelta(days=1)
REFERENCE_PREFIX = "urn:onefold:document:"
ENVELOPE_FIELDS = set(Message.model_fields)

DeadLetterReason = Literal["malformed", "oversized", "unknown", "failed"]


class Undeliverable(BadInput):
    def __init__(self, reason: DeadLetterReason, cause: str) -> None:
        super().__init__(cause)
        self.reason = reason


class CloudEvent(Contract):
    """The envelope on the wire: CloudEvents 1.0, in structured JSON mode."""

    specversion: Literal["1.0"]
    id: str = Field(min_length=1, max_length=MAX_NAME_LENGTH)
    source: str
    type: str = Field(max_length=MAX_NAME_LENGTH)
    time: AwareDatetime = Field(default_factory=now)
    customer: str = Field(min_length=1, max_length=MAX_NAME_LENGTH)
    datasource: str = ""
    correlationid: str = ""
    data: dict[str, Any] = Field(default_factory=dict)
    dataref: str | None = Field(None, pattern=f"^{REFERENCE_PREFIX}[0-9a-f]{{64}}$")


@dataclass(frozen=True)
class Packet:
    """What the bus carries."""

    topic: str
    key: str
    body: bytes


@dataclass(frozen=True)
class Document:
    key: str
    content: bytes


def encode(message: Message) -> tuple[Packet, Document | None]:
    """The packet to publish, and the document that must be saved first, if there is one."""
    head: dict[str, object] = {
        "specversion": "1.0",
        "id": message.id,
        "source": "/onefold",
        "type": type(message).__name__,
        "time": message.time,
        "customer": message.customer,
        "datasource": message.datasource,
        "correlationid": message.correlation_id or message.id,
        "datacontenttype": "application/json",
    }
    data = message.model_dump_json(exclude=ENVELOPE_FIELDS).encode()
    if len(data) <= INLINE_BYTES:
        body = b'%s,"data":%s}' % (to_json(head)[:-1], data)
        return Packet(message.topic(), message.customer, body), None
    digest = hashlib.sha256(data).hexdigest()
    body = to_json({**head, "dataref": REFERENCE_PREFIX + digest})
    document = Document(keys.document(message.customer, digest), zlib.compress(data, 1))
    return Packet(message.topic(), message.customer, body), document


def read_envelope(body: bytes) -> CloudEvent:
    if len(body) > MAX_MESSAGE_BYTES:
        raise Undeliverable(
            "oversized", f"It has {len(body):,} bytes, and the limit is {MAX_MESSAGE_BYTES:,}."
        )
    try:
        return CloudEvent.model_validate_json(body)
    except ValidationError as error:
        raise _malformed(error) from None


async def decode(kind: type[MessageT], envelope: CloudEvent, redis: Redis) -> MessageT:
    data = envelope.data
    if key := document_key(envelope):
        content = await redis.get(key)
        if not isinstance(content, bytes):
            raise Undeliverable("malformed", "The document that it refers to does not exist.")
        data = from_json(zlib.decompress(content))
    head = envelope.model_dump(include=ENVELOPE_FIELDS)
    try:
        return kind.model_validate({**data, **head, "correlation_id": envelope.correlationid})
    except ValidationError as error:
        raise _malformed(error) from None


def document_key(envelope: CloudEvent) -> str | None:
    if envelope.dataref is None:
        return None
    return keys.document(envelope.customer, envelope.dataref.removeprefix(REFERENCE_PREFIX))


def _malformed(error: ValidationError) -> Undeliverable:
    # Only the outermost field is named: a deeper location can be a key that the sender chose.
    faults = {f"{(fault['loc'] or ('body',))[0]} ({fault['type']})" for fault in error.errors()}
    return Undeliverable("malformed", f"It is not valid: {', '.join(sorted(faults)[:5])}.")
