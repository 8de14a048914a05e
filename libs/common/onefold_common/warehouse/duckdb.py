"""The warehouse protocol on DuckDB."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import duckdb
from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.errors import BadInput, Outage
from onefold_common.warehouse.duckdb_dialect import quoted, render
from onefold_common.warehouse.duckdb_errors import explained
from onefold_common.warehouse.duckdb_file import connected
from onefold_common.warehouse.duckdb_packs import parquet_files
from onefold_common.warehouse.duckdb_session import Session
from onefold_common.warehouse.duckdb_tables import Tables, columns_in
from onefold_common.warehouse.local.source import is_small, open_source
from onefold_common.warehouse.protocol import Change, Layout, Row, Source
from onefold_common.warehouse.sql import identifier, query

_NO_ROWS = exp.Limit(expression=exp.Literal.number(0))
_MANY_ROWS = 2_000_000
_STREAM_BATCH = 10_000


class DuckDBWarehouse:
    """Reads a local source and keeps onefold's tables in `target`, or in memory without one."""

    bytes_billed = 0

    def __init__(
        self, source: Path | None, target: Path | None = None, root: Path | None = None
    ) -> None:
        if source and target and source.resolve() == target.resolve():
            raise BadInput("The source cannot be the target too.", "Name another file.")
        self._source_path, self._root = source, root
        self._resources = ExitStack()
        small = bool(source and target and not target.exists() and is_small(source))
        connection, self._file = self._resources.enter_context(connected(target, small=small))
        self._session = Session(connection)
        self._source: Source | None = None
        self._tables: Tables | None = None  # while a transaction lasts
        self._scratch_count = 0
        self._is_writer = self._is_large = False

    @property
    def source(self) -> Source:
        if self._source_path is None:
            raise BadInput("No source was named.")
        self._session.settle()  # it uses the connection too
        if self._source is None:
            self._source = open_source(self._source_path, self._session.connection, self._root)
        return self._source

    def external(self, name: str) -> exp.Table:
        return exp.Table(this=identifier(name), db=identifier("main"))

    def internal(self, name: str) -> exp.Table:
        return exp.Table(this=identifier(name), db=identifier(self._file.schema))

    def columns(self, table: exp.Table) -> tuple[Column, ...] | None:
        self._session.settle()
        if self._tables and table.db != "temp" and self._tables.kind(table) is None:
            return None  # DuckDB's own error is slow: it looks for similar names
        return columns_in(self._session, table)

    def estimate(self, query: exp.Query) -> int | None:
        return 0

    def rows(self, query: exp.Query, *, max_bytes: int | None = None) -> list[Row]:
        return self._ask(render(query))

    def forbid(self, query: exp.Query, fault: Exception) -> None:
        statement = self._session.parsed(render(query))

        def look() -> None:
            if self._session.run(statement):
                raise fault

        self._session.queue(look)

    def stream(self, query: exp.Query) -> Iterator[Row]:
        self._session.settle()
        with self._session.explaining():
            result = self._session.connection.execute(render(query))
            while batch := result.fetchmany(_STREAM_BATCH):
                yield from batch

    def contents(self, table: exp.Table, limit: int | None = None) -> list[Row]:
        return self._ask(f"FROM {render(table)} LIMIT {limit or 'ALL'}")

    def store(self, name: str, query: exp.Query, *, max_bytes: int | None = None) -> exp.Table:
        self._scratch_count += 1
        table = exp.Table(this=identifier(f"{name}_{self._scratch_count}"), db=identifier("temp"))
        self._tell(f"CREATE TEMP TABLE {render(table.this)} AS {render(query)}")
        self._session.queue(self._partition_groups)
        return table

    def step(self, name: str, query: exp.Query) -> exp.Table:
        return self.store(name, query)

    def gathered(self, query: exp.Query) -> exp.Query:
        # What follows is then planned once, not for each branch, and shared among the threads.
        return exp.select("*").from_("_bpp_few").with_("_bpp_few", query, materialized=True)

    def store_all(self, queries: Mapping[str, exp.Query]) -> dict[str, exp.Table]:
        return {name: self.store(name, query) for name, query in queries.items()}

    def discard(self, *scratch: exp.Table) -> None:
        for table in scratch:
            self._session.queue(partial(self._free, table))

    def prepare(self) -> None:
        self._tell(f"CREATE SCHEMA IF NOT EXISTS {self._file.schema}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        with ExitStack() as held:
            if not self._is_writer:
                while not self._file.writer.acquire(timeout=0.1):
                    self._session.check()
                held.callback(self._file.writer.release)
                held.callback(setattr, self, "_is_writer", False)
                self._is_writer = True
            with self._transaction():
                yield

    def append_all(self, additions: Sequence[tuple[exp.Table, exp.Query, Layout]]) -> None:
        def append(table: exp.Table, rows: str, layout: Layout, files: str | None) -> None:
            self._is_large |= tables.append(table, rows, layout, files) > _MANY_ROWS

        with self._transaction() as tables:
            for table, rows, layout in additions:
                if rows.args.get("limit") == _NO_ROWS:
                    shape = self._session.parsed(render(rows))
                    work = partial(tables.make_room, table, shape, layout.varied)
                else:
                    files = parquet_files(rows) if layout.bulk else None
                    work = partial(append, table, render(rows), layout, files)
                self._session.queue(work)

    def require_free(self, relations: Sequence[exp.Table]) -> None:
        with self._transaction() as tables:
            self._session.settle()
            for relation in relations:
                tables.require_free(relation)

    def define_views(self, views: Sequence[tuple[exp.Table, exp.Query]]) -> None:
        with self._transaction() as tables:
            for view, rows in views:
                self._session.queue(partial(tables.define, view, render(rows)))

    def drop(self, *relations: exp.Table) -> None:
        for relation in relations:
            with self._transaction() as tables:
                self._session.queue(partial(tables.drop, relation))

    def publish(self, changes: Iterable[Change], *, only_if: exp.Query | None = None) -> None:
        with self._transaction() as tables:
            if only_if is not None:
                self.forbid(
                    query("SELECT 1 WHERE @holds IS NOT TRUE", holds=only_if),
                    Outage("Another run changed the target meanwhile.", "Run again."),
                )
            for change in changes:
                added = change.add
                if added and change.remove and _reads(added, change.table):
                    added = exp.select("*").from_(self.store("added", added))
                if change.remove is not None:
                    self._session.queue(partial(tables.delete, change.table, render(change.remove)))
                if added is not None:
                    self._session.queue(tables.insertion(change.table, render(added)))
                self.discard(*change.spends)

    def purge(self) -> None:
        self._tell(f"CREATE TABLE IF NOT EXISTS {self._file.purge_mark} (due BOOLEAN)")
        self._file.written = True

    def cancel(self) -> None:
        self._session.cancel()

    def close(self) -> None:
        try:
            self._resources.close()
        except duckdb.Error as error:
            raise explained(error) from None

    def _ask(self, text: str) -> list[Row]:
        statement = self._session.parsed(text)
        self._session.settle()
        return self._session.run(statement)

    def _tell(self, text: str) -> None:
        self._session.queue(partial(self._session.run, self._session.parsed(text)))

    def _free(self, scratch: exp.Table) -> None:
        name = render(scratch)
        if not self._session.in_transaction:
            self._session.run(f"DROP TABLE IF EXISTS {name}")
        elif self._is_large:
            # A dropped table is held until COMMIT, but a dropped column is freed at once.
            # What is left, and all that a small run made, goes with the connection.
            for column in (columns_in(self._session, scratch) or ())[:-1]:
                self._session.run(f"ALTER TABLE {name} DROP {quoted(column.name)}")

    def _partition_groups(self) -> None:
        """Only from three threads on does DuckDB partition rows before it groups them.

        After a run's first step most groups have a row or two, and then that is a third quicker.
        """
        if self._is_large and self._session.run("SELECT current_setting('threads')") == [(2,)]:
            self._session.run("SET threads = 3")

    @contextmanager
    def _transaction(self) -> Iterator[Tables]:
        if self._tables:
            yield self._tables
            return
        self._tables, self._file.written = Tables(self._session, self._file.schema), True
        try:
            with self._session.transaction():
                yield self._tables
        finally:
            self._tables = None


def _reads(query: exp.Query, table: exp.Table) -> bool:
    return any((t.db, t.name) == (table.db, table.name) for t in query.find_all(exp.Table))
