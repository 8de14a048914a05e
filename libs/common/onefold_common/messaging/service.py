"""How a service declares its state, handlers and jobs."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from redis import Redis

from onefold_common.contracts.envelope import Message, ServiceName
from onefold_common.contracts.views import View
from onefold_common.errors import Cancelled, OnefoldError
from onefold_common.messaging.effects import Job, Outcome, StateT
from onefold_common.settings import Settings

JobT = TypeVar("JobT", bound=Job)
HandlerT = TypeVar("HandlerT", bound=Callable[..., Outcome[Any]])


@dataclass
class JobContext:
    """A running job's link to the service around it."""

    settings: Settings
    redis: Redis
    deliver: Callable[[Message], None]
    attempt: int = 1
    _cancelled: threading.Event = field(default_factory=threading.Event)
    _on_cancel: list[Callable[[], object]] = field(default_factory=list)

    def send(self, message: Message) -> None:
        """Publish now, ahead of the job's result."""
        self.check()
        self.deliver(message)

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("The job was cancelled.")

    def on_cancel(self, interrupt: Callable[[], object]) -> None:
        """Have another thread call `interrupt` when the job is cancelled."""
        self._on_cancel.append(interrupt)
        self.check()

    def cancel(self) -> None:
        self._cancelled.set()
        for interrupt in self._on_cancel:
            interrupt()


Work = Callable[[JobT, JobContext], Iterable[Message]]


@dataclass(frozen=True)
class JobDefinition(Generic[JobT]):
    kind: type[JobT]
    work: Work[JobT]
    failed: Callable[[JobT, OnefoldError], Message]


class Service(Generic[StateT]):
    """Pure handlers over one state per customer, and the long jobs that they start."""

    def __init__(
        self,
        name: ServiceName,
        state: type[StateT],
        *,
        stored_format: int = 1,
        view: Callable[[StateT], View] | None = None,
    ) -> None:
        self.name = name
        self.state = state
        self.stored_format = stored_format
        self.view = view
        self.handlers: dict[type[Message], Callable[[StateT, Any], Outcome[StateT]]] = {}
        self.jobs: dict[str, JobDefinition[Any]] = {}

    def on(self, *kinds: type[Message]) -> Callable[[HandlerT], HandlerT]:
        """Register `handler(state, message) -> Outcome`."""

        def register(handler: HandlerT) -> HandlerT:
            for kind in kinds:
                if kind in self.handlers:
                    raise TypeError(f"{self.name} already handles {kind.__name__}")
                self.handlers[kind] = handler
            return handler

        return register

    def job(
        self, kind: type[JobT], *, failed: Callable[[JobT, OnefoldError], Message]
    ) -> Callable[[Work[JobT]], Work[JobT]]:
        """Register blocking work. It runs again after a crash, so it must bear repeating."""

        def register(work: Work[JobT]) -> Work[JobT]:
            self.jobs[kind.__name__] = JobDefinition(kind, work, failed)
            return work

        return register

    def topics(self) -> list[str]:
        return sorted({kind.topic() for kind in self.handlers})
