"""Dotted paths into a table's columns, and the SQL that reads them."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from onefold_common.contracts.columns import Column, DataType
from onefold_common.warehouse.sql import column, identifier, query, sql

# From here on, one float stands for several integers, and so for several people.
_EXACT_FLOATS = 2**53
_EXACT_SINGLES = 2**24


class FieldPath(NamedTuple):
    name: str
    steps: tuple[Column, ...]
    key: str | None = None  # an entry of a key-value list, or a path inside JSON

    @property
    def keyed(self) -> bool:
        """Whether this is a whole key-value list, such as GA4's `event_params`."""
        return self.key is None and _is_key_value_list(self.steps[-1])

    @property
    def type(self) -> DataType:
        return self.steps[-1].type if self.key is None else "string"

    @property
    def repeated(self) -> bool:
        return any(step.repeated for step in self.steps[:-1]) or self._leaf_is_array

    @property
    def _leaf_is_array(self) -> bool:
        leaf = self.steps[-1]
        return leaf.repeated and (self.key is None or leaf.type == "json")

    def value(self, table_alias: str | None = None) -> exp.Expr:
        """The field's value; an array, without nulls, if it is repeated."""
        return self._read(table_alias, lambda value: value)

    def text(self, table_alias: str | None = None) -> exp.Expr:
        """`value`, as text."""
        if self.key is not None:
            return self._read(table_alias, lambda value: as_text(value, "string"))
        return self._read(table_alias, lambda value: _text_of(value, self.steps[-1]))

    def _read(self, table_alias: str | None, convert: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
        value: exp.Expr = column(self.steps[0].name, table_alias)
        arrays: list[exp.Unnest] = []
        for depth, step in enumerate(self.steps):
            if depth:
                value = _member(value, step.name)
            if step.repeated and (depth < len(self.steps) - 1 or self._leaf_is_array):
                item = f"_item{len(arrays)}"
                alias = exp.TableAlias(columns=[exp.to_identifier(item)])
                arrays.append(exp.Unnest(expressions=[value], alias=alias))
                value = exp.column(item)
        if self.key is not None:
            value = _entry(value, self.steps[-1], self.key)
        value = convert(value)
        if not arrays:
            return value
        items = query("SELECT @value WHERE @value IS NOT NULL", value=value)
        items.set("from_", exp.From(this=arrays[0]))
        items.set("joins", [exp.Join(this=array, kind="CROSS") for array in arrays[1:]])
        return exp.Array(expressions=[items])


def fields(columns: Sequence[Column]) -> list[FieldPath]:
    """Every leaf. A key-value list and a JSON column are one leaf each."""

    def leaves(above: tuple[Column, ...], level: Sequence[Column]) -> Iterator[FieldPath]:
        for step in level:
            steps = (*above, step)
            if step.fields and not _is_key_value_list(step):
                yield from leaves(steps, step.fields)
            else:
                yield FieldPath(".".join(step.name for step in steps), steps)

    return list(leaves((), columns))


def find_field(columns: Sequence[Column], path: str) -> FieldPath | None:
    """Resolve a dotted path. Names may hold dots themselves; letter case counts only in keys."""

    def descend(above: tuple[Column, ...], level: Sequence[Column], rest: str) -> FieldPath | None:
        for step in sorted(level, key=lambda step: (-len(step.name), step.name != rest)):
            head, tail = rest[: len(step.name)], rest[len(step.name) :]
            if head.lower() != step.name.lower() or tail[:1] not in ("", "."):
                continue
            if not tail:
                return FieldPath(path, (*above, step))
            if step.type == "json" or _is_key_value_list(step):
                return FieldPath(path, (*above, step), key=tail[1:])
            if found := descend((*above, step), step.fields, tail[1:]):
                return found
        return None

    return descend((), columns, path)


def as_text(value: exp.Expr, data_type: DataType, exact: int = _EXACT_FLOATS) -> exp.Expr:
    """One spelling of a value, whatever its type: 123 and 123.0 are both '123'."""
    match data_type:
        case "string":
            text = "CAST(@value AS STRING)"  # DuckDB's UUID and ENUM count as strings
        case "float":
            text = """CASE WHEN NOT ABS(@value) < @exact THEN NULL
                           WHEN @value = FLOOR(@value) THEN CAST(CAST(@value AS INT64) AS STRING)
                           ELSE CAST(@value AS STRING) END"""
        case "decimal":
            text = r"REGEXP_REPLACE(CAST(@value AS STRING), r'(?:(\.\d*[1-9])|\.)0*$', r'\1')"
        case "bytes":
            text = "TO_HEX(@value)"
        case "json":
            text = "JSON_VALUE(@value, '$')"
        case "struct" | "other":
            text = "NULLIF(TO_JSON_STRING(@value), 'null')"
        case _:
            text = "CAST(@value AS STRING)"
    return sql(text, value=value, exact=exact)


def _text_of(value: exp.Expr, held: Column) -> exp.Expr:
    single = held.native_type.partition("[")[0] == "FLOAT"  # DuckDB's; BigQuery has only FLOAT64
    return as_text(value, held.type, _EXACT_SINGLES if single else _EXACT_FLOATS)


def _is_key_value_list(step: Column) -> bool:
    return step.repeated and sorted(field.name for field in step.fields) == ["key", "value"]


def _member(value: exp.Expr, name: str) -> exp.Expr:
    return exp.Dot(this=value.copy(), expression=identifier(name))


def _entry(value: exp.Expr, step: Column, key: str) -> exp.Expr:
    if step.type == "json":
        path = "$" + "".join(f".{json.dumps(name, ensure_ascii=False)}" for name in key.split("."))
        entry = sql("JSON_VALUE(@value, '$')", value=value)  # only it takes quoted keys
        entry.set("expression", exp.Literal.string(path))
        return entry
    held = next(field for field in step.fields if field.name == "value")
    entry = sql("_entry.value")
    spellings = [
        _text_of(_member(entry, field.name), field)
        for field in held.fields
        if field.name.endswith("_value")  # GA4 keeps `set_timestamp_micros` beside them
    ] or [_text_of(entry, held)]
    return sql(
        "(SELECT MIN(COALESCE(@texts)) FROM UNNEST(@entries) AS _entry WHERE _entry.key = @key)",
        texts=spellings,
        entries=value,
        key=key,
    )
