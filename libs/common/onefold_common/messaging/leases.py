"""A worker's hold on the first job of a lane. Nothing it writes counts once the hold is lost."""

from collections.abc import Iterable
from dataclasses import dataclass

from onefold_common.contracts.envelope import Message
from onefold_common.messaging import keys
from onefold_common.messaging.outbox import Outbox
from onefold_common.messaging.transaction import Transaction
from onefold_common.messaging.waiting import wait_out


@dataclass(frozen=True)
class Lease:
    service: str
    outbox: Outbox
    token: str
    lane: str
    stored_job: bytes
    attempt: int
    crashes: int

    async def renew(self, seconds: float) -> bool:
        """False once the job is cancelled, or another worker has it."""
        held = self._transaction(wanted=False)
        held.add("postpone", self.lane, seconds)
        return await self._commit(held) and await self._commit(self._transaction(wanted=True))

    async def send(self, message: Message) -> bool:
        transaction = self._transaction(wanted=True)
        transaction.send(message)
        return await self._commit(transaction)

    async def finish(self, messages: Iterable[Message] = ()) -> None:
        """End the job. Its messages go out in the same step, unless it was cancelled."""
        transaction = self._transaction(wanted=True)
        for message in messages:
            transaction.send(message)
        transaction.add("finish", self.lane)
        if not await self._commit(transaction):
            silent = self._transaction(wanted=False)
            silent.add("finish", self.lane)
            await self._commit(silent)

    async def release(self, seconds: float) -> None:
        """Let any worker start the job again after `seconds`."""
        transaction = self._transaction(wanted=True)
        transaction.add("HDEL", keys.of_service(self.service, "leases"), self.lane)
        transaction.add("postpone", self.lane, seconds)
        if not await self._commit(transaction):
            await self.finish()

    def _transaction(self, *, wanted: bool) -> Transaction:
        transaction = Transaction(self.service)
        transaction.require_field(keys.of_service(self.service, "leases"), self.lane, self.token)
        if wanted:
            transaction.require("require_wanted", self.lane)
        return transaction

    async def _commit(self, transaction: Transaction) -> bool:
        return await wait_out(lambda: self.outbox.commit(transaction))
