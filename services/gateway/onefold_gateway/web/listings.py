"""The rows that pages list from a configuration: those a search finds, the doubtful first."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from onefold_common.contracts.configuration import (
    Configuration,
    IdentifierType,
    Table,
    TableField,
    UserField,
)
from onefold_gateway.web.paging import Search


class Column(NamedTuple):
    table: Table
    field: TableField

    @property
    def name(self) -> str:
        return f"{self.table.name}.{self.field.name}"


def doubts(configuration: Configuration) -> dict[int, int]:
    """How many proposals the analysis was unsure of, by step."""
    fields = [field for table in configuration.used_tables for field in table.fields]
    proposals = (
        configuration.tables,
        (*fields, *configuration.identifier_types),
        configuration.user_model or (),
    )
    return {step: sum(each.doubtful for each in made) for step, made in enumerate(proposals, 1)}


def tables(configuration: Configuration, search: Search) -> list[Table]:
    found = [table for table in configuration.tables if search.finds(table.name)]
    order = ("user", "event", "unused")
    return sorted(found, key=lambda table: (not table.doubtful, order.index(table.type)))


def identifier_columns(configuration: Configuration, search: Search) -> list[Column]:
    """Then those that the analysis had a reason to leave out."""
    found = [
        Column(table, field)
        for table in configuration.used_tables
        for field in table.fields
        if (field.identifier_type or field.evidence)
        and search.finds(f"{table.name}.{field.name}", field.identifier_type or "")
    ]
    return sorted(found, key=lambda each: (not each.field.doubtful, not each.field.identifier_type))


def identifier_types(
    configuration: Configuration, search: Search | None = None
) -> list[tuple[IdentifierType, list[Column]]]:
    columns = defaultdict(list)
    for table in configuration.used_tables:
        for field in table.identifier_fields:
            columns[field.identifier_type].append(Column(table, field))
    types = sorted(configuration.identifier_types, key=lambda each: not each.doubtful)
    return [
        (each, columns[each.name])
        for each in types
        if not search or search.finds(each.name, *(column.name for column in columns[each.name]))
    ]


def user_fields(configuration: Configuration, search: Search) -> list[UserField]:
    model = configuration.user_model or ()
    if only := [field for field in model if field.name == search.query.get("field")]:
        return only
    found = [field for field in model if search.finds(field.name, field.label, *field.sources)]
    return sorted(found, key=lambda field: not field.doubtful)


def columns(among: Iterable[Table], search: Search) -> list[Column]:
    return [
        Column(table, field)
        for table in among
        for field in table.fields
        if search.finds(f"{table.name}.{field.name}", field.label, field.description)
    ]
