"""JSON Lines files. Their structure is taken from every row, and no string becomes a number."""

import json
from collections.abc import Sequence
from typing import Any

from sqlglot import exp

from onefold_common.errors import BadInput
from onefold_common.warehouse.duckdb_dialect import render
from onefold_common.warehouse.local.formats import Batch, Shape, broken, line_number
from onefold_common.warehouse.local.inference import EMPTY, choose, infer, still_possible
from onefold_common.warehouse.local.layout import MAX_COLUMNS, read_head
from onefold_common.warehouse.local.listing import File
from onefold_common.warehouse.local.nodes import (
    Connection,
    call,
    cast,
    columns_of,
    fetch,
    select_from,
    thinned,
)
from onefold_common.warehouse.local.readings import READINGS, reading
from onefold_common.warehouse.sql import column, identifier, named, sql

Structure = Any  # as DuckDB gives it: a type's name, [structure] or {key: structure}

_MAX_FIELDS = 200  # a nested object with more keys is a map, and stays JSON
_MAX_DEPTH = 12
_NUMBERS = ("UBIGINT", "BIGINT", "HUGEINT", "DOUBLE")  # narrowest first
_TIMES = [name for name, read in READINGS.items() if read.type in ("date", "datetime", "timestamp")]
_KINDS = {
    "NULL": [],
    "BOOLEAN": ["boolean"],
    "VARCHAR": _TIMES,
    **{number: ["integer", "float"] for number in _NUMBERS},
}


def is_document(table: str, files: Sequence[File]) -> bool:
    """A lone .json file that holds no rows: a configuration, say."""
    if len(files) > 1 or files[0].name.lower() != f"{table}.json".lower():
        return False
    try:
        lines = read_head(files[0]).strip().splitlines()
    except BadInput:
        return False
    return not lines or not (lines[0].startswith("[") or (lines[1:] and lines[0].endswith("}")))


class JsonLines:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        structure, old = _notes(before) if before else ({}, {})
        objects = call("read_json_objects", _patterns(files), **_options(files))
        summary = [call("json_group_structure", column("json")), sql("COUNT(*)")]
        ((found, rows),) = fetch(self._connection, select_from(objects, summary))
        structure = _bounded(_merged(structure, json.loads(found or "{}")), 0)
        _check(files[0], structure)
        possible = {
            name: [kind for kind in still_possible(old.get(name, EMPTY)) if kind in kinds]
            for name, inner in structure.items()
            if isinstance(inner, str)
            for kinds in [_KINDS.get(inner, [])]
        }
        chosen = {}
        if possible:
            texts = select_from(_reader(files, structure), [exp.Star()])
            chosen = choose(infer(self._connection, texts, possible)[0], old)
        nulls = [
            _value(cast(exp.null(), _native(inner, top=True)), name, chosen)
            for name, inner in structure.items()
        ]
        columns = columns_of(self._connection, exp.Select(expressions=nulls))
        notes = {"structure": json.dumps(structure), "readings": json.dumps(chosen)}
        return Shape(columns, rows, notes)

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        structure, chosen = _notes(shape)
        values = [_value(column(c.name, "t"), c.name, chosen) for c in shape.columns]
        table = exp.Table(
            this=_reader(files, structure), alias=exp.TableAlias(this=identifier("t"))
        )
        return [Batch(files, select_from(table, values))]

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]:
        (batch,) = self.read(files, shape)
        whole_row = call("row", *(column(c.name, "t") for c in shape.columns))
        return [Batch(files, thinned(batch.rows, whole_row, rows / shape.rows))]

    def fault(self, file: File, message: str) -> BadInput:
        if "maximum_object_size" in message:
            return broken(file, "has a row of more than 16 MiB", "Write one object a line.")
        remedy = "Write one JSON object a line, in UTF-8, with each key once."
        return broken(file, "is not valid JSON", remedy, line_number(message))


def _notes(shape: Shape) -> tuple[Structure, dict[str, str]]:
    return json.loads(shape.notes["structure"]), json.loads(shape.notes["readings"])


def _value(raw: exp.Expr, name: str, chosen: dict[str, str]) -> exp.Expr:
    return reading(chosen[name]).value(raw, name) if name in chosen else named(raw, name)


def _patterns(files: Sequence[File]) -> list[str]:
    return [file.pattern for file in files]


def _options(files: Sequence[File]) -> dict[str, Any]:
    is_array = read_head(files[0]).lstrip().startswith("[")
    return {"format": "array" if is_array else "newline_delimited", "hive_partitioning": False}


def _reader(files: Sequence[File], structure: Structure) -> exp.Expr:
    columns = {name: _native(inner, top=True) for name, inner in structure.items()}
    return call("read_json", _patterns(files), columns=columns, records="true", **_options(files))


def _check(file: File, structure: Structure) -> None:
    if not isinstance(structure, dict) or not structure:
        raise broken(file, "does not hold one JSON object a line", "Export it as JSON Lines.")
    if len(structure) > MAX_COLUMNS:
        raise broken(file, f"has more than {MAX_COLUMNS:,} keys", "Leave some out.")
    if not _nameable(structure):
        raise broken(file, "has a blank key, or two that differ only in case", "Rename them.")


def _nameable(keys: dict[str, Structure]) -> bool:
    return len({key.lower() for key in keys if key}) == len(keys)


def _merged(left: Structure, right: Structure) -> Structure:
    if isinstance(left, dict) and isinstance(right, dict):
        return {key: _merged(left.get(key, "NULL"), right.get(key, "NULL")) for key in left | right}
    if isinstance(left, list) and isinstance(right, list):
        return [_merged(left[0], right[0])]
    if left in ("NULL", right):
        return right
    if right == "NULL":
        return left
    if left in _NUMBERS and right in _NUMBERS:
        return max(left, right, "HUGEINT", key=_NUMBERS.index)
    return "JSON"


def _bounded(structure: Structure, depth: int) -> Structure:
    """Objects that would not make a sensible struct become MAP, which is kept as JSON."""
    if isinstance(structure, str):
        return structure
    if isinstance(structure, list):
        return "MAP" if depth > _MAX_DEPTH else [_bounded(structure[0], depth + 1)]
    if depth and (
        depth > _MAX_DEPTH or not 0 < len(structure) <= _MAX_FIELDS or not _nameable(structure)
    ):
        return "MAP"
    return {key: _bounded(inner, depth + 1) for key, inner in structure.items()}


def _native(structure: Structure, *, top: bool = False) -> str:
    if isinstance(structure, list):
        return f"{_native(structure[0])}[]"
    if isinstance(structure, dict):
        fields = (f"{render(identifier(key))} {_native(inner)}" for key, inner in structure.items())
        return f"STRUCT({', '.join(fields)})"
    if structure == "MAP":
        return "JSON"
    # Text holds a number here and a string there without losing either.
    return "VARCHAR" if top or structure in ("NULL", "JSON") else str(structure)
