"""DuckDB's column types in the terms that every warehouse shares."""

import duckdb
from duckdb.sqltypes import DuckDBPyType

from onefold_common.contracts.columns import Column, DataType

_SPELLINGS: dict[DataType, str] = {
    "string": "varchar uuid enum",
    "integer": "tinyint smallint integer bigint utinyint usmallint uinteger",
    "decimal": "decimal ubigint hugeint uhugeint",  # the last three outgrow INT64
    "float": "float double",
    "boolean": "boolean",
    "date": "date",
    "datetime": "timestamp timestamp_s timestamp_ms timestamp_ns",
    "time": "time",
    "bytes": "blob",
    "struct": "struct",
}
_TYPES: dict[str, DataType] = {
    "timestamp with time zone": "timestamp",
    **{name: data_type for data_type, names in _SPELLINGS.items() for name in names.split()},
}
_LISTS = ("list", "array")


def folded(name: str) -> str:
    """DuckDB ignores the case of ASCII letters only, so É and é are two names."""
    return name.encode().lower().decode()


def relation_columns(relation: duckdb.DuckDBPyRelation) -> tuple[Column, ...]:
    return tuple(map(_column, relation.columns, relation.types))


def _column(name: str, native: DuckDBPyType) -> Column:
    repeated = native.id in _LISTS
    item = native.children[0][1] if repeated else native
    assert isinstance(item, DuckDBPyType)
    data_type = "json" if str(item) == "JSON" else _TYPES.get(item.id, "other")
    members = item.children if data_type == "struct" else []
    return Column(
        name=name,
        type=data_type,
        native_type=str(native),
        repeated=repeated,
        fields=tuple(_column(key, held) for key, held in members if isinstance(held, DuckDBPyType)),
    )
