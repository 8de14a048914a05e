"""DuckDB's own functions and types as syntax nodes, and what every local source does alike."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

import duckdb
from sqlglot import exp

from onefold_common.contracts.columns import Column, Part, SourceTable
from onefold_common.warehouse.duckdb_columns import folded, relation_columns
from onefold_common.warehouse.duckdb_dialect import render
from onefold_common.warehouse.fields import find_field
from onefold_common.warehouse.protocol import LOAD_COLUMN, Source
from onefold_common.warehouse.sql import column, identifier, named, query, sql
from onefold_common.warehouse.times import as_micros

Connection = duckdb.DuckDBPyConnection


def call(function: str, *arguments: Any, **options: Any) -> exp.Expr:
    """`function(arguments, option = value)`. Python values become literals."""
    settings = [exp.EQ(this=exp.var(name), expression=_node(v)) for name, v in options.items()]
    return exp.Anonymous(this=function, expressions=[*map(_node, arguments), *settings])


def cast(value: exp.Expr, native_type: str, *, safe: bool = False) -> exp.Expr:
    """`native_type` is DuckDB's own spelling of a type, so it is passed through unparsed."""
    spelled = exp.DataType(this=exp.DType.USERDEFINED, kind=exp.var(native_type))
    return (exp.TryCast if safe else exp.Cast)(this=value, to=spelled)


def stored(held: Column) -> exp.Expr:
    """Without any collation of its own, under which aB1 might equal Ab1."""
    value = column(held.name)
    if held.native_type != "VARCHAR":
        return value
    return exp.Collate(this=value, expression=identifier("binary"))


def whole_row(columns: Sequence[Column]) -> exp.Expr:
    return call("row", *map(stored, columns))


def fitted(wanted: Sequence[Column], present: Sequence[Column]) -> list[exp.Expr]:
    """The `wanted` columns of a relation that may lack some, or hold them in a narrower type."""
    by_name = {folded(found.name): found for found in present}
    values: list[exp.Expr] = []
    for target in wanted:
        found = by_name.get(folded(target.name))
        value = stored(found) if found else exp.null()
        same = found and found.native_type == target.native_type
        values.append(named(value if same else cast(value, target.native_type), target.name))
    return values


def select_from(relation: exp.Expr, values: Sequence[exp.Expr]) -> exp.Select:
    table = relation if isinstance(relation, exp.Table | exp.Subquery) else exp.Table(this=relation)
    return exp.Select(expressions=list(values), from_=exp.From(this=table))


def fetch(connection: Connection, statement: exp.Expr) -> list[tuple[Any, ...]]:
    return connection.execute(render(statement)).fetchall()


def columns_of(connection: Connection, statement: exp.Expr) -> tuple[Column, ...]:
    return relation_columns(connection.sql(render(statement)))


def widened(connection: Connection, shapes: Sequence[Sequence[Column]]) -> tuple[Column, ...]:
    """Every column of any shape, each in a type that holds all its values."""
    merged = tuple(shapes[0])
    for shape in dict.fromkeys(map(tuple, shapes[1:])):
        if shape != merged:
            left, right = (exp.Select(expressions=fitted(side, ())) for side in (merged, shape))
            both = exp.Union(this=left, expression=right, distinct=False, by_name=True)
            merged = columns_of(connection, both)
    return merged


def thinned(rows: exp.Select, key: exp.Expr, share: float) -> exp.Select:
    """The same `share` of the rows every time, scattered by a hash of `key`."""
    if share >= 1:
        return rows
    return rows.where(call("hash", key) < int(share * 2**64), copy=False)


def recent_parts(
    source: Source, connection: Connection, table: SourceTable, time_column: str, since: datetime
) -> list[Part]:
    """A shard's name says nothing of its undated rows, so this reads the time column."""
    time = find_field(table.columns, time_column)
    if time is None or time.repeated or len(table.parts) < 2:
        return list(table.parts)
    numbers = query(
        "SELECT DISTINCT @load FROM @rows AS t WHERE COALESCE(@time >= @since, TRUE)",
        load=column(LOAD_COLUMN),
        rows=source.scan(table, {part.name: n for n, part in enumerate(table.parts)}),
        time=as_micros(time.value("t"), time.type),
        since=sql("UNIX_MICROS(@since)", since=since),
    )
    return [table.parts[number] for (number,) in sorted(fetch(connection, numbers))]


def no_rows(table: SourceTable, loads: Mapping[str, int] | None) -> exp.Query:
    values = fitted(table.columns, ())
    if loads is not None:
        values.append(named(cast(exp.null(), "BIGINT"), LOAD_COLUMN))
    return exp.Select(expressions=values).where(exp.false(), copy=False)


def _node(value: Any) -> exp.Expr:
    if isinstance(value, dict):
        pairs = [
            exp.PropertyEQ(this=exp.Literal.string(key), expression=_node(item))
            for key, item in value.items()
        ]
        return exp.Struct(expressions=pairs)
    return exp.convert(value, copy=True)
