"""The warehouse protocol on BigQuery."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery import publishing, splitting
from onefold_common.warehouse.bigquery.appending import Appender
from onefold_common.warehouse.bigquery.datasets import home_dataset, prepare_datasets
from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.names import Address, check_column_names, internal_dataset
from onefold_common.warehouse.bigquery.nodes import reference_of, render, table_node
from onefold_common.warehouse.bigquery.ownership import is_ours, require_ours
from onefold_common.warehouse.bigquery.schema import to_column
from onefold_common.warehouse.bigquery.scratch import Scratch
from onefold_common.warehouse.bigquery.source import BigQuerySource
from onefold_common.warehouse.bigquery.tables import Tables
from onefold_common.warehouse.protocol import Change, Layout, Row


class BigQueryWarehouse:
    """Jobs run where the source lies, or the target if there is no source."""

    def __init__(
        self,
        client: bigquery.Client,
        source: Address | None,
        target: Address,
        customer: str = "",
    ) -> None:
        self._external = target
        self._internal = Address(target.project, internal_dataset(target.dataset))
        if source in (self._external, self._internal):
            raise BadInput(
                f"{source} is the source, and onefold never writes there.",
                "Choose another dataset as the target.",
            )
        self._home = home_dataset(client, source, target)
        self._jobs = Jobs(client, self._home.location, customer)
        self._tables = Tables(self._jobs)
        self._source = None if source is None else BigQuerySource(self._jobs, source)
        self._scratch = Scratch(self._jobs)

    @property
    def source(self) -> BigQuerySource:
        if self._source is None:
            raise BadInput("No source was named.")
        return self._source

    @property
    def bytes_billed(self) -> int:
        return self._jobs.bytes_billed

    def external(self, name: str) -> exp.Table:
        return table_node(*self._external, name)

    def internal(self, name: str) -> exp.Table:
        return table_node(*self._internal, name)

    def columns(self, table: exp.Table) -> tuple[Column, ...] | None:
        if (found := self._tables.find(table)) is None:
            return None
        is_ours(str(found.reference), found.labels)  # refuses a newer format
        return tuple(map(to_column, found.schema))

    def estimate(self, query: exp.Query) -> int | None:
        return self._jobs.dry_run(render(query)).billed

    def rows(self, query: exp.Query, *, max_bytes: int | None = None) -> list[Row]:
        return list(self._jobs.rows(self._admitted(query, max_bytes), "read", max_bytes))

    def forbid(self, query: exp.Query, fault: Exception) -> None:
        if self.rows(query):
            raise fault

    def stream(self, query: exp.Query) -> Iterator[Row]:
        return self._jobs.rows(self._admitted(query), "stream")

    def contents(self, table: exp.Table, limit: int | None = None) -> list[Row]:
        return self._jobs.listed(reference_of(table), limit)

    def store(self, name: str, query: exp.Query, *, max_bytes: int | None = None) -> exp.Table:
        return self._scratch.store(name, self._admitted(query, max_bytes), max_bytes)

    def step(self, name: str, query: exp.Query) -> exp.Table:
        if len(render(query)) > splitting.SHORT:
            return self.store(name, query)
        return exp.Table(this=query.subquery())

    def gathered(self, query: exp.Query) -> exp.Query:
        return query

    def store_all(self, queries: Mapping[str, exp.Query]) -> dict[str, exp.Table]:
        stored = self._jobs.each(lambda name: self.store(name, queries[name]), queries)
        return dict(zip(queries, stored, strict=True))

    def discard(self, *scratch: exp.Table) -> None:
        """Left to `close`: a `step` may still read them, and storage for an hour costs little."""

    def prepare(self) -> None:
        if self._scratch.dataset is None:
            self._jobs.check()
            prepare_datasets(self._jobs.client, self._home, self._external, self._internal)
            self._scratch.dataset = self._internal

    def writing(self) -> AbstractContextManager[None]:
        return nullcontext()  # only `publish` is atomic here

    def append_all(self, additions: Sequence[tuple[exp.Table, exp.Query, Layout]]) -> None:
        appender = Appender(self._jobs, self._tables, self.store, self._source)
        found = self._ours_or_free([(table, rows) for table, rows, _ in additions])
        self._jobs.each(lambda each: appender.append(found[each[0]], *each), additions)

    def require_free(self, relations: Sequence[exp.Table]) -> None:
        self._ours(relations)

    def define_views(self, views: Sequence[tuple[exp.Table, exp.Query]]) -> None:
        found = self._ours_or_free(views)
        self._jobs.each(lambda each: self._tables.define_view(*each, found[each[0]]), views)

    def drop(self, *relations: exp.Table) -> None:
        self._jobs.each(self._tables.drop, relations)

    def publish(self, changes: Iterable[Change], *, only_if: exp.Query | None = None) -> None:
        changes = list(changes)
        guard = None if only_if is None else (self.internal(publishing.LOCK), only_if)
        publish = partial(publishing.publish, self._jobs, self._tables)
        visible = (change for change in changes if not change.tidying)
        publish([each._replace(add=each.add and self._fitted(each.add)) for each in visible], guard)
        self._jobs.each(publish, ([change] for change in changes if change.tidying))

    def purge(self) -> None:
        """BigQuery forgets removed rows by itself, once time travel and fail-safe have passed."""

    def cancel(self) -> None:
        self._jobs.cancel()

    def close(self) -> None:
        self._scratch.delete(Jobs(self._jobs.client, self._home.location))

    def _admitted(self, query: exp.Query, max_bytes: int | None = None) -> str:
        """A query with a budget is priced as a whole, so it is never split."""
        text = render(query)
        if max_bytes is not None:
            self._jobs.check_budget(text, max_bytes)
        elif len(text) > splitting.LONG:
            text = render(self._fitted(query))
        return text

    def _fitted(self, query: exp.Query) -> exp.Query:
        if len(render(query)) <= splitting.LONG:
            return query
        return splitting.shortened(query, self.store_all)

    def _ours_or_free(
        self, wanted: Sequence[tuple[exp.Table, exp.Query]]
    ) -> dict[exp.Table, bigquery.Table | None]:
        """Every name is checked before any is written."""
        check_column_names(name for _, rows in wanted for name in rows.named_selects if name != "*")
        return self._ours([table for table, _ in wanted])

    def _ours(self, names: Sequence[exp.Table]) -> dict[exp.Table, bigquery.Table | None]:
        found = self._jobs.each(self._tables.find, names)
        for table in filter(None, found):
            require_ours(str(table.reference), table.labels)
        return dict(zip(names, found, strict=True))
