"""The drawing of which tables each identifier type connects."""

from dataclasses import dataclass
from statistics import fmean

from onefold_common.contracts.configuration import Configuration, IdentifierType, Table
from onefold_gateway.web.paging import Search

TABLES_DRAWN = 12


@dataclass(frozen=True)
class Line:
    type: IdentifierType
    table: Table
    start: float  # down the drawing, from 0 to 100
    end: float


@dataclass(frozen=True)
class TypeMap:
    types: list[IdentifierType]
    tables: list[Table]
    lines: list[Line]
    tables_found: int


def draw_type_map(configuration: Configuration, search: Search) -> TypeMap:
    types_in = {
        table.name: {field.identifier_type or "" for field in table.identifier_fields}
        for table in configuration.used_tables
    }
    found = [
        table
        for table in configuration.used_tables
        if search.finds(table.name, *types_in[table.name], *_identifier_names(table))
    ]
    tables = sorted(found, key=lambda table: table.type != "user")[:TABLES_DRAWN]
    rank = {each.name: place for place, each in enumerate(configuration.identifier_types)}
    tables.sort(
        key=lambda table: fmean([rank.get(name, 0) for name in types_in[table.name]] or [0])
    )
    rows_of = {
        each.name: [row for row, table in enumerate(tables) if each.name in types_in[table.name]]
        for each in configuration.identifier_types
    }
    # Tables with like types sit together, and a type level with them, so that few lines cross.
    types = sorted(
        (each for each in configuration.identifier_types if rows_of[each.name]),
        key=lambda each: fmean(rows_of[each.name]),
    )
    lines = [
        Line(each, tables[row], _middle(place, len(types)), _middle(row, len(tables)))
        for place, each in enumerate(types)
        for row in rows_of[each.name]
    ]
    return TypeMap(types, tables, lines, len(found))


def _identifier_names(table: Table) -> list[str]:
    return [f"{table.name}.{field.name}" for field in table.identifier_fields]


def _middle(row: int, rows: int) -> float:
    return round(100 * (row + 0.5) / rows, 2)
