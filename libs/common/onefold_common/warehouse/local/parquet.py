"""Parquet files: typed by their footers, sampled without reading them whole."""

import os
from collections.abc import Sequence

import duckdb
from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.warehouse.fields import FieldPath
from onefold_common.warehouse.local.formats import FILE_INDEX, Batch, Shape, broken
from onefold_common.warehouse.local.listing import File
from onefold_common.warehouse.local.nodes import (
    Connection,
    call,
    columns_of,
    fetch,
    fitted,
    select_from,
    thinned,
    whole_row,
    widened,
)
from onefold_common.warehouse.sql import column

# A large table is sampled from evenly spaced stripes, and the row groups between go unread.
_STRIPES = 48
_ROWS_READ_PER_ROW_KEPT = 10
_WORTH_STRIPING = 5  # below this, the stripes would touch nearly every row group
_ROW_NUMBER = "file_row_number"


class Parquet:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._columns: dict[tuple[File, ...], tuple[Column, ...]] = {}

    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        shapes = [*([before.columns] if before else []), self._columns_of(files)]
        return Shape(widened(self._connection, shapes), sum(self._row_counts(files)), {})

    def as_written(self, shape: Shape, identifiers: Sequence[FieldPath]) -> Shape:
        return shape

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        values = fitted(shape.columns, self._columns_of(files))
        return [Batch(files, select_from(_reader(files), values))]

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]:
        counts = self._row_counts(files)
        total, to_read = sum(counts), rows * _ROWS_READ_PER_ROW_KEPT
        if any(c.name.lower() in (_ROW_NUMBER, FILE_INDEX) for c in shape.columns):
            (batch,) = self.read(files, shape)
            return [Batch(files, thinned(batch.rows, whole_row(shape.columns), rows / total))]
        if total <= to_read * _WORTH_STRIPING:
            (batch,) = self.read(files, shape)
            position = column(FILE_INDEX) * 2**40 + column(_ROW_NUMBER)
            return [Batch(files, thinned(batch.rows, position, rows / total))]
        batches: list[Batch] = []
        for file, stripes in zip(files, _stripes(counts, to_read), strict=True):
            if stripes:
                (batch,) = self.read([file], shape)
                within = exp.or_(*(column(_ROW_NUMBER).between(*stripe) for stripe in stripes))
                position = column(_ROW_NUMBER) + len(batches) * 2**40
                striped = batch.rows.where(within, copy=False)
                batches.append(Batch([file], thinned(striped, position, rows / to_read)))
        return batches

    def check(self, file: File) -> None:
        if not os.access(file.path, os.R_OK):
            raise broken(file, "cannot be opened: Permission denied", "Let onefold read it.")
        try:
            self._columns_of([file])
        except duckdb.Error:
            raise broken(file, "is not a whole Parquet file", "Export or copy it again.") from None

    def _columns_of(self, files: Sequence[File]) -> tuple[Column, ...]:
        key = tuple(files)
        if key not in self._columns:
            self._columns[key] = columns_of(
                self._connection, select_from(_reader(files), [exp.Star()])
            )
        return self._columns[key]

    def _row_counts(self, files: Sequence[File]) -> list[int]:
        footers = call("parquet_file_metadata", [file.pattern for file in files])
        values: list[exp.Expr] = [column("file_name"), column("num_rows")]
        counts = dict(fetch(self._connection, select_from(footers, values)))
        return [counts[str(file.path)] for file in files]


def _reader(files: Sequence[File]) -> exp.Expr:
    patterns = [file.pattern for file in files]
    return call("read_parquet", patterns, union_by_name=len(files) > 1, hive_partitioning=False)


def _stripes(counts: Sequence[int], to_read: int) -> list[list[tuple[int, int]]]:
    """Per file, ranges of row numbers: `to_read` rows in all, from the first row to the last."""
    stripes = min(_STRIPES, to_read)
    width = to_read // stripes
    starts = [n * (sum(counts) - width) // (stripes - 1) for n in range(stripes)]
    ranges, offset = [], 0
    for count in counts:
        overlaps = [(max(s - offset, 0), min(s - offset + width, count) - 1) for s in starts]
        ranges.append([(first, last) for first, last in overlaps if first <= last])
        offset += count
    return ranges
