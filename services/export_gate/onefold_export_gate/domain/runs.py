"""The right to run: one run at a time for each export, and none before the gate opens."""

from datetime import datetime
from typing import Any

from onefold_common.contracts.exports import (
    GATE_CLOSED,
    Export,
    ExportFailed,
    ExportFinished,
    ExportReleased,
    ExportRun,
    RunExport,
)
from onefold_common.contracts.work import Failure
from onefold_common.errors import BadInput
from onefold_common.exports.access import require_sendable
from onefold_common.messaging.effects import Effect, Outcome, Refused
from onefold_export_gate.domain import schedules
from onefold_export_gate.messages import ExportRunEnded, ScheduleCameDue, WriteExport
from onefold_export_gate.state import State

LISTED_RUNS = 20


def run_now(state: State, command: RunExport) -> Outcome[State]:
    _, configuration = state.active(command)
    export = state.export(command.export_id)
    if not state.is_open:
        raise Refused("conflict", f"{GATE_CLOSED}.", "Give it a schedule to have it run then.")
    if export.running:
        raise Refused("conflict", "This export is already running.", "Wait for it to finish.")
    require_sendable(export.definition, configuration, state.opened)
    return _start(state, export, command.actor, command.time)


def came_due(state: State, note: ScheduleCameDue) -> Outcome[State]:
    export = state.exports.get(note.export_id)
    if not export or not export.definition.schedule or export.next_run != note.at:
        return Outcome(state)  # a repeat, or the timer of an earlier schedule
    following = schedules.next_after(export.definition.schedule, max(note.at, note.time))
    export = export.but(due=True, next_run=following)
    started = start_due(state.with_export(export), note.time)
    return Outcome(started.state, schedules.timer(export), *started.effects)


def start_due(state: State, now: datetime) -> Outcome[State]:
    """Start every export that is due and may run, once however many times it has missed."""
    effects: list[Effect] = []
    for export in state.exports.values() if state.is_open else ():
        if export.due and not export.running:
            fired = export.but(due=False, last_scheduled_run=now)
            started = _start(state, fired, None, now)
            state = started.state
            effects += started.effects
    return Outcome(state, *effects)


def ended(state: State, note: ExportRunEnded) -> Outcome[State]:
    written = state.written.get(note.storage)
    if not written or written.deleted or written.started != note.run:
        return Outcome(state)
    export = state.exports[written.export_id]
    if not export.running:
        return Outcome(state)
    if note.output:
        written = written.but(runs=written.runs_with(note.run))
    finished = _finish(state.with_written(written), export, note, note.time)
    started = start_due(finished.state, note.time)
    return Outcome(started.state, *finished.effects, *started.effects)


def _start(state: State, export: Export, actor: str | None, now: datetime) -> Outcome[State]:
    configuration = state.configuration
    assert configuration
    written = state.written_by(export.id)
    written = written.but(started=written.started + 1)
    run = ExportRun(number=written.started, started_by=actor, started_at=now)
    export = export.but(runs=(run, *export.runs))
    state = state.with_export(export).with_written(written)
    try:
        require_sendable(export.definition, configuration, state.opened)
    except BadInput as error:
        failure = Failure.of(error)
        return _finish(
            state, export, ExportRunEnded(storage="", run=run.number, failure=failure), now
        )
    job = WriteExport(written=written, definition=export.definition, opened=state.opened)
    return Outcome(state, ExportReleased(**_about(state, export)), job)


def _finish(state: State, export: Export, end: ExportRunEnded, now: datetime) -> Outcome[State]:
    kept = state.written_by(export.id).runs
    last = export.runs[0].but(finished_at=now, output=end.output, failure=end.failure)
    runs = tuple(
        run.but(downloadable=run.number in kept)
        for place, run in enumerate((last, *export.runs[1:]))
        if place < LISTED_RUNS or run.number in kept
    )
    event: Effect
    if end.output:
        event = ExportFinished(**_about(state, export), output=end.output, location=end.location)
    else:
        assert end.failure
        event = ExportFailed(**_about(state, export), **end.failure.model_dump())
    return Outcome(state.with_export(export.but(runs=runs)), event)


def _about(state: State, export: Export) -> dict[str, Any]:
    assert state.source
    return {
        "datasource": state.source.id,
        "export_id": export.id,
        "run": export.runs[0].number,
        **export.definition.model_dump(include={"name", "kind", "destination"}),
    }
