"""identity-resolution's messages in and out."""

from onefold_common.contracts.registry import IntegrityCheckRequested, SchemaChanged
from onefold_common.contracts.resolution import (
    ApplyVerdict,
    IntegrityCheckFailed,
    PreviewFailed,
    ResolutionCommand,
    ScheduleUpdates,
    UpdateNow,
)
from onefold_common.contracts.wizard import PreviewRequested, StartedOver
from onefold_common.contracts.work import Failure
from onefold_common.editing.history import require_current
from onefold_common.messaging.effects import CancelJobs, CancelTimer, Effect, Outcome, Refused
from onefold_common.messaging.service import Service
from onefold_identity_resolution import domain, jobs
from onefold_identity_resolution.domain import NIGHTLY, State
from onefold_identity_resolution.tasks import (
    CheckSource,
    NightCame,
    Run,
    RunFailed,
    RunFinished,
    RunNote,
    RunProgressed,
    Task,
    TryDraft,
    WorkspacePrepared,
)

_AT_ONCE = {"presentation", "user_model"}

service = Service("identity-resolution", State, view=domain.view)

service.job(
    Run,
    failed=lambda job, error: RunFailed(run_id=job.id, failure=Failure.of(error)),
)(jobs.run)
service.job(
    TryDraft,
    failed=lambda job, error: PreviewFailed(
        request_id=job.request_id, cause=error.cause, remedy=error.remedy
    ),
)(jobs.try_draft)
service.job(
    CheckSource,
    failed=lambda job, error: IntegrityCheckFailed(
        request_id=job.request_id, cause=error.cause, remedy=error.remedy
    ),
)(jobs.check)


@service.on(SchemaChanged)
def schema_changed(state: State, event: SchemaChanged) -> Outcome[State]:
    generation = event.source.generation
    if generation <= state.forgotten_generation:
        return Outcome(state)
    if state.source is None or generation > state.source.generation:
        activated = State(
            forgotten_generation=generation - 1,  # whether or not that news has come yet
            source=event.source,
            configuration=event.configuration,
            version=event.version,
            stage="preparing",
        )
        activated, timer = domain.arm_nightly(activated, event.time)
        return domain.request(activated, "update", event.time, CancelJobs(), timer)
    if event.version <= state.version:
        return Outcome(state)
    overtook = event.version > state.version + 1  # then what the one before changed is unknown
    state = state.but(configuration=event.configuration, version=event.version)
    if state.early and state.early.version <= state.version:
        return domain.update(state, state.early.task, state.version, event.time)
    if overtook or _AT_ONCE.intersection(event.changes):
        return domain.request(state, "apply", event.time)
    return Outcome(state)


@service.on(StartedOver)
def started_over(state: State, event: StartedOver) -> Outcome[State]:
    generation = event.source.generation
    if generation <= state.forgotten_generation:
        return Outcome(state)
    effects: list[Effect] = [
        CancelJobs(Run.lane),
        CancelJobs(CheckSource.lane),
        CancelTimer(NIGHTLY),
    ]
    if state.previewed_generation <= generation:
        effects.append(CancelJobs(TryDraft.lane))
    return Outcome(
        State(forgotten_generation=generation, previewed_generation=state.previewed_generation),
        *effects,
    )


@service.on(PreviewRequested)
def preview_requested(state: State, event: PreviewRequested) -> Outcome[State]:
    if event.source.generation <= state.forgotten_generation:
        return Outcome(state)
    job = TryDraft(source=event.source, configuration=event.configuration, request_id=event.id)
    state = state.but(previewed_generation=event.source.generation)
    return Outcome(state, CancelJobs(job.lane), job)


@service.on(IntegrityCheckRequested)
def check_requested(state: State, event: IntegrityCheckRequested) -> Outcome[State]:
    if event.source.generation <= state.forgotten_generation:
        return Outcome(state)
    job = CheckSource(source=event.source, configuration=event.configuration, request_id=event.id)
    return Outcome(state, CancelJobs(job.lane), job)


@service.on(UpdateNow)
def update_now(state: State, command: UpdateNow) -> Outcome[State]:
    _require_active(state, command)
    task: Task = "rebuild" if command.full or state.failed_task == "rebuild" else "update"
    return domain.update(state, task, command.registry_version, command.time)


@service.on(ApplyVerdict)
def apply_verdict(state: State, command: ApplyVerdict) -> Outcome[State]:
    """Every run empties the inbox, so one run serves however many rows wait there."""
    _require_active(state, command)
    return domain.request(state, "apply", command.time)


@service.on(ScheduleUpdates)
def schedule_updates(state: State, command: ScheduleUpdates) -> Outcome[State]:
    _require_active(state, command)
    return Outcome(*domain.arm_nightly(state.but(nightly=command.nightly), command.time))


@service.on(NightCame)
def night_came(state: State, note: NightCame) -> Outcome[State]:
    """One update makes up for any number of missed nights."""
    if state.source is None or note.datasource != state.source.id:
        return Outcome(state)
    state, timer = domain.arm_nightly(state, note.time)
    return domain.request(state, "update", note.time, timer)


@service.on(WorkspacePrepared, RunProgressed, RunFinished, RunFailed)
def run_reported(state: State, note: RunNote) -> Outcome[State]:
    if not state.runs_now(note.run_id):
        return Outcome(state)
    match note:
        case RunProgressed(progress=progress):
            return Outcome(state.but(progress=progress, counts=progress.counts or state.counts))
        case RunFinished(report=report):
            return domain.finished(state, report, note.time)
        case RunFailed(failure=failure):
            return domain.failed(state, failure, note.time)
        case _:
            return domain.workspace_ready(state)


def _require_active(state: State, command: ResolutionCommand) -> None:
    if state.source is None:
        raise Refused("conflict", "No datasource is active.", "Finish the wizard first.")
    require_current(command.datasource, state.source)
