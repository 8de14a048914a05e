"""The gate's long work, which runs outside its handlers."""

from collections.abc import Iterator
from contextlib import contextmanager

from onefold_common.connections.opening import open_datasource
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Message
from onefold_common.messaging.service import JobContext
from onefold_common.warehouse.protocol import Warehouse
from onefold_export_gate.messages import ExportRunEnded, Relay, RelayEnded, Tidy, WriteExport
from onefold_export_gate.outputs import work


def write_export(job: WriteExport, context: JobContext) -> list[Message]:
    written = job.written
    with _warehouse(job.customer, written.source, context) as warehouse:
        output = work.write_export(warehouse, job)
        location = ".".join(part.name for part in warehouse.external(output.table).parts)
    ended = ExportRunEnded(
        storage=written.storage, run=written.started, output=output, location=location
    )
    return [ended]


def tidy(job: Tidy, context: JobContext) -> list[Message]:
    with _warehouse(job.customer, job.source, context) as warehouse:
        return [work.tidy(warehouse, job)]


def relay(job: Relay, context: JobContext) -> list[Message]:
    if context.settings.pubsub_topic:
        from onefold_export_gate.pubsub import publish  # Google's client is slow to import

        publish(context.settings, job.customer, job.events)
    return [RelayEnded(event_ids=tuple(event.id for event in job.events))]


@contextmanager
def _warehouse(customer: str, source: Datasource, context: JobContext) -> Iterator[Warehouse]:
    settings, redis = context.settings, context.redis
    with open_datasource(settings, redis, customer, source, with_source=False) as warehouse:
        context.on_cancel(warehouse.cancel)
        yield warehouse
