"""What every message has in common, and the two answers to a command."""

from datetime import UTC, datetime
from typing import ClassVar, Literal, Self
from uuid import uuid4

from pydantic import Field

from onefold_common.contracts.base import Contract

ServiceName = Literal[
    "analyzer", "wizard-state", "schema-registry", "identity-resolution", "export-gate"
]
AccessRole = Literal["viewer", "editor", "staff"]
RefusalCode = Literal["invalid", "forbidden", "not_found", "conflict", "failed"]

NAME_PATTERN = r"^[^\x00-\x1f\x7f]*$"
MAX_NAME_LENGTH = 200


def new_id() -> str:
    return uuid4().hex


def now() -> datetime:
    return datetime.now(UTC)


class Message(Contract):
    """Its class name is its type on the wire.

    A message that a handler or a job sends inherits `customer`, `datasource` and
    `correlation_id` from its cause, unless it sets them.
    """

    owner: ClassVar[ServiceName]  # who receives a command, or publishes an event
    channel: ClassVar[str]

    id: str = Field(default_factory=new_id, min_length=1, max_length=MAX_NAME_LENGTH)
    customer: str = Field("", max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN)
    datasource: str = Field("", max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN)
    correlation_id: str = Field("", max_length=MAX_NAME_LENGTH, pattern=NAME_PATTERN)
    time: datetime = Field(default_factory=now)

    @classmethod
    def topic(cls) -> str:
        return f"onefold.{cls.owner}.{cls.channel}"

    def caused_by(self, cause: "Message") -> Self:
        return self.model_copy(
            update={
                "customer": self.customer or cause.customer,
                "datasource": self.datasource or cause.datasource,
                "correlation_id": self.correlation_id or cause.correlation_id or cause.id,
            }
        )


class Event(Message):
    """Something that happened. Anyone may subscribe."""

    channel = "events"


class Note(Message):
    """A service's message to itself: a timer going off, or a job reporting back."""

    channel = "notes"


class Command(Message):
    """A request that its owner answers. Sent twice with one id, it takes effect once."""

    channel = "commands"
    senders: ClassVar[tuple[AccessRole, ...]] = ("editor", "staff")  # the roles that may send it

    actor: str = Field(max_length=320)
    role: AccessRole


class Answer(Message):
    command_id: str

    @classmethod
    def topic(cls) -> str:
        return "onefold.answers"


class CommandAccepted(Answer):
    """The command took effect, and the owner's view shows it."""


class CommandRefused(Answer):
    """The command changed nothing."""

    code: RefusalCode
    reason: str
    remedy: str = ""
