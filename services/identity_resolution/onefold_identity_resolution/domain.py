"""When a customer's runs start, and what follows when they end. No I/O and no clock."""

from datetime import datetime
from uuid import NAMESPACE_URL, uuid5

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.resolution import (
    FirstReconciliationFinished,
    HistoryLoaded,
    IntegrityChecked,
    NightlyTime,
    ProfilesUpdated,
    ReconciliationFailed,
    ResolutionStage,
    ResolutionView,
    WorkspaceReady,
)
from onefold_common.contracts.runs import Counts, RunKind, RunProgress, RunReport
from onefold_common.contracts.work import Failure
from onefold_common.messaging.effects import Effect, Outcome, SetTimer
from onefold_identity_resolution.schedule import next_night
from onefold_identity_resolution.tasks import NightCame, Run, Task, broader

RUNS_KEPT = 100
NIGHTLY = "nightly"


class Running(Contract):
    id: str
    task: Task


class Early(Contract):
    """An update that overtook the registry version it was meant for."""

    task: Task
    version: int


class State(Contract):
    forgotten_generation: int = -1  # this datasource and earlier ones were started over
    previewed_generation: int = -1
    source: Datasource | None = None
    configuration: Configuration | None = None
    version: int = 0
    stage: ResolutionStage = "inactive"
    running: Running | None = None
    waiting: Task | None = None  # all that was asked for during the run, as one task
    early: Early | None = None
    failed_task: Task | None = None
    failure: Failure | None = None
    progress: RunProgress | None = None
    counts: Counts | None = None
    runs: tuple[RunReport, ...] = ()
    nightly: NightlyTime = NightlyTime()
    next_update: datetime | None = None

    @property
    def onboarding(self) -> bool:
        return self.stage in ("preparing", "loading")

    def runs_now(self, run_id: str) -> bool:
        return self.running is not None and self.running.id == run_id


def view(state: State) -> ResolutionView:
    return ResolutionView(
        datasource=state.source.id if state.source else "",
        stage=state.stage,
        running=_kind(state),
        progress=state.progress,
        counts=state.counts,
        failure=state.failure,
        runs=state.runs,
        nightly=state.nightly,
        next_update=state.next_update,
    )


def update(state: State, task: Task, version: int, time: datetime) -> Outcome[State]:
    """`request`, once the registry's `version` is here. Commands and events travel apart."""
    if state.early:
        task = broader(task, state.early.task)
    if version > state.version:
        return Outcome(state.but(early=Early(task=task, version=version)))
    return request(state.but(early=None), task, time)


def request(state: State, task: Task, time: datetime, *before: Effect) -> Outcome[State]:
    """Start the task, or have it follow the run in progress."""
    assert state.source and state.configuration
    if state.running:
        return Outcome(state.but(waiting=broader(task, state.waiting)), *before)
    run = Run(
        datasource=state.source.id,
        time=time,
        source=state.source,
        configuration=state.configuration,
        task=task,
        first=state.onboarding,
    )
    if _covers(state, task):
        state = state.but(failure=None, failed_task=None)
    running = Running(id=run.id, task="update" if run.first else task)
    return Outcome(state.but(running=running, waiting=None), *before, run)


def arm_nightly(state: State, time: datetime) -> tuple[State, SetTimer]:
    assert state.source
    at = next_night(state.nightly, time)
    return state.but(next_update=at), SetTimer(NIGHTLY, at, NightCame(datasource=state.source.id))


def workspace_ready(state: State) -> Outcome[State]:
    if state.stage != "preparing":
        return Outcome(state)
    return Outcome(state.but(stage="loading"), WorkspaceReady(id=_once(state, WorkspaceReady)))


def finished(state: State, report: RunReport, time: datetime) -> Outcome[State]:
    assert state.running
    read_source = state.running.task != "apply"
    ready = workspace_ready(state)  # in case this news overtook that
    events = list(ready.effects)
    if state.onboarding:
        first_id = _once(state, FirstReconciliationFinished)
        events.append(FirstReconciliationFinished(id=first_id, report=report))
    if report.history_loaded and state.stage != "live":
        events.append(HistoryLoaded(id=_once(state, HistoryLoaded), report=report))
    elif not state.onboarding:
        events.append(ProfilesUpdated(report=report))
    if read_source:
        events.append(IntegrityChecked(problems=report.problems))
    live = report.history_loaded or state.stage == "live"
    state = state.but(
        stage="live" if live else "history_loading",
        counts=report.counts,
        runs=(report, *state.runs)[:RUNS_KEPT] if read_source or report.changed else state.runs,
    )
    return _next(state, time, events)


def failed(state: State, failure: Failure, time: datetime) -> Outcome[State]:
    assert state.running
    task = broader(state.running.task, state.failed_task)
    event = ReconciliationFailed(cause=failure.cause, remedy=failure.remedy)
    return _next(state.but(failure=failure, failed_task=task), time, [event])


def _next(state: State, time: datetime, events: list[Effect]) -> Outcome[State]:
    state = state.but(running=None, progress=None)
    return (
        request(state, state.waiting, time, *events) if state.waiting else Outcome(state, *events)
    )


def _covers(state: State, task: Task) -> bool:
    """Whether this task retries the one that failed. Applying an edit retries no update."""
    return task != "apply" or state.failed_task == "apply" or state.onboarding


def _kind(state: State) -> RunKind | None:
    if state.running is None:
        return None
    if state.onboarding:
        return "first"
    if state.running.task == "update" and state.stage == "history_loading":
        return "history"
    return "rebuild" if state.running.task == "rebuild" else "update"


def _once(state: State, event: type) -> str:
    """The id of an event that a datasource has only once, so that repeats are known for such."""
    assert state.source
    return uuid5(NAMESPACE_URL, f"onefold:{state.source.id}:{event.__name__}").hex
