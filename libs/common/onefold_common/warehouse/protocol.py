"""What onefold asks of a warehouse. Every query is a GoogleSQL syntax tree; every call blocks.

Inside `writing`, a call that gives back no rows may return early, and a later call raise its error.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from sqlglot import exp

from onefold_common.contracts.columns import Column, Part, SourceTable

Row = tuple[Any, ...]
LOAD_COLUMN = "_bpp_load"


class Source(Protocol):
    """The customer's dataset. It is only ever read."""

    def tables(self) -> list[str]:
        """Table names, with date shards folded into one. Raises BadInput if there is no source."""

    def describe_ahead(self, names: Sequence[str]) -> None:
        """These tables are about to be described, so a slow source can ask for them together."""

    def describe(
        self, name: str, known: SourceTable | None = None, identifiers: Sequence[str] = ()
    ) -> SourceTable:
        """Columns and parts, or UnreadableTable. Parts unchanged since `known` are not opened.

        Where types are guessed from text, none makes one value of two `identifiers`.
        """

    def parts_since(self, table: SourceTable, time_column: str, since: datetime) -> list[Part]:
        """The parts that may hold undated rows, or rows from `since` on."""

    def scan(self, table: SourceTable, loads: Mapping[str, int] | None = None) -> exp.Query:
        """`table.columns`, in order, of every row. Columns that a reader omits are not read.

        With `loads`, only the parts that it names, plus LOAD_COLUMN holding each part's number.
        """

    def sample(self, table: SourceTable, rows: int) -> exp.Query:
        """About `rows` rows from all over the table, or all of a smaller one."""


class Layout(NamedTuple):
    """How a stored table is laid out so that readers can prune. An engine may ignore it."""

    partition_by: str | None = None  # a date or timestamp column
    cluster_by: tuple[str, ...] = ()
    derived_from: tuple[str, ...] = ()  # source tables whose values it holds
    varied: tuple[str, ...] = ()  # columns that seldom repeat a value: not worth compressing
    bulk: bool = False  # so many rows at once that it pays to look at them first


class Change(NamedTuple):
    """Remove the rows of `table` that match `remove`, then add those of `add`, by column name."""

    table: exp.Table
    remove: exp.Expr | None = None  # over unqualified columns; TRUE empties the table
    add: exp.Query | None = None
    tidying: bool = False  # only removes rows that no reader sees, so it may follow the others
    spends: tuple[exp.Table, ...] = ()  # scratch tables to discard once it is made


class Warehouse(Protocol):
    """One unit of work's view of the source and of onefold's own tables. Not for sharing."""

    @property
    def source(self) -> Source: ...

    @property
    def bytes_billed(self) -> int: ...

    def external(self, name: str) -> exp.Table:
        """A relation that the customer reads."""

    def internal(self, name: str) -> exp.Table:
        """A relation that only onefold reads."""

    def columns(self, table: exp.Table) -> tuple[Column, ...] | None:
        """The columns of an external, internal or scratch relation; None if there is none."""

    def estimate(self, query: exp.Query) -> int | None:
        """The bytes that a query would be billed for; None if unknown, which is not cheap."""

    def rows(self, query: exp.Query, *, max_bytes: int | None = None) -> list[Row]:
        """A small result. With `max_bytes`, estimates first and may raise OverBudget."""

    def forbid(self, query: exp.Query, fault: Exception) -> None:
        """Raise `fault` if the query has a row."""

    def stream(self, query: exp.Query) -> Iterator[Row]:
        """A result too large to hold at once."""

    def contents(self, table: exp.Table, limit: int | None = None) -> list[Row]:
        """A small stored table's rows, in any order. On BigQuery this needs no job."""

    def store(self, name: str, query: exp.Query, *, max_bytes: int | None = None) -> exp.Table:
        """Keep a result in a new scratch table that goes by itself. Needs no target."""

    def step(self, name: str, query: exp.Query) -> exp.Table:
        """`store` for a query that always gives the same rows, and so need not be stored.

        An engine whose statements are slow to start evaluates it wherever it is read. So a
        `Change` must not read a step over a table that the same publication changes.
        """

    def gathered(self, query: exp.Query) -> exp.Query:
        """The same rows, which are few. The engine may collect them before it goes on."""

    def store_all(self, queries: Mapping[str, exp.Query]) -> dict[str, exp.Table]:
        """`store` for queries that do not depend on each other."""

    def discard(self, *scratch: exp.Table) -> None:
        """These scratch tables will not be named again, so the engine may free them early."""

    def prepare(self) -> None:
        """Create the external and internal datasets if they are missing."""

    def writing(self) -> AbstractContextManager[None]:
        """Surrounds a run's writes. Where the engine can, a failure inside undoes them all."""

    def append_all(self, additions: Sequence[tuple[exp.Table, exp.Query, Layout]]) -> None:
        """Add rows by column name to independent tables, creating tables and columns as needed."""

    def require_free(self, relations: Sequence[exp.Table]) -> None:
        """Raises BadInput if one of them exists and onefold did not make it."""

    def define_views(self, views: Sequence[tuple[exp.Table, exp.Query]]) -> None:
        """Create or replace independent views. Refuses a name that onefold did not make."""

    def drop(self, *relations: exp.Table) -> None:
        """Drop tables or views, if they exist and onefold made them."""

    def publish(self, changes: Iterable[Change], *, only_if: exp.Query | None = None) -> None:
        """Apply changes to existing tables, all or none. Each sees what the earlier ones did.

        Raises Outage, with nothing applied, if `only_if` does not yield TRUE at that moment.
        An engine may start on a change before it asks for the next, or ask for all first.
        """

    def purge(self) -> None:
        """Leave no trace of removed rows in storage, as far as the engine lets one."""

    def cancel(self) -> None:
        """From any thread: stop running work. This and later calls raise Cancelled."""

    def close(self) -> None: ...
