"""Once activated, a schema only grows: nothing in it is renamed, retyped or removed."""

from collections.abc import Iterator

from onefold_common.contracts.checks import in_short
from onefold_common.contracts.configuration import Configuration, Table
from onefold_common.errors import BadInput


def require_add_only(registered: Configuration, proposed: Configuration) -> None:
    """Raise BadInput naming what `proposed` renames, retypes or removes.

    An ordinary field that is not listed is not removed: a file needs to list only identifiers.
    """
    refuse_changes(list(_changes(registered, proposed)))


def refuse_changes(changes: list[str]) -> None:
    if changes:
        raise BadInput(
            f"The schema is add-only. {in_short(changes)}",
            "Undo that change, or start over with a new configuration.",
        )


def _changes(registered: Configuration, proposed: Configuration) -> Iterator[str]:
    in_use = {
        field.identifier_type
        for table in registered.used_tables
        for field in table.identifier_fields
    }
    formats = {kind.name: kind.format for kind in proposed.identifier_types}
    for kind in registered.identifier_types:
        if kind.name not in in_use:
            continue
        if kind.name not in formats:
            yield f"The identifier type {kind.name} cannot be removed or renamed."
        elif formats[kind.name] != kind.format:
            yield f"The identifier type {kind.name} cannot change its format from {kind.format}."

    tables = {table.name: table for table in proposed.used_tables}
    for table in registered.used_tables:
        if table.name not in tables:
            yield f"The table {table.name} cannot be removed, renamed or marked unused."
        elif tables[table.name] is not table:
            yield from _table_changes(table, tables[table.name])


def _table_changes(old: Table, new: Table) -> Iterator[str]:
    if new.type != old.type:
        yield f"The table {old.name} cannot change its type from {old.type} to {new.type}."
    if old.time_column and new.time_column != old.time_column:
        yield f"The table {old.name} cannot change its time column from {old.time_column}."
    fields = {field.name: field for field in new.fields}
    for field in old.fields:
        name, kept = f"{old.name}.{field.name}", fields.get(field.name)
        if kept is None:
            if field.identifier_type:
                yield f"The identifier {name} cannot be removed or renamed."
        elif field.identifier_type and kept.identifier_type != field.identifier_type:
            yield f"{name} cannot change its identifier type from {field.identifier_type}."
        elif field.data_type and kept.data_type and kept.data_type != field.data_type:
            yield f"{name} cannot be retyped from {field.data_type} to {kept.data_type}."
