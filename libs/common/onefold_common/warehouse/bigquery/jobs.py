"""Running statements: ids, labels, byte limits, retries and cancellation, in one place."""

import random
import re
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from google.cloud import bigquery

from onefold_common.errors import Cancelled, OnefoldError, Outage, OverBudget
from onefold_common.warehouse.bigquery.client import patiently
from onefold_common.warehouse.bigquery.errors import (
    Duplicate,
    Missing,
    Passing,
    Rejected,
    explain,
    plain_errors,
)
from onefold_common.warehouse.bigquery.schema import Schema, row_reader
from onefold_common.warehouse.protocol import Row

Item = TypeVar("Item")
Result = TypeVar("Result")

BACK_OFF = (1.0, 2.0, 4.0, 8.0, 16.0)  # seconds before each new job for a statement that failed
MINIMUM_BILLED = 10 * 2**20  # for each table that a query reads
_AT_ONCE = 10  # the size of the client's connection pool
_MAX_CHARACTERS = 1024 * 1024


@dataclass(frozen=True)
class DryRun:
    billed: int | None
    schema: list[bigquery.SchemaField]
    tables: list[bigquery.TableReference]
    row_secured: bool


class Jobs:
    """Safe to use from several threads."""

    def __init__(self, client: bigquery.Client, location: str, customer: str = "") -> None:
        self.client = client
        self.bytes_billed = 0
        self._location = location
        self._labels = {"application": "onefold"}
        if customer:
            self._labels["onefold_customer"] = _label(customer)
        self._cancelled = threading.Event()
        self._lock = threading.Lock()

    def call(self, method: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
        """One request to the API, retried while its failure may pass."""
        self.check()
        with plain_errors():
            return method(*arguments, **patiently(lambda _: self.check()), **options)

    def dry_run(self, text: str) -> DryRun:
        job = self._submit(text, bigquery.QueryJobConfig(dry_run=True, use_query_cache=False))
        statistics = job._properties.get("statistics", {})  # the library exposes only a few
        read = job.total_bytes_processed
        secured = statistics.get("rowLevelSecurityStatistics", {}).get("rowLevelSecurityApplied")
        accuracy = statistics.get("query", {}).get("totalBytesProcessedAccuracy")
        tables = job.referenced_tables
        unknown = secured or accuracy in ("UNKNOWN", "LOWER_BOUND")
        if read is None or unknown or (read == 0 and any(map(self._is_external, tables))):
            billed = None
        else:
            billed = max(read, MINIMUM_BILLED * len(tables))
        return DryRun(billed, list(job.schema or ()), tables, bool(secured) or read is None)

    def check_budget(self, text: str, max_bytes: int) -> None:
        if (billed := self.dry_run(text).billed) is None:
            raise OverBudget("BigQuery cannot tell beforehand what reading it would cost.")
        if billed > max_bytes:
            raise OverBudget(
                f"Reading it would be billed as {billed / 2**30:,.2f} GiB, "
                f"and the limit is {max_bytes / 2**30:,.2f} GiB."
            )

    def run(self, text: str, step: str, max_bytes: int | None = None) -> bigquery.QueryJob:
        """Runs `text` to its end, once: only a job known to have failed gets a successor."""
        config = bigquery.QueryJobConfig(
            labels={**self._labels, "onefold_step": _label(step)},
            use_query_cache=False,  # a cached result's table may be about to expire
        )
        if max_bytes is not None:
            config.maximum_bytes_billed = max(max_bytes, 1)  # 0 would mean no limit
        pauses = iter(BACK_OFF)
        while True:
            job = self._complete(text, config)
            if not job.error_result:
                return job
            error = explain(job.error_result, job.job_id)
            if not isinstance(error, Passing) or (pause := next(pauses, None)) is None:
                raise error
            self._wait(pause * random.uniform(0.5, 1.5))

    def rows(self, text: str, step: str, max_bytes: int | None = None) -> Iterator[Row]:
        result = self.call(self.run(text, step, max_bytes).result, job_retry=None)
        read = row_reader(result.schema)
        with plain_errors():
            for page in result.pages:
                self.check()
                yield from map(read, page)

    def listed(
        self, table: bigquery.TableReference, limit: int | None, only: Schema | None = None
    ) -> list[Row]:
        """A stored table's rows. Listing them is free, and needs no job."""
        listing = self.call(self.client.list_rows, table, only, max_results=limit)
        with plain_errors():
            return list(map(row_reader(listing.schema), listing))

    def each(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Side by side, because every job and request has a delay of its own."""
        with ThreadPoolExecutor(_AT_ONCE, "bigquery") as pool:
            try:
                return list(pool.map(work, items))
            except KeyboardInterrupt:
                self.cancel()
                raise

    def check(self) -> None:
        self._wait(0)

    def cancel(self) -> None:
        self._cancelled.set()

    def _complete(self, text: str, config: bigquery.QueryJobConfig) -> bigquery.QueryJob:
        job_id = f"onefold_{uuid.uuid4().hex}"
        try:
            try:
                job = self._submit(text, config, job_id)
            except Duplicate:  # the request arrived, its answer did not, and it was sent again
                job = self._find(job_id)
            pause = 0.1
            while job.state != "DONE":
                self._wait(pause)
                pause = min(pause * 1.3, 5)
                self.call(job.reload)
        except (Cancelled, Outage, KeyboardInterrupt):
            self._abandon(job_id)
            raise
        with self._lock:
            self.bytes_billed += job.total_bytes_billed or 0
        return job

    def _submit(
        self, text: str, config: bigquery.QueryJobConfig, job_id: str | None = None
    ) -> bigquery.QueryJob:
        if len(text) > _MAX_CHARACTERS:
            raise Rejected(
                "A query would be longer than the 1 MB that BigQuery allows.",
                "Use fewer tables or fields.",
            )
        return self.call(
            self.client.query, text, config, job_id=job_id, location=self._location, job_retry=None
        )

    def _find(self, job_id: str) -> bigquery.QueryJob:
        """Just after a 409, BigQuery can deny for a moment that the job exists."""
        for pause in BACK_OFF:
            with suppress(Missing):
                job = self.call(self.client.get_job, job_id, location=self._location)
                assert isinstance(job, bigquery.QueryJob)
                return job
            self._wait(pause)
        raise Outage("BigQuery lost track of a job.", "Try again in a few minutes.")

    def _abandon(self, job_id: str) -> None:
        """Nobody will wait for this job, so it should stop costing money."""
        with suppress(OnefoldError), plain_errors():
            once = patiently()["retry"].with_timeout(5)
            self.client.cancel_job(job_id, location=self._location, retry=once, timeout=5)

    def _wait(self, seconds: float) -> None:
        if self._cancelled.wait(seconds):
            raise Cancelled("The work was cancelled.")

    def _is_external(self, table: bigquery.TableReference) -> bool:
        if table.table_id.endswith("*") or "INFORMATION_SCHEMA" in str(table):
            return False
        return bool(self.call(self.client.get_table, table).table_type == "EXTERNAL")


def _label(text: str) -> str:
    return re.sub(r"[^a-z0-9_-]", "_", text.lower())[:63]
