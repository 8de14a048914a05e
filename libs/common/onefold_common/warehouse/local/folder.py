"""A folder of CSV, Parquet and JSON Lines files as a source. Each file is one part."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path

import duckdb
from sqlglot import exp

from onefold_common.contracts.columns import Column, Part, SourceTable
from onefold_common.errors import BadInput, NotATable, UnreadableTable
from onefold_common.warehouse.duckdb_errors import explained
from onefold_common.warehouse.fields import find_field
from onefold_common.warehouse.local.formats import FILE_INDEX, Batch, Format, Shape
from onefold_common.warehouse.local.listing import File, FileFormat, list_tables
from onefold_common.warehouse.local.nodes import (
    Connection,
    call,
    cast,
    no_rows,
    recent_parts,
)
from onefold_common.warehouse.local.parquet import Parquet
from onefold_common.warehouse.local.text import is_document
from onefold_common.warehouse.protocol import LOAD_COLUMN
from onefold_common.warehouse.sql import column, named, union_all

_FOLDER_KEYS = "folder_keys"  # the note that lists which columns come from folder names


class FolderSource:
    def __init__(self, folder: Path, connection: Connection, root: Path | None) -> None:
        self._folder = folder
        self._connection = connection
        self._root = root
        self._formats: dict[FileFormat, Format] = {"Parquet": Parquet(connection)}
        self._described: dict[str, SourceTable] = {}

    def tables(self) -> list[str]:
        if not self._listing:
            raise BadInput(
                f"The folder {self._folder.name} holds no tables.",
                "onefold reads .csv, .tsv, .parquet and .jsonl files, and folders of them.",
            )
        return list(self._listing)

    def describe_ahead(self, names: Sequence[str]) -> None:
        """Nothing here waits for a server."""

    def describe(
        self, name: str, known: SourceTable | None = None, identifiers: Sequence[str] = ()
    ) -> SourceTable:
        files = self._files(name)
        shape = self._inspected(name, known or self._described.get(name))
        if paths := [path for each in identifiers if (path := find_field(shape.columns, each))]:
            shape = self._reader(files[0].format).as_written(shape, paths)
        keys = _key_columns(files, shape.columns)
        self._described[name] = SourceTable(
            name=name,
            columns=shape.columns + keys,
            parts=tuple(file.part for file in files),
            rows=shape.rows,
            size_bytes=sum(file.size for file in files),
            types_inferred=files[0].format != "Parquet",
            notes=shape.notes | {_FOLDER_KEYS: "/".join(key.name for key in keys)},
        )
        return self._described[name]

    def parts_since(self, table: SourceTable, time_column: str, since: datetime) -> list[Part]:
        with self._reading(table.name, self._files(table.name)):
            return recent_parts(self, self._connection, table, time_column, since)

    def scan(self, table: SourceTable, loads: Mapping[str, int] | None = None) -> exp.Query:
        files = [file for file in self._files(table.name) if loads is None or file.name in loads]
        with self._reading(table.name, files) as reader:
            batches = [b for run in _runs(files, table) for b in reader.read(run, _shape(table))]
        selects = [_completed(batch, table, loads) for batch in batches]
        return union_all(selects) if selects else no_rows(table, loads)

    def sample(self, table: SourceTable, rows: int) -> exp.Query:
        if (table.rows or 0) <= rows:
            return self.scan(table)
        files = self._files(table.name)
        with self._reading(table.name, files) as reader:
            batches = reader.sample(files, _shape(table), rows)
        return union_all([_completed(batch, table, None) for batch in batches])

    def _inspected(self, name: str, known: SourceTable | None) -> Shape:
        """Opens only the files that are not `known`."""
        files = self._files(name)
        read_before = set(known.parts if known else ())
        new = [file for file in files if file.part not in read_before]
        before, rows = None, 0
        if known and len(new) < len(files):
            kept_size = sum(file.size for file in files) - sum(file.size for file in new)
            before = _shape(known)
            rows = round(before.rows * kept_size / (known.size_bytes or 1))
            if not new:
                return before._replace(rows=rows)
        with self._reading(name, new) as reader:
            shape = reader.inspect(new, before)
        if not shape.columns:
            raise NotATable(name, f"{files[0].name} is empty.", "Export it again, or remove it.")
        return shape._replace(rows=rows + shape.rows)

    @cached_property
    def _listing(self) -> dict[str, list[File] | UnreadableTable]:
        return {
            name: files
            for name, files in list_tables(self._folder, self._root).items()
            if isinstance(files, UnreadableTable) or not is_document(name, files)
        }

    def _reader(self, kind: FileFormat) -> Format:
        if kind not in self._formats:  # the readers of text are slow to import
            from onefold_common.warehouse.local.delimited import Delimited
            from onefold_common.warehouse.local.json_lines import JsonLines

            self._formats[kind] = (Delimited if kind == "CSV" else JsonLines)(self._connection)
        return self._formats[kind]

    def _files(self, name: str) -> list[File]:
        files = self._listing.get(name)
        if files is None:
            raise UnreadableTable(name, f"The source has no table {name}.", "Put it back.")
        if isinstance(files, UnreadableTable):
            raise files
        return files

    @contextmanager
    def _reading(self, name: str, files: Sequence[File]) -> Iterator[Format]:
        reader = self._reader(self._files(name)[0].format)
        try:
            try:
                yield reader
            except (duckdb.InterruptException, duckdb.OutOfMemoryException) as error:
                raise explained(error) from None
            except duckdb.Error:
                for file in files:
                    reader.check(file)
                others = " and the table's other files" * (len(files) > 1)
                raise BadInput(
                    f"{files[0].name}{others} cannot be read as one {files[0].format} table.",
                    "Check that each file is whole, and that a column has one type throughout.",
                ) from None
        except BadInput as fault:
            raise UnreadableTable(name, fault.cause, fault.remedy) from None
        except duckdb.Error as error:
            raise UnreadableTable(name, f"{name} cannot be read. {explained(error)}") from None


def _key_columns(files: Sequence[File], stored: Sequence[Column]) -> tuple[Column, ...]:
    """Columns that only folder names hold."""
    values: dict[str, set[str | None]] = {}
    for file in files:
        for key, value in file.folder_keys.items():
            values.setdefault(key, set()).add(value)
    taken = {column.name.lower() for column in stored}
    return tuple(
        Column(name=key, type="integer", native_type="BIGINT")
        if all(value is None or re.fullmatch(r"0|[1-9][0-9]{0,14}", value) for value in seen)
        else Column(name=key, type="string", native_type="VARCHAR")
        for key, seen in values.items()
        if key.lower() not in taken
    )


def _shape(table: SourceTable) -> Shape:
    keys = table.notes.get(_FOLDER_KEYS, "").split("/")
    stored = tuple(column for column in table.columns if column.name not in keys)
    return Shape(stored, table.rows or 0, table.notes)


def _runs(files: list[File], table: SourceTable) -> list[list[File]]:
    """A column that hides DuckDB's own `file_index` leaves one call per file."""
    hidden = any(column.name.lower() == FILE_INDEX for column in table.columns)
    return [[file] for file in files] if hidden or not files else [files]


def _completed(batch: Batch, table: SourceTable, loads: Mapping[str, int] | None) -> exp.Query:
    """Add the columns whose value depends only on a row's file."""
    values = {value.alias: value for value in batch.rows.expressions}
    for key in table.columns:
        if key.name not in values:
            by_file = [file.folder_keys.get(key.name) for file in batch.files]
            values[key.name] = named(cast(_by_file(by_file), key.native_type), key.name)
    ordered = [values[column.name] for column in table.columns]
    if loads is not None:
        numbers = [loads[file.name] for file in batch.files]
        ordered.append(named(cast(_by_file(numbers), "BIGINT"), LOAD_COLUMN))
    batch.rows.set("expressions", ordered)
    return batch.rows


def _by_file(values: Sequence[str | int | None]) -> exp.Expr:
    if len(set(values)) == 1:
        return exp.convert(values[0])
    return call("list_extract", list(values), cast(column(FILE_INDEX), "BIGINT") + 1)
