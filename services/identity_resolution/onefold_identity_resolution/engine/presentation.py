"""The part of a configuration that applies at once, with no reconciliation."""

from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.configuration import Configuration, Table, TableField


def with_presentation(applied: Configuration, latest: Configuration) -> Configuration:
    """`applied`, with the labels, descriptions, visibility and user model of `latest`."""
    newer = {table.name: table for table in latest.used_tables}
    tables = tuple(
        _relabelled(table, newer[table.name]) if table.name in newer else table
        for table in applied.tables
    )
    used = {table.name for table in applied.used_tables}
    index = SourceIndex(latest)
    model = latest.user_model and tuple(
        field.but(sources=sources)
        for field in latest.user_model
        # The others wait for the update that loads their tables.
        if (sources := tuple(s for s in field.sources if index.split(s)[0] in used))
    )
    return applied.but(tables=tables, user_model=model)


def _relabelled(table: Table, newer: Table) -> Table:
    types = {field.name: field.identifier_type for field in table.fields}
    fields: dict[str, TableField] = {field.name: field for field in table.fields}
    for field in newer.fields:
        fields[field.name] = field.but(identifier_type=types.get(field.name))
    return table.but(fields=tuple(fields.values()))
