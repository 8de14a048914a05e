"""Saving and deleting exports."""

from collections import defaultdict
from hashlib import sha256

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.exports import Definition, DeleteExport, Export, SaveExport
from onefold_common.contracts.registry import UserFieldsInUse
from onefold_common.exports.catalogue import Catalogue
from onefold_common.exports.checks import check_settings
from onefold_common.messaging.effects import Outcome, Refused
from onefold_export_gate.domain import schedules
from onefold_export_gate.domain.tidying import tidy
from onefold_export_gate.state import State, Written

MAX_EXPORTS = 1000


def save(state: State, command: SaveExport) -> Outcome[State]:
    source, configuration = state.active(command)
    definition = command.definition
    before = state.export(command.export_id) if command.revision else None
    if (current := state.exports.get(command.export_id)) and current.revision != command.revision:
        cause = f"{current.author} has changed {current.definition.name} since you opened it."
        raise Refused("conflict", cause, "Reload it, then make your change again.")
    if before:
        _require_same_purpose(before.definition, definition)
    elif len(state.exports) >= MAX_EXPORTS:
        cause = f"A customer can have {MAX_EXPORTS} exports."
        raise Refused("invalid", cause, "Delete some that you no longer need.")
    check_settings(definition, configuration, state.opened)
    # A field that was hidden after the export took it up stays usable there.
    new_fields = definition.used_fields - (before.definition.used_fields if before else set())
    Catalogue(configuration, definition.table).require_visible(new_fields)

    export = Export(
        id=command.export_id,
        revision=command.revision + 1,
        definition=definition,
        author=command.actor,
        saved_at=command.time,
        runs=before.runs if before else (),
        last_scheduled_run=before.last_scheduled_run if before else None,
    )
    if before and before.definition.schedule == definition.schedule:
        export = export.but(next_run=before.next_run, due=before.due)
    else:
        next_run = schedules.first(definition.schedule, command.time, export.last_scheduled_run)
        export = export.but(next_run=next_run)
    if not before:
        written = Written(
            source=source,
            export_id=export.id,
            storage=f"bpp_export_{sha256(f'{source.id}/{command.id}'.encode()).hexdigest()[:12]}",
            batched=definition.kind == "signal",
            key_fields=_key_fields(definition, configuration),
        )
        state = state.with_written(written)
    state = state.with_export(export)
    return Outcome(state, schedules.timer(export), fields_in_use(state))


def delete(state: State, command: DeleteExport) -> Outcome[State]:
    state.active(command)
    export = state.export(command.export_id)
    written = state.written_by(export.id).but(deleted=True)
    others = {key: other for key, other in state.exports.items() if key != export.id}
    state = state.with_written(written).but(exports=others)
    return Outcome(state, schedules.no_timer(export), fields_in_use(state), *tidy(state))


def fields_in_use(state: State) -> UserFieldsInUse:
    uses = defaultdict(list)
    for export in state.exports.values():
        if export.definition.table is None:
            for field in sorted(export.definition.used_fields):
                uses[field].append(export.definition.name)
    return UserFieldsInUse(
        datasource=state.source.id if state.source else "",
        uses={field: tuple(names) for field, names in uses.items()},
    )


def _require_same_purpose(before: Definition, after: Definition) -> None:
    if before.kind != after.kind:
        raise Refused("invalid", "An export's kind cannot change.", "Create another export.")
    if before.destination != after.destination:
        raise Refused(
            "invalid",
            "An export's runs are made for its destination, so that cannot change.",
            "Create another export.",
        )
    if before.table != after.table:
        raise Refused(
            "invalid",
            "A signal remembers what it has sent, so its table cannot change.",
            "Create another signal.",
        )


def _key_fields(definition: Definition, configuration: Configuration) -> tuple[str, ...]:
    """Fixed when a signal is made: an identifier added later must not make old events look new."""
    table = Catalogue(configuration, definition.table).table
    return tuple(field.name for field in table.identifier_fields) if table else ()
