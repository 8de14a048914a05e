"""The gate's long work, which runs outside its handlers."""

from onefold_common.connections.opening import open_for_job
from onefold_common.contracts.envelope import Message
from onefold_common.messaging.service import JobContext
from onefold_export_gate.messages import ExportRunEnded, Relay, RelayEnded, Tidy, WriteExport
from onefold_export_gate.outputs import work


def write_export(job: WriteExport, context: JobContext) -> list[Message]:
    written = job.written
    with open_for_job(context, job.customer, written.source, with_source=False) as warehouse:
        output = work.write_export(warehouse, job)
        location = ".".join(part.name for part in warehouse.external(output.table).parts)
    ended = ExportRunEnded(
        storage=written.storage, run=written.started, output=output, location=location
    )
    return [ended]


def tidy(job: Tidy, context: JobContext) -> list[Message]:
    with open_for_job(context, job.customer, job.source, with_source=False) as warehouse:
        return [work.tidy(warehouse, job)]


def relay(job: Relay, context: JobContext) -> list[Message]:
    if context.settings.pubsub_topic:
        from onefold_export_gate.pubsub import publish  # Google's client is slow to import

        publish(context.settings, job.customer, job.events)
    return [RelayEnded(event_ids=tuple(event.id for event in job.events))]
