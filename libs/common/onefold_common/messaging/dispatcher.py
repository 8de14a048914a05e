"""Takes a service's messages from the bus to its handlers, each exactly once."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, Generic
from weakref import WeakValueDictionary

import structlog
from redis.asyncio import Redis

from onefold_common import metrics
from onefold_common.contracts.envelope import (
    Answer,
    Command,
    CommandAccepted,
    CommandRefused,
    Event,
    Message,
)
from onefold_common.errors import BadInput
from onefold_common.logging import describe
from onefold_common.messaging import answers, keys, wire
from onefold_common.messaging.bus import Delivery
from onefold_common.messaging.catalog import DEAD_LETTER_RETENTION, catalog
from onefold_common.messaging.dead_letters import dead_letter
from onefold_common.messaging.effects import (
    CancelJobs,
    CancelTimer,
    Effect,
    Job,
    Outcome,
    Refused,
    SetTimer,
    StateT,
)
from onefold_common.messaging.outbox import Outbox
from onefold_common.messaging.parts import PartStore, Snapshot
from onefold_common.messaging.service import Service
from onefold_common.messaging.transaction import Transaction, lane_key
from onefold_common.messaging.waiting import wait_out

RETRY_PAUSES = (0.005, 0.02)  # handlers are pure, so a longer wait would mend nothing
REMEMBER_SECONDS = int(DEAD_LETTER_RETENTION.total_seconds())  # while a replay can repeat it

log = structlog.get_logger()


class Dispatcher(Generic[StateT]):
    def __init__(self, service: Service[StateT], redis: Redis, outbox: Outbox) -> None:
        self._service = service
        self._redis = redis
        self._outbox = outbox
        self._catalog = catalog() | {(k.topic(), k.__name__): k for k in service.handlers}
        self._states = PartStore(redis, service.name, "state", service.state, service.stored_format)
        self._views: PartStore[Any] | None = None
        if service.view:
            view = type(service.view(service.state()))
            self._views = PartStore(redis, service.name, "view", view, view.stored_format)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def receive(self, deliveries: Sequence[Delivery]) -> None:
        """Customers side by side, each in order. Returns once every message is accounted for."""
        queues = defaultdict(list)
        for delivery in deliveries:
            try:
                envelope = wire.read_envelope(delivery.body)
            except wire.Undeliverable as why:
                await wait_out(partial(self._set_aside, delivery, None, why))
            else:
                queues[envelope.customer].append((delivery, envelope))
        await asyncio.gather(*(self._work_through(*queue) for queue in queues.items()))

    async def _work_through(
        self, customer: str, queue: list[tuple[Delivery, wire.CloudEvent]]
    ) -> None:
        async with self._turns.setdefault(customer, asyncio.Lock()):
            for delivery, envelope in queue:
                structlog.contextvars.bind_contextvars(
                    service=self._service.name,
                    customer=customer,
                    correlation_id=envelope.correlationid or envelope.id,
                )
                try:
                    await self._deliver(delivery.topic, envelope)
                except wire.Undeliverable as why:
                    await wait_out(partial(self._set_aside, delivery, envelope, why))

    async def _deliver(self, topic: str, envelope: wire.CloudEvent) -> None:
        kind = self._catalog.get((topic, envelope.type))
        if kind is None or kind not in self._service.handlers:
            if kind and issubclass(kind, Event):
                return
            raise wire.Undeliverable("unknown", f"{topic} carries no message of this type.")
        for pause in (*RETRY_PAUSES, None):
            try:
                with metrics.HANDLER_SECONDS.labels(self._service.name).time():
                    result = await wait_out(partial(self._handle, kind, envelope))
            except wire.Undeliverable:
                raise
            except Exception as error:
                if pause is None:
                    log.exception("handler failed", type=envelope.type)
                    raise wire.Undeliverable("failed", describe(error)) from None
                await asyncio.sleep(pause)
            else:
                metrics.MESSAGES.labels(self._service.name, envelope.type, result).inc()
                log.info("message", type=envelope.type, result=result)
                return

    async def _handle(self, kind: type[Message], envelope: wire.CloudEvent) -> str:
        name, customer = self._service.name, envelope.customer
        seen = keys.of_customer(name, "seen", customer, envelope.type, envelope.id)
        message = await wire.decode(kind, envelope, self._redis)
        fresh = False  # the cache is nearly always right, and the commit checks it
        while True:
            if fresh and (earlier := await self._redis.get(seen)) is not None:
                await self._answer_again(message, earlier)
                return "repeated"
            state = await _current(self._states, customer, fresh)
            try:
                outcome, answer = self._decide(state.value, message)
            except Exception:
                if fresh:
                    raise
                fresh = True
                continue
            transaction = Transaction(name)
            transaction.require("require_absent", seen)
            saved = [(self._states, self._states.save(transaction, customer, state, outcome.state))]
            if self._views and self._service.view and outcome.state is not state.value:
                shown = await _current(self._views, customer, fresh)
                view = self._service.view(outcome.state)
                saved.append((self._views, self._views.save(transaction, customer, shown, view)))
            for effect in outcome.effects:
                self._record(transaction, effect, message)
            reply = answers.send(transaction, answer, message) if answer else b""
            transaction.add("SET", seen, reply, "EX", REMEMBER_SECONDS)
            if await self._outbox.commit(transaction):
                for store, snapshot in saved:
                    store.remember(customer, snapshot)
                return "refused" if isinstance(answer, CommandRefused) else "handled"
            fresh = True

    def _decide(self, state: StateT, message: Message) -> tuple[Outcome[StateT], Answer | None]:
        handler = self._service.handlers[type(message)]
        if not isinstance(message, Command):
            return handler(state, message), None
        try:
            if message.role not in message.senders:
                raise Refused("forbidden", f"This needs the role {' or '.join(message.senders)}.")
            return handler(state, message), CommandAccepted(command_id=message.id)
        except BadInput as error:
            return Outcome(state), CommandRefused(
                command_id=message.id,
                code=error.code if isinstance(error, Refused) else "invalid",
                reason=error.cause,
                remedy=error.remedy,
            )

    def _record(self, transaction: Transaction, effect: Effect, cause: Message) -> None:
        match effect:
            case Job():
                transaction.start(effect.caused_by(cause))
            case Message():
                transaction.send(effect.caused_by(cause))
            case CancelJobs(lane):
                lanes = [lane] if lane else {job.kind.lane for job in self._service.jobs.values()}
                for name in lanes:
                    transaction.add("cancel", lane_key(self._service.name, cause.customer, name))
            case SetTimer(name, at, note):
                transaction.set_timer(cause.customer, SetTimer(name, at, note.caused_by(cause)))
            case CancelTimer(name):
                transaction.cancel_timer(cause.customer, name)

    async def _answer_again(self, message: Message, answer: Any) -> None:
        if answer:
            transaction = Transaction(self._service.name)
            answers.send_again(transaction, message, answer)
            await self._outbox.commit(transaction)

    async def _set_aside(
        self, delivery: Delivery, envelope: wire.CloudEvent | None, why: wire.Undeliverable
    ) -> None:
        letter = dead_letter(self._service.name, delivery, envelope, why)
        transaction = Transaction(self._service.name)
        transaction.send_packet(letter.packet())
        if envelope and (document := wire.document_key(envelope)):
            transaction.add("EXPIRE", document, REMEMBER_SECONDS)
        if envelope and delivery.topic.endswith(Command.channel):
            answers.refuse_dead_letter(transaction, envelope, letter)
        await self._outbox.commit(transaction)
        metrics.DEAD_LETTERS.labels(self._service.name, why.reason).inc()
        log.error("dead letter", id=letter.id, topic=letter.topic, reason=why.reason)


async def _current(store: PartStore[StateT], customer: str, fresh: bool) -> Snapshot[StateT]:
    return (None if fresh else store.cached(customer)) or await store.load(customer)
