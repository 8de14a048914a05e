"""The structure of JSON values as DuckDB reports it: a type's name, [item] or {key: member}."""

from collections.abc import Collection, Sequence
from typing import Any

from onefold_common.warehouse.duckdb_dialect import render
from onefold_common.warehouse.local.formats import holds_a_value
from onefold_common.warehouse.sql import identifier

Structure = Any

NUMBERS = ("UBIGINT", "BIGINT", "HUGEINT", "DOUBLE")  # narrowest first
_MAX_FIELDS = 200  # a nested object with more keys is a map
_MAX_DEPTH = 12
_OPAQUE = "MAP"  # kept as JSON
WRITTEN = "WRITTEN"  # text in which a number keeps every digit


def merged(left: Structure, right: Structure) -> Structure:
    if isinstance(left, dict) and isinstance(right, dict):
        return {key: merged(left.get(key, "NULL"), right.get(key, "NULL")) for key in left | right}
    if isinstance(left, list) and isinstance(right, list):
        return [merged(left[0], right[0])]
    if left in ("NULL", right):
        return right
    if right == "NULL":
        return left
    if _OPAQUE in (left, right) or isinstance(left, dict) or isinstance(right, dict):
        return _OPAQUE
    if WRITTEN in (left, right):
        return WRITTEN
    if left in NUMBERS and right in NUMBERS:
        return max(left, right, "HUGEINT", key=NUMBERS.index)
    return "JSON"


def with_objects(structure: Structure, keys: Collection[str]) -> Structure:
    """Of members that hold several types, those of these `keys` stay JSON, so a path can enter.

    Many programs write `[]`, `""` or `false` for an object that is missing.
    """
    if isinstance(structure, list):
        return [with_objects(structure[0], keys)]
    if not isinstance(structure, dict):
        return structure
    return {
        key: _OPAQUE if member == "JSON" and key in keys else with_objects(member, keys)
        for key, member in structure.items()
    }


def bounded(structure: Structure, depth: int = 1) -> Structure:
    """With the objects that would make no sensible struct left as JSON."""
    if isinstance(structure, str):
        return structure
    if depth > _MAX_DEPTH:
        return _OPAQUE
    if isinstance(structure, list):
        return [bounded(structure[0], depth + 1)]
    if not (0 < len(structure) <= _MAX_FIELDS and can_name_columns(structure)):
        return _OPAQUE
    return {key: bounded(member, depth + 1) for key, member in structure.items()}


def spelled_out(structure: Structure, path: Sequence[str]) -> Structure:
    """With the member at `path` marked as written, if it may hold numbers that are not whole."""
    if isinstance(structure, list):
        return [spelled_out(structure[0], path)]
    if isinstance(structure, dict) and path:
        return structure | {path[0]: spelled_out(structure[path[0]], path[1:])}
    return WRITTEN if structure in ("DOUBLE", "JSON") else structure


def holds_written(structure: Structure) -> bool:
    if isinstance(structure, str):
        return structure == WRITTEN
    return any(map(holds_written, structure.values() if isinstance(structure, dict) else structure))


def can_name_columns(members: dict[str, Structure]) -> bool:
    distinct = len({key.lower() for key in members if key}) == len(members)
    return distinct and not holds_a_value(members)


def native_type(structure: Structure) -> str:
    if isinstance(structure, list):
        return f"{native_type(structure[0])}[]"
    if isinstance(structure, dict):
        fields = (f"{render(identifier(k))} {native_type(held)}" for k, held in structure.items())
        return f"STRUCT({', '.join(fields)})"
    # Text holds a number here and a string there without losing either.
    if structure in ("JSON", "NULL", WRITTEN):
        return "VARCHAR"
    return "JSON" if structure == _OPAQUE else str(structure)
