"""The analyzer service: each request becomes a job, and a newer request ends the one before."""

from onefold_analyzer.analysis import analyze
from onefold_analyzer.labels.model import labeller_from
from onefold_analyzer.progress import Progress
from onefold_common.connections.opening import open_for_job
from onefold_common.contracts.analysis import AnalysisCompleted, AnalysisFailed, AnalysisProgressed
from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Message
from onefold_common.contracts.registry import DiscoveryRequested
from onefold_common.contracts.wizard import AnalysisRequested, StartedOver
from onefold_common.errors import OnefoldError
from onefold_common.messaging.effects import CancelJobs, Job, Outcome
from onefold_common.messaging.service import JobContext, Service


class State(Contract):
    """Requests come by two topics, so one can arrive after its datasource has gone."""

    newest: int = -1  # generation of the latest datasource that was asked about
    started_over: int = -1  # the highest generation that is gone


class Analyse(Job):
    request_id: str
    source: Datasource
    known: Configuration | None = None


service = Service("analyzer", State)


@service.on(AnalysisRequested, DiscoveryRequested)
def request(state: State, event: AnalysisRequested | DiscoveryRequested) -> Outcome[State]:
    generation = event.source.generation
    if generation <= state.started_over or generation < state.newest:
        return Outcome(state)
    known = event.configuration if isinstance(event, DiscoveryRequested) else None
    job = Analyse(request_id=event.id, source=event.source, known=known)
    return Outcome(state.but(newest=generation), CancelJobs(), job)


@service.on(StartedOver)
def start_over(state: State, event: StartedOver) -> Outcome[State]:
    gone = max(state.started_over, event.source.generation)
    state = state.but(started_over=gone)
    return Outcome(state, CancelJobs()) if state.newest <= gone else Outcome(state)


def _failed(job: Analyse, error: OnefoldError) -> Message:
    return AnalysisFailed(request_id=job.request_id, cause=error.cause, remedy=error.remedy)


@service.job(Analyse, failed=_failed)
def analyse(job: Analyse, context: JobContext) -> list[Message]:
    def report(progress: Progress) -> None:
        context.send(
            AnalysisProgressed(
                request_id=job.request_id, step=progress.step, tables=progress.tables
            )
        )

    with open_for_job(context, job.customer, job.source, with_target=False) as warehouse:
        labeller = labeller_from(context.settings)
        drafted = analyze(warehouse, known=job.known, labeller=labeller, on_progress=report)
    return [AnalysisCompleted(request_id=job.request_id, configuration=drafted)]
