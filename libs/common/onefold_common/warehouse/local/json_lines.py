"""JSON Lines files. Their structure is taken from every row, and no string becomes a number."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

from sqlglot import exp

from onefold_common.errors import BadInput
from onefold_common.warehouse.fields import FieldPath
from onefold_common.warehouse.local.formats import FILE_INDEX, MAX_COLUMNS, Batch, Shape, broken
from onefold_common.warehouse.local.inference import (
    EMPTY,
    TEXT,
    choose_readings,
    exact_for,
    still_possible,
)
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
from onefold_common.warehouse.local.readings import POINT, READINGS, WHOLE_POINT, reading
from onefold_common.warehouse.local.structure import (
    NUMBERS,
    WRITTEN,
    Structure,
    bounded,
    can_name_columns,
    holds_written,
    merged,
    native_type,
    spelled_out,
)
from onefold_common.warehouse.local.text import first_line, lines
from onefold_common.warehouse.sql import column, named, query, union_all

# Merging structures is slow, so one row stands for all that are built alike.
_STRUCTURE = """
    SELECT json_group_structure(example), SUM(alike)
    FROM (SELECT ANY_VALUE(t.json) AS example, COUNT(*) AS alike
          FROM @objects AS t GROUP BY json_structure(t.json))"""
_STRING_OR_NUMBER = r'"((?:[^"\\]|\\.)*)"|(-?\d[-+.\deE]*)'
_REMEDY = "Write one JSON object a line."
# Top-level scalars are read as text, and then may have these readings.
_SCALARS = {
    "NULL": [],
    "JSON": [],
    "BOOLEAN": ["boolean"],
    "VARCHAR": [
        n for n, each in READINGS.items() if each.type in ("date", "datetime", "timestamp")
    ],
    WRITTEN: [],
    **{number: ["integer", "long integer", WHOLE_POINT, POINT] for number in NUMBERS},
}


def is_document(table: str, files: Sequence[File]) -> bool:
    """A lone .json file that holds one object, or nothing: a configuration, say."""
    if len(files) > 1 or files[0].name.lower() != f"{table}.json".lower():
        return False
    try:
        head = list(islice(filter(None, map(str.strip, lines(files[0], cut=True))), 2))
    except BadInput:
        return False
    return not head or (head[0].startswith("{") and not (head[1:] and head[0].endswith("}")))


class JsonLines:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._start = cache(lambda file: first_line(file)[:1])

    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        structure, old = _notes(before) if before else ({}, {})
        rows = 0
        for alike, options in self._alike(files):
            objects = call("read_json_objects", [file.pattern for file in alike], **options)
            summary = query(_STRUCTURE, objects=exp.Table(this=objects))
            ((found, count),) = fetch(self._connection, summary)
            try:
                structure = merged(structure, json.loads(found or "{}"))
            except RecursionError:
                raise broken(alike[0], "is nested too deeply", "Flatten it.") from None
            rows += count or 0
            self._require_columns(alike, structure)
        if not structure:
            return Shape(())
        structure = {name: bounded(member) for name, member in structure.items()}
        possible = {
            name: [kind for kind in still_possible(name, old.get(name, EMPTY)) if kind in kinds]
            for name, member in structure.items()
            if (kinds := _scalar_readings(member)) is not None
        }
        chosen = old
        if possible and rows:
            texts = union_all([batch.rows for batch in self._batches(files, structure, {})])
            chosen, _ = choose_readings(self._connection, texts, possible, old)
        return self._shape(structure, {name: chosen.get(name, EMPTY) for name in possible}, rows)

    def as_written(self, shape: Shape, identifiers: Sequence[FieldPath]) -> Shape:
        structure, chosen = _notes(shape)
        for path in identifiers:
            structure = spelled_out(structure, [step.name for step in path.steps])
        chosen = {n: TEXT if structure[n] == WRITTEN else kind for n, kind in chosen.items()}
        exact = exact_for({path.steps[0].name for path in identifiers}, chosen)
        return self._shape(structure, exact, shape.rows)

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        return self._batches(files, *_notes(shape))

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]:
        batches = self.read(files, shape)
        for batch in batches:
            thinned(
                batch.rows, call("row", *(column(c.name) for c in shape.columns)), rows / shape.rows
            )
        return batches

    def check(self, file: File) -> None:
        if self._start(file) == "[":
            return
        for number, line in enumerate(lines(file), 1):
            try:
                row = json.loads(line, object_pairs_hook=tuple) if line.strip() else ()
            except (ValueError, RecursionError):
                raise broken(file, "is not valid JSON", _REMEDY, number) from None
            if not isinstance(row, tuple):
                raise broken(file, "is not a JSON object", _REMEDY, number)
            if len(dict(row)) < len(row):
                raise broken(file, "has a key twice", "Keep one of them.", number)

    def _shape(self, structure: Structure, chosen: dict[str, str], rows: int) -> Shape:
        nulls = [_value(cast(exp.null(), t), n, chosen) for n, t in _types(structure).items()]
        columns = columns_of(self._connection, exp.Select(expressions=nulls))
        notes = {"structure": json.dumps(structure), "readings": json.dumps(chosen)}
        return Shape(columns, rows, notes)

    def _require_columns(self, files: Sequence[File], structure: Structure) -> None:
        if not isinstance(structure, dict):
            for file in files:
                self.check(file)
            raise broken(files[0], "holds something other than JSON objects", _REMEDY)
        if len(structure) > MAX_COLUMNS:
            raise broken(files[0], f"has more than {MAX_COLUMNS:,} keys", "Leave some out.")
        if not can_name_columns(structure):
            raise broken(
                files[0], "has a blank key, or two that differ only in case", "Rename them."
            )

    def _alike(self, files: Sequence[File]) -> list[tuple[list[File], dict[str, Any]]]:
        """The files that are not blank, grouped by DuckDB's options for reading them."""
        groups = defaultdict(list)
        for file in files:
            if start := self._start(file):
                groups[start == "[", file.gzipped].append(file)
        return [
            (
                alike,
                {
                    "format": "array" if is_array else "newline_delimited",
                    "compression": "gzip" if gzipped else "uncompressed",
                    "hive_partitioning": False,
                },
            )
            for (is_array, gzipped), alike in groups.items()
        ]

    def _batches(
        self, files: Sequence[File], structure: Structure, chosen: dict[str, str]
    ) -> list[Batch]:
        batches = []
        for alike, options in self._alike(files):
            values = [_value(column(name), name, chosen) for name in structure]
            batches.append(Batch(alike, select_from(_reader(alike, structure, options), values)))
        return batches


