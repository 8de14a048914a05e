"""Opening an email or phone column, on the record."""

from onefold_common.contracts.exports import (
    AccessRecord,
    ColumnAccessChanged,
    ColumnChoice,
    SetColumnAccess,
)
from onefold_common.exports.access import contact_columns
from onefold_common.messaging.effects import Outcome, Refused
from onefold_export_gate.state import State

_LOGGED = 5000


def set_access(state: State, command: SetColumnAccess) -> Outcome[State]:
    source, configuration = state.active(command)
    column = (command.table, command.field, command.purpose)
    others = tuple(r for r in state.opened if (r.table, r.field, r.purpose) != column)
    was_open = len(others) < len(state.opened)
    if not was_open and column[:2] not in contact_columns(configuration):
        cause = f"{command.table}.{command.field} is not an email or phone identifier column."
        raise Refused("not_found", cause, "Other columns are open already.")
    if was_open == command.open:
        return Outcome(state)
    change = command.model_dump(include={*ColumnChoice.model_fields, "actor"})
    record = AccessRecord(**change, time=command.time)
    state = state.but(
        opened=(*others, record) if command.open else others,
        access_log=(record, *state.access_log)[:_LOGGED],
    )
    return Outcome(state, ColumnAccessChanged(**change, datasource=source.id))
