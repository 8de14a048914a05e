"""Claims a service's jobs from Redis, as many at a time as it has slots."""

import asyncio
import ctypes
from collections import Counter
from typing import Any

import redis
import structlog
from pydantic import ValidationError

from onefold_common import metrics
from onefold_common.contracts.envelope import new_id
from onefold_common.messaging import keys
from onefold_common.messaging.job_run import LONGEST_RETRY_SECONDS, JobRun
from onefold_common.messaging.leases import Lease
from onefold_common.messaging.outbox import Outbox
from onefold_common.messaging.service import Service
from onefold_common.messaging.transaction import load_script
from onefold_common.messaging.waiting import LONGEST_PAUSE_SECONDS, cancel_all, wait_for
from onefold_common.settings import Settings

POLL_SECONDS = 0.5  # for jobs that another replica queued
HAND_BACK_SECONDS = 5

# glibc keeps what a job has freed, and an idle service would look as large as a busy one.
_TRIM_HEAP = getattr(ctypes.CDLL(None), "malloc_trim", None)

log = structlog.get_logger()


class Worker:
    def __init__(
        self,
        service: Service[Any],
        settings: Settings,
        client: redis.asyncio.Redis,
        blocking_client: redis.Redis,
        outbox: Outbox,
    ) -> None:
        self._service = service
        self._settings = settings
        self._blocking_client = blocking_client
        self._outbox = outbox
        self._claim = load_script(client, "claim.lua")
        self._running: dict[asyncio.Task[None], JobRun] = {}

    async def run(self) -> None:
        while True:
            self._outbox.jobs_started.clear()
            try:
                while len(self._running) < self._settings.job_slots and await self._start_next():
                    pass
            except redis.RedisError:
                # Leases ran down during the outage: their holders get to renew them first.
                await asyncio.sleep(2 * LONGEST_PAUSE_SECONDS)
            await wait_for(self._outbox.jobs_started, POLL_SECONDS)

    async def drain(self) -> None:
        """Give running jobs time to finish, then hand the rest back."""
        if self._running:
            await asyncio.wait(self._running, timeout=self._settings.drain_seconds)
        for run in self._running.values():
            run.handing_back = True
        if self._running:
            await asyncio.wait(self._running, timeout=HAND_BACK_SECONDS)
        await cancel_all(self._running)

    async def _start_next(self) -> bool:
        name, token = self._service.name, new_id()
        prefix, seconds = keys.of_service(name, ""), self._settings.job_lease_seconds
        claimed = await self._claim(args=[prefix, token, seconds, *self._passed_over()])
        if not claimed:
            return False
        lease = Lease(name, self._outbox, token, claimed[0].decode(), *claimed[1:])
        kind, _, content = lease.stored_job.partition(b" ")
        try:
            definition = self._service.jobs[kind.decode()]
            job = definition.kind.model_validate_json(content)
        except (KeyError, ValidationError):
            log.warning("job left for a newer replica", service=name, job=kind.decode())
            await lease.release(LONGEST_RETRY_SECONDS)
            return True
        run = JobRun(definition, job, lease, self._settings, self._blocking_client)
        task = asyncio.create_task(run.run())
        self._running[task] = run
        metrics.JOBS_RUNNING.labels(name).inc()
        task.add_done_callback(self._ended)
        return True

    def _passed_over(self) -> list[str]:
        """The lanes running here, and all lanes of a customer who holds half of the slots."""
        held = Counter(run.job.customer for run in self._running.values())
        return [run.lease.lane for run in self._running.values()] + [
            keys.of_customer(self._service.name, "lane", customer, "")
            for customer, slots in held.items()
            if 2 * slots >= self._settings.job_slots
        ]

    def _ended(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        metrics.JOBS_RUNNING.labels(self._service.name).dec()
        if not self._running and _TRIM_HEAP:
            _TRIM_HEAP(0)
        self._outbox.jobs_started.set()
