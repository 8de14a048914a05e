"""CSV files. DuckDB cuts them into text; the types are chosen here, from every row."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import duckdb
from sqlglot import exp

from onefold_common.warehouse.fields import FieldPath
from onefold_common.warehouse.local.formats import Batch, Shape, broken
from onefold_common.warehouse.local.inference import (
    EMPTY,
    choose_readings,
    exact_for,
    still_possible,
)
from onefold_common.warehouse.local.layout import Layout, check_rows, find_layout
from onefold_common.warehouse.local.listing import File
from onefold_common.warehouse.local.nodes import Connection, call, cast, fetch, select_from, thinned
from onefold_common.warehouse.local.readings import reading
from onefold_common.warehouse.local.text import MAX_ROW_BYTES, ends_in_long_line
from onefold_common.warehouse.sql import column, named, sql, union_all

_READINGS = "readings"
# DuckDB's strict reader refuses mixed line ends and blank rows of the wrong width. Its lax one
# takes those, but would also swallow real faults, so it only reads files that were checked first.
_LAX = "lax"


class Delimited:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._layout = cache(find_layout)

    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        if not self._by_layout(files):
            return Shape(before.columns, 0, before.notes) if before else Shape((), 0, {})
        # Of a last row that outgrows its buffer, DuckDB says nothing.
        if not ((before and _LAX in before.notes) or any(map(ends_in_long_line, files))):
            with suppress(duckdb.InvalidInputException, duckdb.NotImplementedException):
                return self._inspect(files, before, lax=False)
        for file in files:
            self.check(file)
        return self._inspect(files, before, lax=True)

    def as_written(self, shape: Shape, identifiers: Sequence[FieldPath]) -> Shape:
        chosen = exact_for({path.steps[0].name for path in identifiers}, _readings(shape))
        return _shape(chosen, shape.rows, lax=_LAX in shape.notes)

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        chosen = _readings(shape)
        batches = self._texts(files, [c.name for c in shape.columns], lax=_LAX in shape.notes)
        for batch in batches:
            texts = batch.rows.expressions
            values = [reading(chosen[t.alias]).value(t.this, t.alias) for t in texts]
            batch.rows.set("expressions", values)
        return batches

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]:
        batches = self.read(files, shape)
        for layout, batch in zip(self._by_layout(files), batches, strict=True):
            thinned(batch.rows, call("row", *_cells(layout)), rows / shape.rows)
        return batches

    def check(self, file: File) -> None:
        if layout := self._layout(file):
            expected = check_rows(file, layout)
            rows = select_from(_reader([file], layout, lax=True), [sql("COUNT(*)")])
            if fetch(self._connection, rows.where(_is_filled(layout))) != [(expected,)]:
                raise broken(file, "is not well-formed CSV", "Save it again from a spreadsheet.")

    def _inspect(self, files: Sequence[File], before: Shape | None, *, lax: bool) -> Shape:
        old = _readings(before) if before else {}
        names = {name.lower(): name for name in old}
        headed = set(names)
        for layout in self._by_layout(files):
            for name, cell in zip(layout.names, layout.header, strict=True):
                names.setdefault(name.lower(), name)
                headed |= {name.lower()} if cell.strip() else set()
        texts = union_all([t.rows for t in self._texts(files, list(names.values()), lax=lax)])
        possible = {name: still_possible(old.get(name, EMPTY)) for name in names.values()}
        chosen, rows = choose_readings(self._connection, texts, possible, old)
        # A separator at the end of each line makes no column.
        chosen = {n: kind for n, kind in chosen.items() if n.lower() in headed or kind != EMPTY}
        return _shape(chosen, rows, lax=lax)

    def _by_layout(self, files: Sequence[File]) -> dict[Layout, list[File]]:
        layouts = defaultdict(list)
        for file in files:
            if layout := self._layout(file):
                layouts[layout].append(file)
        return layouts

    def _texts(self, files: Sequence[File], names: Sequence[str], *, lax: bool) -> list[Batch]:
        """The named columns as text, without blank rows and repeats of the header."""
        batches = []
        for layout, alike in self._by_layout(files).items():
            cells = {
                name.lower(): _trimmed(cell) if layout.padded else cell
                for name, cell in zip(layout.names, _cells(layout), strict=True)
            }
            values = [named(cells.get(n.lower(), cast(exp.null(), "VARCHAR")), n) for n in names]
            rows = select_from(_reader(alike, layout, lax=lax), values)
            batches.append(Batch(alike, rows.where(_is_data(layout), copy=False)))
        return batches


def _shape(chosen: dict[str, str], rows: int, *, lax: bool) -> Shape:
    columns = tuple(reading(kind).column(name) for name, kind in chosen.items())
    return Shape(columns, rows, {_READINGS: json.dumps(chosen)} | ({_LAX: ""} if lax else {}))


def _readings(shape: Shape) -> dict[str, str]:
    chosen: dict[str, str] = json.loads(shape.notes[_READINGS])
    return chosen


def _cells(layout: Layout) -> list[exp.Expr]:
    return [column(f"_cell_{n}") for n in range(len(layout.header))]


def _trimmed(cell: exp.Expr) -> exp.Expr:
    return call("nullif", call("trim", cell, " "), "")


def _is_filled(layout: Layout) -> exp.Expr:
    return sql("COALESCE(@cells) IS NOT NULL", cells=[_trimmed(cell) for cell in _cells(layout)])


def _is_data(layout: Layout) -> exp.Expr:
    """Files that were joined end to end repeat their header."""
    if len(layout.header) == 1:
        return _is_filled(layout)
    pairs = zip(_cells(layout), layout.header, strict=True)
    same = [cell.eq(exp.convert(name)) for cell, name in pairs if name.strip()][:8]
    return sql("IF(@header, FALSE, @filled)", header=exp.and_(*same), filled=_is_filled(layout))


def _reader(files: Sequence[File], layout: Layout, *, lax: bool) -> exp.Expr:
    return call(
        "read_csv",
        [file.pattern for file in files],
        auto_detect=False,
        columns={cell.name: "VARCHAR" for cell in _cells(layout)},
        compression="gzip" if layout.gzipped else "none",
        delim=layout.separator,
        quote='"',
        escape='"',
        skip=layout.skip,
        header=True,
        hive_partitioning=False,
        max_line_size=MAX_ROW_BYTES,
        buffer_size=2 * MAX_ROW_BYTES,
        strict_mode=not lax,
        null_padding=lax,
        parallel=not lax,
    )
