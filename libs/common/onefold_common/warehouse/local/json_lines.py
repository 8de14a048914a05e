"""JSON Lines files. Their structure is taken from every row, and no string becomes a number."""

import json
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from sqlglot import exp

from onefold_common.warehouse.fields import FieldPath
from onefold_common.warehouse.local.formats import MAX_COLUMNS, Batch, Shape, broken
from onefold_common.warehouse.local.inference import (
    EMPTY,
    TEXT,
    choose_readings,
    exact_for,
    still_possible,
)
from onefold_common.warehouse.local.json_files import REMEDY, grouped
from onefold_common.warehouse.local.listing import File
from onefold_common.warehouse.local.nodes import (
    Connection,
    cast,
    columns_of,
    select_from,
    thinned,
    whole_row,
)
from onefold_common.warehouse.local.readings import POINT, READINGS, WHOLE_POINT, reading
from onefold_common.warehouse.local.structure import (
    MIXED,
    NUMBERS,
    Structure,
    bounded,
    can_name_columns,
    merged,
    native_type,
    without_floats,
)
from onefold_common.warehouse.local.text import first_line
from onefold_common.warehouse.sql import column, named, union_all

# Top-level scalars are read as text, and then may have these readings.
_SCALARS = {
    "NULL": [],
    MIXED: [],
    "BOOLEAN": ["boolean"],
    "VARCHAR": [
        n for n, each in READINGS.items() if each.type in ("date", "datetime", "timestamp")
    ],
    **{number: ["integer", "long integer", WHOLE_POINT, POINT] for number in NUMBERS},
}


class _Notes(NamedTuple):
    structure: Structure
    readings: dict[str, str]
    written: dict[str, str]  # the identifiers that may be floats, each with its column


class JsonLines:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._start = cache(lambda file: first_line(file)[:1])

    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        structure, old, _ = _notes(before) if before else _Notes({}, {}, {})
        rows = 0
        for alike in grouped(files, self._start):
            try:
                found, count = alike.structure(self._connection)
                structure = merged(structure, found)
            except RecursionError:
                raise broken(alike.files[0], "is nested too deeply", "Flatten it.") from None
            rows += count
            self._require_columns(alike.files, structure)
        if not structure:
            return Shape((), 0, {})
        structure = {name: bounded(member) for name, member in structure.items()}
        possible = {
            name: [kind for kind in still_possible(old.get(name, EMPTY)) if kind in kinds]
            for name, member in structure.items()
            if (kinds := _scalar_readings(member)) is not None
        }
        chosen = old
        if possible and rows:
            batches = self._batches(files, _Notes(structure, {}, {}))
            texts = union_all([batch.rows for batch in batches])
            chosen, _ = choose_readings(self._connection, texts, possible, old)
        readings = {name: chosen.get(name, EMPTY) for name in possible}
        return self._shape(_Notes(structure, readings, {}), rows)

    def as_written(self, shape: Shape, identifiers: Sequence[FieldPath]) -> Shape:
        notes = _notes(shape)
        structure, written = notes.structure, {}
        for path in identifiers:
            structure, may_hold_floats = without_floats(structure, [s.name for s in path.steps])
            if may_hold_floats:
                written[path.name] = path.steps[0].name
        chosen = {n: TEXT if structure[n] == MIXED else kind for n, kind in notes.readings.items()}
        exact = exact_for({path.steps[0].name for path in identifiers}, chosen)
        return self._shape(_Notes(structure, exact, written), shape.rows)

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        return self._batches(files, _notes(shape))

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]:
        batches = self.read(files, shape)
        for batch in batches:
            thinned(batch.rows, whole_row(shape.columns), rows / shape.rows)
        return batches

    def check(self, file: File) -> None:
        for alike in grouped([file], self._start):
            alike.check(self._connection)

    def _shape(self, notes: _Notes, rows: int) -> Shape:
        types = _types(notes.structure)
        nulls = [_value(cast(exp.null(), t), name, notes.readings) for name, t in types.items()]
        columns = columns_of(self._connection, exp.Select(expressions=nulls))
        return Shape(columns, rows, {key: json.dumps(v) for key, v in notes._asdict().items()})

    def _require_columns(self, files: Sequence[File], structure: Structure) -> None:
        if not isinstance(structure, dict):
            for file in files:
                self.check(file)
            raise broken(files[0], "holds something other than JSON objects", REMEDY)
        if len(structure) > MAX_COLUMNS:
            raise broken(files[0], f"has more than {MAX_COLUMNS:,} keys", "Leave some out.")
        if not can_name_columns(structure):
            cause = "has a key that is blank or looks like a value, or two that differ only in case"
            raise broken(files[0], cause, "Rename them.")

    def _batches(self, files: Sequence[File], notes: _Notes) -> list[Batch]:
        batches = []
        for alike in grouped(files, self._start):
            values = [_value(column(name), name, notes.readings) for name in notes.structure]
            rows = select_from(alike.relation(_types(notes.structure), notes.written), values)
            batches.append(Batch(alike.files, rows))
        return batches


def _notes(shape: Shape) -> _Notes:
    return _Notes(*(json.loads(shape.notes[key]) for key in _Notes._fields))


def _scalar_readings(member: Structure) -> list[str] | None:
    return _SCALARS.get(member) if isinstance(member, str) else None


def _types(structure: Structure) -> dict[str, str]:
    return {
        name: native_type(member) if _scalar_readings(member) is None else "VARCHAR"
        for name, member in structure.items()
    }


def _value(raw: exp.Expr, name: str, chosen: dict[str, str]) -> exp.Expr:
    return reading(chosen[name]).value(raw, name) if name in chosen else named(raw, name)
