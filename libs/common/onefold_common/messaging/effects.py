"""What a handler may ask for. All of it is saved with the new state, or none of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Generic, TypeVar

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import Message, Note, RefusalCode
from onefold_common.errors import BadInput

StateT = TypeVar("StateT", bound=Contract)


class Job(Message):
    """Long work, kept in Redis until it is done. It never takes the bus.

    A customer's jobs in one lane run one at a time, in order.
    """

    lane: ClassVar[str] = "main"


@dataclass(frozen=True)
class CancelJobs:
    """Drop the customer's waiting jobs and stop the running ones: in one lane, or in all."""

    lane: str | None = None


@dataclass(frozen=True)
class SetTimer:
    """Deliver `note` once, at `at` or as soon after as the service runs. Replaces its namesake."""

    name: str
    at: datetime
    note: Note


@dataclass(frozen=True)
class CancelTimer:
    name: str


Effect = Message | CancelJobs | SetTimer | CancelTimer


class Outcome(Generic[StateT]):
    """The customer's new state, and what follows from it."""

    def __init__(self, state: StateT, *effects: Effect) -> None:
        self.state = state
        self.effects = effects


class Refused(BadInput):
    """Raised by a handler to answer a command with `CommandRefused`."""

    def __init__(self, code: RefusalCode, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.code = code
