"""Writing small sources, and reading them back through the warehouse."""

import os
from contextlib import closing, contextmanager

import duckdb

from onefold_common.warehouse.duckdb import DuckDBWarehouse


@contextmanager
def opened(path, root=None):
    with closing(DuckDBWarehouse(path, None, root)) as warehouse:
        yield warehouse


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def write_parquet(path, select):
    path.parent.mkdir(parents=True, exist_ok=True)
    with duckdb.connect() as connection:
        connection.sql(select).write_parquet(str(path))


def spoil(path):
    """Leave the file's size and time as they are, so that only opening it could tell."""
    status = path.stat()
    path.write_bytes(b"\xff" * status.st_size)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def describe(path, name, known=None, identifiers=()):
    with opened(path) as warehouse:
        return warehouse.source.describe(name, known, identifiers)


def read(path, name, known=None, loads=None, identifiers=()):
    """The table's rows as dictionaries, in the order of their first column."""
    with opened(path) as warehouse:
        table = warehouse.source.describe(name, known, identifiers)
        rows = warehouse.rows(warehouse.source.scan(table, loads))
    names = [column.name for column in table.columns] + ["load"] * (loads is not None)
    rows.sort(key=lambda row: (row[0] is None, row[0]))
    return [dict(zip(names, row, strict=True)) for row in rows]
