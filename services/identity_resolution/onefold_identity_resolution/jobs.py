"""The long work: each job opens the customer's warehouse and calls the engine."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from onefold_common.connections.opening import open_for_job
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.envelope import Message
from onefold_common.contracts.resolution import IntegrityChecked, PreviewCompleted
from onefold_common.contracts.runs import RunProgress, RunReport
from onefold_common.errors import BadInput, Outage
from onefold_common.messaging.service import JobContext
from onefold_common.profiles.integrity import check_source
from onefold_common.sealed_junk import JunkSeal
from onefold_common.warehouse.protocol import Warehouse
from onefold_identity_resolution.tasks import (
    CheckSource,
    Run,
    RunFinished,
    RunProgressed,
    SourceJob,
    TryDraft,
    WorkspacePrepared,
)

# A person watches a preview or a check, so an outage is told after a few tries, not waited out.
WATCHED_ATTEMPTS = 4


def run(job: Run, context: JobContext) -> list[Message]:
    try:
        return [RunFinished(run_id=job.id, report=_run(job, context))]
    except Outage as outage:
        waiting = RunProgress(step=f"Waiting to try again. {outage}", done=0, total=1)
        context.send(RunProgressed(run_id=job.id, progress=waiting))
        raise


def try_draft(job: TryDraft, context: JobContext) -> list[Message]:
    from onefold_identity_resolution.engine.preview import preview

    with _watched(context), _opened(job, context, with_target=False) as warehouse:
        result = preview(warehouse, _for_engine(job, context))
    return [PreviewCompleted(request_id=job.request_id, preview=result)]


def check(job: CheckSource, context: JobContext) -> list[Message]:
    with _watched(context), _opened(job, context) as warehouse:
        problems = check_source(warehouse, job.configuration)
    return [IntegrityChecked(request_id=job.request_id, problems=tuple(problems))]


def _run(job: Run, context: JobContext) -> RunReport:
    from onefold_identity_resolution.engine.run import apply_configuration, reconcile

    configuration = _for_engine(job, context)
    if job.task == "apply" and not job.first:
        with _opened(job, context, with_source=False) as warehouse:
            return apply_configuration(warehouse, configuration)
    with _opened(job, context) as warehouse:
        if job.first:
            warehouse.prepare()
            context.send(WorkspacePrepared(run_id=job.id))
        return reconcile(
            warehouse,
            configuration,
            first=job.first,
            full=job.task == "rebuild" and not job.first,
            datasource=job.source.id,
            on_progress=lambda now: context.send(RunProgressed(run_id=job.id, progress=now)),
        )


def _for_engine(job: SourceJob, context: JobContext) -> Configuration:
    return JunkSeal(context.settings, job.customer).for_engine(job.configuration)


def _opened(
    job: SourceJob, context: JobContext, **sides: bool
) -> AbstractContextManager[Warehouse]:
    return open_for_job(context, job.customer, job.source, **sides)


@contextmanager
def _watched(context: JobContext) -> Iterator[None]:
    try:
        yield
    except Outage as outage:
        if context.attempt < WATCHED_ATTEMPTS:
            raise
        raise BadInput(outage.cause, outage.remedy) from None
