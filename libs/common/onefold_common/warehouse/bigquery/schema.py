"""BigQuery's schemas: as onefold's columns, joined with each other, and read as one another."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from google.cloud.bigquery import SchemaField
from sqlglot import exp

from onefold_common.contracts.columns import Column, DataType
from onefold_common.warehouse.fields import as_text
from onefold_common.warehouse.protocol import Row
from onefold_common.warehouse.sql import column, identifier, named, sql

Schema = Sequence[SchemaField]

_LEGACY = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "RECORD": "STRUCT"}
_TYPES: dict[str, DataType] = {
    "STRING": "string", "INT64": "integer", "FLOAT64": "float", "NUMERIC": "decimal",
    "BIGNUMERIC": "decimal", "BOOL": "boolean", "DATE": "date", "DATETIME": "datetime",
    "TIMESTAMP": "timestamp", "TIME": "time", "BYTES": "bytes", "JSON": "json", "STRUCT": "struct",
}  # fmt: skip
_NUMBERS = ("INT64", "NUMERIC", "BIGNUMERIC", "FLOAT64")  # each is coerced to those after it


def kind(field: SchemaField) -> str:
    return str(_LEGACY.get(field.field_type, field.field_type))


def to_column(field: SchemaField) -> Column:
    return Column(
        name=field.name,
        type=_TYPES.get(kind(field), "other"),
        native_type=spelled(field),
        repeated=_repeated(field),
        fields=tuple(map(to_column, field.fields)),
    )


def to_field(described: Column) -> SchemaField:
    native = described.native_type.removeprefix("ARRAY<").rstrip(">")
    name, _, element = native.partition("<")
    return SchemaField(
        described.name,
        name,
        "REPEATED" if described.repeated else "NULLABLE",
        fields=[to_field(each) for each in described.fields],
        range_element_type=element if name == "RANGE" else None,
    )


def spelled(field: SchemaField) -> str:
    text = kind(field)
    if field.fields:
        members = (
            f"{identifier(each.name).sql('bigquery')} {spelled(each)}" for each in field.fields
        )
        text = f"STRUCT<{', '.join(members)}>"
    elif field.range_element_type:
        text = f"RANGE<{field.range_element_type.element_type}>"
    return f"ARRAY<{text}>" if _repeated(field) else text


def by_name(schema: Schema) -> dict[str, SchemaField]:
    return {field.name.lower(): field for field in schema}


def extended(schema: Schema, other: Schema) -> list[SchemaField]:
    """`schema` and, at any depth, the fields that only `other` has: what a table may become."""
    return _joined(schema, other, lambda field, _: field)


def common(schemas: Iterable[Schema]) -> list[SchemaField]:
    """A schema that can hold the rows of each. Types that clash become a wider number, or text."""
    result: list[SchemaField] = []
    for schema in schemas:
        result = _joined(result, schema, _wider)
    return result


def fits(schema: Schema, wider: Schema) -> bool:
    """Whether `wider` has every field of `schema`, with the same type."""
    others = by_name(wider)
    return all(
        (other := others.get(field.name.lower())) is not None
        and _alike(field, other)
        and fits(field.fields, other.fields)
        for field in schema
    )


def select_as(wanted: Schema, held: Schema, alias: str) -> list[exp.Expr]:
    """The columns of `alias`, which has the schema `held`, in the names and types of `wanted`."""
    fields = by_name(held)
    return [
        named(
            _converted(column(field.name, alias), fields.get(field.name.lower()), field), field.name
        )
        for field in wanted
    ]


def row_reader(schema: Schema) -> Callable[[Iterable[Any]], Row]:
    """The library parses JSON columns; every warehouse returns them as text."""
    parsed = {index for index, field in enumerate(schema) if spelled(field) == "JSON"}
    if not parsed:
        return tuple
    return lambda row: tuple(
        json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        if index in parsed and value is not None
        else value
        for index, value in enumerate(row)
    )


def _joined(
    schema: Schema, other: Schema, settle: Callable[[SchemaField, SchemaField], SchemaField]
) -> list[SchemaField]:
    result = by_name(schema)
    for name, field in by_name(other).items():
        held = result.get(name)
        if held is None:
            result[name] = _optional(field)
        elif not _alike(held, field):
            result[name] = settle(held, field)
        elif held.fields:
            result[name] = _with_fields(held, _joined(held.fields, field.fields, settle))
    return list(result.values())


def _optional(field: SchemaField) -> SchemaField:
    return SchemaField(
        field.name,
        field.field_type,
        "REPEATED" if _repeated(field) else "NULLABLE",
        fields=[_optional(each) for each in field.fields],
        range_element_type=field.range_element_type,
    )


def _with_fields(field: SchemaField, fields: Schema) -> SchemaField:
    members = [each.to_api_repr() for each in fields]
    return SchemaField.from_api_repr({**field.to_api_repr(), "fields": members})


def _wider(one: SchemaField, other: SchemaField) -> SchemaField:
    if spelled(one) in _NUMBERS and spelled(other) in _NUMBERS:
        return SchemaField(one.name, max(kind(one), kind(other), key=_NUMBERS.index))
    return SchemaField(one.name, "STRING")


def _converted(
    value: exp.Expr, held: SchemaField | None, wanted: SchemaField, depth: int = 0
) -> exp.Expr:
    if held is None:
        return _cast(exp.Null(), wanted)
    if not _alike(held, wanted):
        if spelled(wanted) == "STRING":
            whole = _repeated(held) or kind(held) == "JSON"
            return as_text(value, "other" if whole else to_column(held).type)
        return _cast(value, wanted)
    if spelled(held) == spelled(wanted) and not _collated(held):
        return value
    if not _repeated(wanted):
        return _item(value, held, wanted, depth)
    item, at = f"_element{depth}", f"_at{depth}"
    return sql(
        f"ARRAY(SELECT @item FROM UNNEST(@items) AS {item} WITH OFFSET AS {at} ORDER BY {at})",
        item=_item(exp.column(item), held, wanted, depth + 1),
        items=value,
    )


def _item(value: exp.Expr, held: SchemaField, wanted: SchemaField, depth: int) -> exp.Expr:
    if not wanted.fields:
        return sql("COLLATE(@value, '')", value=value)  # or 'aB1' would equal 'Ab1'
    fields = by_name(held.fields)
    members = [
        exp.PropertyEQ(
            this=identifier(field.name),
            expression=_converted(
                exp.Dot(this=value.copy(), expression=identifier(field.name)),
                fields.get(field.name.lower()),
                field,
                depth,
            ),
        )
        for field in wanted.fields
    ]
    return sql("IF(@old IS NULL, NULL, @new)", old=value, new=exp.Struct(expressions=members))


def _cast(value: exp.Expr, field: SchemaField) -> exp.Expr:
    return exp.Cast(this=value, to=exp.DataType.build(spelled(field), dialect="bigquery"))


def _collated(field: SchemaField) -> bool:
    return bool(field.to_api_repr().get("collation")) or any(map(_collated, field.fields))


def _alike(one: SchemaField, other: SchemaField) -> bool:
    return kind(one) == kind(other) and _repeated(one) == _repeated(other)


def _repeated(field: SchemaField) -> bool:
    return bool(field.mode == "REPEATED")
