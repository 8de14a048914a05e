"""export-gate: messages in, messages out."""

from collections.abc import Callable
from typing import Any

from onefold_common.contracts.envelope import Message
from onefold_common.contracts.exports import DeleteExport, RunExport, SaveExport, SetColumnAccess
from onefold_common.contracts.registry import SchemaChanged
from onefold_common.contracts.resolution import (
    FirstReconciliationFinished,
    HistoryLoaded,
    ProfilesUpdated,
    ReconciliationFailed,
)
from onefold_common.contracts.wizard import StartedOver
from onefold_common.contracts.work import Failure
from onefold_common.errors import OnefoldError
from onefold_common.messaging.effects import Outcome
from onefold_common.messaging.service import Service
from onefold_export_gate import jobs, messages
from onefold_export_gate.domain import (
    column_access,
    definitions,
    lifecycle,
    relaying,
    runs,
    tidying,
)
from onefold_export_gate.state import State, view

Rule = Callable[[State, Any], Outcome[State]]

service = Service("export-gate", State, view=view)

_RULES: dict[type[Message], Rule] = {
    SaveExport: definitions.save,
    DeleteExport: definitions.delete,
    RunExport: runs.run_now,
    SetColumnAccess: column_access.set_access,
    SchemaChanged: lifecycle.schema_changed,
    StartedOver: lifecycle.started_over,
    FirstReconciliationFinished: lifecycle.first_reconciliation,
    HistoryLoaded: lifecycle.profiles_updated,
    ProfilesUpdated: lifecycle.profiles_updated,
    ReconciliationFailed: lifecycle.profiles_updated,
    messages.ScheduleCameDue: runs.came_due,
    messages.ExportRunEnded: runs.ended,
    messages.ExportsTidied: tidying.tidied,
    messages.TidyCameDue: tidying.retry,
    messages.RelayEnded: relaying.relay_ended,
}


@service.on(*_RULES)
def handle(state: State, message: Message) -> Outcome[State]:
    return relaying.with_relay(state, message, _RULES[type(message)](state, message))


def _run_failed(job: messages.WriteExport, error: OnefoldError) -> Message:
    failure = Failure.of(error)
    return messages.ExportRunEnded(
        storage=job.written.storage, run=job.written.started, failure=failure
    )


def _tidy_failed(job: messages.Tidy, error: OnefoldError) -> Message:
    failure = Failure.of(error)
    return messages.ExportsTidied(source_id=job.source.id, failure=failure)


service.job(messages.WriteExport, failed=_run_failed)(jobs.write_export)
service.job(messages.Tidy, failed=_tidy_failed)(jobs.tidy)
service.job(messages.Relay, failed=lambda *_: messages.RelayEnded(gave_up=True))(jobs.relay)
