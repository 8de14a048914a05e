"""An uploaded configuration, completed from the registry where it says nothing."""

from typing import TypeVar

from onefold_common.contracts.add_only import refuse_changes
from onefold_common.contracts.configuration import (
    Configuration,
    IdentifierType,
    Table,
    TableField,
    UserField,
)
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.registry import UploadConfiguration
from onefold_common.editing.apply import column_name, known_region
from onefold_common.editing.differences import differences
from onefold_common.editing.following import follow_table_types
from onefold_common.editing.history import Author
from onefold_common.editing.junk import require_sealed
from onefold_common.editing.omissions import with_omitted_settings
from onefold_common.messaging.effects import Outcome, Refused
from onefold_schema_registry.domain.state import Registry
from onefold_schema_registry.domain.versions import commit

Presented = TypeVar("Presented", TableField, UserField)


def upload(registry: Registry, command: UploadConfiguration) -> Outcome[Registry]:
    source, registered = registry.registered(command)
    for kind in command.configuration.identifier_types:
        require_sealed(kind)
    completed = _completed(with_omitted_settings(command.configuration, registered), registered)
    known_region(completed.default_phone_region)
    # Uploads of one downloaded file are one line of work, and do not conflict with each other.
    origin = command.configuration.based_on
    seen = _version_in(origin, source) or command.revision
    subjects = (difference.subject for difference in differences(registered, completed))
    if seen is not None and (
        overtaken := registry.history.clash(subjects, Author.of(command, origin), seen)
    ):
        raise Refused(
            "conflict",
            f"{overtaken} since version {seen}, and this file would undo that.",
            "Download the configuration again, and edit that.",
        )
    return commit(
        registry, command, completed, seen=seen, editor=origin, summary="Uploaded a configuration"
    )


def _version_in(based_on: str | None, source: Datasource) -> int | None:
    """None for a file that was written by hand, or downloaded from another datasource."""
    datasource, _, version = (based_on or "").rpartition("/")
    return int(version) if datasource == source.id and version.isdecimal() else None


def _completed(uploaded: Configuration, registered: Configuration) -> Configuration:
    types = {kind.name: kind for kind in registered.identifier_types}
    tables = {table.name: table for table in registered.tables}
    listed = {table.name for table in uploaded.tables}
    completed = uploaded.but(
        based_on=None,
        identifier_types=tuple(
            _completed_type(kind, types.get(kind.name)) for kind in uploaded.identifier_types
        ),
        tables=(
            *(_completed_table(table, tables.get(table.name)) for table in uploaded.tables),
            *(t for t in registered.tables if t.type == "unused" and t.name not in listed),
        ),
    )
    if uploaded.user_model is not None:
        known = {field.name: field for field in registered.user_model or ()}
        for name in sorted({field.name for field in uploaded.user_model} - known.keys()):
            column_name(name)
        model = tuple(_presented(field, known.get(field.name)) for field in uploaded.user_model)
        return completed.but(user_model=model)
    with_model = completed.but(user_model=registered.user_model)
    return follow_table_types(registered, with_model, {})[0]


def _completed_type(kind: IdentifierType, known: IdentifierType | None) -> IdentifierType:
    if known is None:
        return kind
    suggestion = {"suggested_role": known.suggested_role or known.role, "evidence": known.evidence}
    return kind.model_copy(update=suggestion)


def _completed_table(table: Table, known: Table | None) -> Table:
    fields = {field.name: field for field in known.fields} if known else {}
    listed = {field.name for field in table.fields}
    left_out = [field for field in fields.values() if field.name not in listed]
    # A table that states its fields' types is a whole listing, as downloaded; a short one, as
    # people write by hand, names only identifiers.
    if known and known.type != "unused" and any(field.data_type for field in table.fields):
        refuse_changes([f"{table.name}.{f.name} cannot be removed or renamed." for f in left_out])
    completed = [_completed_field(field, fields.get(field.name)) for field in table.fields]
    completed += [field.but(identifier_type=None) for field in left_out]
    places = {name: place for place, name in enumerate(fields)}
    completed.sort(key=lambda field: places.get(field.name, len(places)))
    update: dict[str, object] = {"fields": tuple(completed)}
    if known and table.time_column == known.time_column:
        update["time_format"] = table.time_format or known.time_format
    return table.model_copy(update=update)


def _completed_field(field: TableField, known: TableField | None) -> TableField:
    if known and field.data_type is None:
        facts = {"data_type", "repeated", "looks_shared", "evidence", "doubtful"}
        field = field.model_copy(update={fact: getattr(known, fact) for fact in facts})
    return _presented(field, known)


def _presented(field: Presented, known: Presented | None) -> Presented:
    """An entry with no label says nothing of how the field is shown, unless it hides it."""
    if field.label:
        return field
    if known is None:
        return field.but(label=field.name)
    return field.but(
        label=known.label,
        description=field.description or known.description,
        visible=field.visible and known.visible,
    )
