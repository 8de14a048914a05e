"""CSV files. DuckDB cuts them into text; the types are chosen here, from every row."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from sqlglot import exp

from onefold_common.errors import BadInput
from onefold_common.warehouse.local.formats import Batch, Shape, broken, line_number
from onefold_common.warehouse.local.inference import EMPTY, choose, infer, still_possible
from onefold_common.warehouse.local.layout import Layout, find_layout
from onefold_common.warehouse.local.listing import File
from onefold_common.warehouse.local.nodes import Connection, call, cast, select_from, thinned
from onefold_common.warehouse.local.readings import reading
from onefold_common.warehouse.sql import column, named, sql, union_all

MAX_ROW_BYTES = 2 << 20
_READINGS = "readings"


class Delimited:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._layout = cache(find_layout)

    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        old = _readings(before) if before else {}
        names = {name.lower(): name for name in old}
        headed = set(names)
        for layout in self._by_layout(files):
            headed |= {name.lower() for name in layout.names}
            for name in _names(layout):
                names.setdefault(name.lower(), name)
        texts = self._texts(files, list(names.values()))
        possible = {name: still_possible(old.get(name, EMPTY)) for name in names.values()}
        fitting, rows = infer(self._connection, union_all([t.rows for t in texts]), possible)
        chosen = {
            name: kind
            for name, kind in choose(fitting, old).items()
            if name.lower() in headed or kind != EMPTY  # a separator that ends each line
        }
        columns = tuple(reading(kind).column(name) for name, kind in chosen.items())
        return Shape(columns, rows, {_READINGS: json.dumps(chosen)})

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        chosen = _readings(shape)
        batches = self._texts(files, [column.name for column in shape.columns])
        for batch in batches:
            texts = batch.rows.expressions
            values = [reading(chosen[t.alias]).value(t.this, t.alias) for t in texts]
            batch.rows.set("expressions", values)
        return batches

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]:
        return [
            replace(batch, rows=thinned(batch.rows, whole_row, rows / shape.rows))
            for batch in self.read(files, shape)
            for whole_row in [call("row", *_cells(self._layout(batch.files[0])))]
        ]

    def fault(self, file: File, message: str) -> BadInput:
        line = line_number(message)
        if counts := re.search(r"^Expected Number of Columns: (\d+) Found: (\d+)", message, re.M):
            more = "more" if int(counts[2]) > int(counts[1]) else "fewer"
            cause = f"has {more} cells than the {len(self._layout(file).names)} of its header"
            return broken(file, cause, "Mend that row; quote cells that hold the separator.", line)
        if "Invalid unicode" in message:
            return broken(file, "is not UTF-8 text", "Save it as UTF-8.", line)
        if "unterminated quote" in message:
            return broken(
                file, "has a quote that is not closed", 'Write a quote in a cell as "".', line
            )
        if "Maximum line size" in message:
            cause = f"has a row of more than {MAX_ROW_BYTES >> 20} MiB"
            return broken(file, cause, "Check that every quote is closed.", line)
        return broken(file, "is not a whole, well-formed CSV file", "Export it again.", line)

    def _by_layout(self, files: Sequence[File]) -> dict[Layout, list[File]]:
        layouts = defaultdict(list)
        for file in files:
            layouts[self._layout(file)].append(file)
        return layouts

    def _texts(self, files: Sequence[File], names: Sequence[str]) -> list[Batch]:
        """The named columns as text, without the rows that are blank."""
        batches = []
        for layout, alike in self._by_layout(files).items():
            cells = dict(zip((n.lower() for n in _names(layout)), _cells(layout), strict=True))
            values = [named(cells.get(n.lower(), cast(exp.null(), "VARCHAR")), n) for n in names]
            filled = sql(
                "COALESCE(@cells) IS NOT NULL",
                cells=[call("nullif", call("trim", cell), "") for cell in _cells(layout)],
            )
            rows = select_from(_reader(alike, layout), values).where(filled, copy=False)
            batches.append(Batch(alike, rows))
        return batches


def _readings(shape: Shape) -> dict[str, str]:
    chosen: dict[str, str] = json.loads(shape.notes[_READINGS])
    return chosen


def _names(layout: Layout) -> list[str]:
    return [name or f"unnamed_column_{n}" for n, name in enumerate(layout.names, 1)]


def _cells(layout: Layout) -> list[exp.Expr]:
    return [column(f"_cell_{n}") for n in range(len(layout.names))]


def _reader(files: Sequence[File], layout: Layout) -> exp.Expr:
    return call(
        "read_csv",
        [file.pattern for file in files],
        auto_detect=False,
        columns={cell.name: "VARCHAR" for cell in _cells(layout)},
        delim=layout.separator,
        quote='"',
        escape='"',
        skip=layout.skip,
        header=True,
        hive_partitioning=False,
        max_line_size=MAX_ROW_BYTES,
    )
