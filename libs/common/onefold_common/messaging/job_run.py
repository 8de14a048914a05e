"""One attempt at one job: its thread, its lease, and what is said when it ends."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import structlog
from redis import Redis

from onefold_common import metrics
from onefold_common.contracts.envelope import Message, now
from onefold_common.errors import Cancelled, OnefoldError, Outage
from onefold_common.logging import describe
from onefold_common.messaging.effects import Job
from onefold_common.messaging.leases import Lease
from onefold_common.messaging.service import JobContext, JobDefinition
from onefold_common.messaging.waiting import OUTAGES
from onefold_common.settings import Settings

T = TypeVar("T")

MAX_CRASHES = 10
RENEW_SECONDS = 0.5  # also how soon a job learns that it was cancelled
STOP_SECONDS = 60  # a cancelled job that runs on for longer is left behind
LONGEST_RETRY_SECONDS = 60

log = structlog.get_logger()


class JobRun:
    def __init__(
        self,
        definition: JobDefinition[Any],
        job: Job,
        lease: Lease,
        settings: Settings,
        redis: Redis,
    ) -> None:
        self.job = job
        self.lease = lease
        self.handing_back = False  # set when the service stops, for another worker to take over
        self._definition = definition
        self._settings = settings
        self._loop = asyncio.get_running_loop()
        self._context = JobContext(settings, redis, self._deliver, lease.attempt)

    async def run(self) -> None:
        name = type(self.job).__name__
        structlog.contextvars.bind_contextvars(
            service=self.lease.service,
            customer=self.job.customer,
            correlation_id=self.job.correlation_id,
            job=name,
        )
        log.info("job started", attempt=self.lease.attempt)
        started = time.monotonic()
        result = await self._settle()
        seconds = time.monotonic() - started
        metrics.JOB_SECONDS.labels(self.lease.service, name, result).observe(seconds)
        log.info("job ended", result=result, seconds=round(seconds, 3))

    async def _settle(self) -> str:
        try:
            messages = await self._supervise()
            await self.lease.finish(message.caused_by(self.job) for message in messages)
            return "done"
        except Cancelled:
            await (self.lease.release(0) if self.handing_back else self.lease.finish())
            return "handed_back" if self.handing_back else "cancelled"
        except OUTAGES as error:
            if (now() - self.job.time).total_seconds() < self._settings.job_limit_seconds:
                log.warning("job waits out an outage", error=describe(error))
                await self.lease.release(min(2 ** (self.lease.attempt - 1), LONGEST_RETRY_SECONDS))
                return "postponed"
            failure: OnefoldError = error if isinstance(error, Outage) else self._unexpected()
        except OnefoldError as error:
            log.warning("job failed", error=describe(error))
            failure = error
        except Exception:
            log.exception("job failed")
            failure = self._unexpected()
        await self.lease.finish([self._definition.failed(self.job, failure).caused_by(self.job)])
        return "failed"

    async def _supervise(self) -> list[Message]:
        if self.lease.crashes >= MAX_CRASHES:
            raise OnefoldError(
                f"The service stopped {MAX_CRASHES} times during this work.",
                "Ask your operator to check its memory limit, then retry.",
            )
        if not await self._renew():
            raise Cancelled("The job was cancelled.")
        work = _in_thread(lambda: list(self._definition.work(self.job, self._context)))
        deadline = time.monotonic() + self._settings.job_limit_seconds
        while not await _ends_within(work, RENEW_SECONDS):
            if not await self._renew() or self.handing_back:
                await self._interrupt(work)
                if self.handing_back and work.done() and not work.exception():
                    break
                raise Cancelled("The job was cancelled.")
            if time.monotonic() > deadline:
                await self._interrupt(work)
                raise OnefoldError("The work took too long and was stopped.", "Retry it.")
        return work.result()

    async def _interrupt(self, work: asyncio.Future[Any]) -> None:
        _in_thread(self._context.cancel)
        deadline = time.monotonic() + STOP_SECONDS
        while time.monotonic() < deadline and not await _ends_within(work, RENEW_SECONDS):
            await self._renew()

    async def _renew(self) -> bool:
        return await self.lease.renew(self._settings.job_lease_seconds)

    def _deliver(self, message: Message) -> None:
        sending = self.lease.send(message.caused_by(self.job))
        if not asyncio.run_coroutine_threadsafe(sending, self._loop).result():
            raise Cancelled("The job was cancelled.")

    def _unexpected(self) -> OnefoldError:
        return OnefoldError(
            "Something went wrong inside onefold.",
            f"Retry. If it happens again, give your operator this id: {self.job.correlation_id}.",
        )


async def _ends_within(work: asyncio.Future[Any], seconds: float) -> bool:
    await asyncio.wait([work], timeout=seconds)
    return work.done()


def _in_thread(function: Callable[[], T]) -> asyncio.Future[T]:
    """Unlike an executor's, this thread cannot keep the process alive if it is stuck."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(function())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    awaitable = asyncio.wrap_future(future)
    awaitable.add_done_callback(lambda done: done.exception())  # an interrupted job's is unread
    return awaitable