def _reader(files: Sequence[File], structure: Structure, options: dict[str, Any]) -> exp.Expr:
    patterns, types = [file.pattern for file in files], _types(structure)
    written = {name: types[name] for name, member in structure.items() if holds_written(member)}
    if not written:
        return call("read_json", patterns, columns=types, records="true", **options)
    # DuckDB reads 12.10 as a float even into text, so such numbers are put in quotes first.
    quoted = call("regexp_replace", column("json"), _STRING_OR_NUMBER, r'"\1\2"', "g")
    others = {name: native for name, native in types.items() if name not in written}
    values = [
        call("unnest", call("json_transform", text, json.dumps(members)))
        for text, members in ((quoted, written), (column("json"), others))
        if members
    ]
    values += [column(FILE_INDEX)] * (len(files) > 1)
    return select_from(call("read_json_objects", patterns, **options), values).subquery(copy=False)


def _notes(shape: Shape) -> tuple[Structure, dict[str, str]]:
    return json.loads(shape.notes["structure"]), json.loads(shape.notes["readings"])


def _scalar_readings(member: Structure) -> list[str] | None:
    return _SCALARS.get(member) if isinstance(member, str) else None


def _types(structure: Structure) -> dict[str, str]:
    return {
        name: native_type(member) if _scalar_readings(member) is None else "VARCHAR"
        for name, member in structure.items()
    }


def _value(raw: exp.Expr, name: str, chosen: dict[str, str]) -> exp.Expr:
    return reading(chosen[name]).value(raw, name) if name in chosen else named(raw, name)
