"""The structure of JSON values as DuckDB reports it: a type's name, [item] or {key: member}."""

from collections.abc import Collection, Sequence
from typing import Any

from onefold_common.warehouse.duckdb_dialect import quoted
from onefold_common.warehouse.local.formats import holds_a_value

Structure = Any

NUMBERS = ("UBIGINT", "BIGINT", "HUGEINT", "DOUBLE")  # narrowest first
_MAX_FIELDS = 200  # a nested object with more keys is a map
_MAX_DEPTH = 12
_OPAQUE = "MAP"  # kept as JSON
MIXED = "JSON"  # of several types, and so read as text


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
    if left in NUMBERS and right in NUMBERS:
        return max(left, right, "HUGEINT", key=NUMBERS.index)
    return MIXED


def with_objects(structure: Structure, keys: Collection[str]) -> Structure:
    """Of members that hold several types, those of these `keys` stay JSON, so a path can enter.

    Many programs write `[]`, `""` or `false` for an object that is missing.
    """
    if isinstance(structure, list):
        return [with_objects(structure[0], keys)]
    if not isinstance(structure, dict):
        return structure
    return {
        key: _OPAQUE if member == MIXED and key in keys else with_objects(member, keys)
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


def without_floats(structure: Structure, path: Sequence[str]) -> tuple[Structure, bool]:
    """With text at `path` in place of floats, and whether it may hold any."""
    if isinstance(structure, list):
        item, may = without_floats(structure[0], path)
        return [item], may
    if isinstance(structure, dict) and path:
        member, may = without_floats(structure[path[0]], path[1:])
        return structure | {path[0]: member}, may
    return MIXED if structure == "DOUBLE" else structure, structure in ("DOUBLE", MIXED, _OPAQUE)


def can_name_columns(members: dict[str, Structure]) -> bool:
    distinct = len({key.lower() for key in members if key}) == len(members)
    return distinct and not holds_a_value(members)


def native_type(structure: Structure) -> str:
    if isinstance(structure, list):
        return f"{native_type(structure[0])}[]"
    if isinstance(structure, dict):
        fields = (f"{quoted(k)} {native_type(held)}" for k, held in structure.items())
        return f"STRUCT({', '.join(fields)})"
    # Text holds a number here and a string there without losing either.
    if structure in (MIXED, "NULL"):
        return "VARCHAR"
    return "JSON" if structure == _OPAQUE else str(structure)
