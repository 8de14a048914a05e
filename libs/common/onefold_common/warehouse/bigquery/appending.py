"""Adding a query's rows to a table, by column name."""

from collections.abc import Callable
from dataclasses import dataclass

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.bigquery.errors import TooManyPartitions
from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.nodes import reference_of, render
from onefold_common.warehouse.bigquery.protection import refuse_row_policies
from onefold_common.warehouse.bigquery.schema import Schema, by_name, extended, select_as, spelled
from onefold_common.warehouse.bigquery.tables import Tables
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import column, identifier, query

_PARTITIONS_PER_JOB = 3990  # 4,000, less the partitions for nulls and far-off dates
_MAX_CLUSTERING = 4
_CLUSTERABLE = {
    "STRING", "INT64", "NUMERIC", "BIGNUMERIC", "BOOL", "DATE", "DATETIME", "TIMESTAMP",
}  # fmt: skip
_DAYS = "SELECT DISTINCT @day AS day FROM @rows AS _rows WHERE @day IS NOT NULL ORDER BY day"
_BATCH = """
    SELECT * FROM @rows AS _rows
    WHERE COALESCE(@day, DATE '0001-01-01') BETWEEN CAST(@first AS DATE) AND CAST(@last AS DATE)"""


@dataclass(frozen=True)
class Appender:
    jobs: Jobs
    tables: Tables
    store: Callable[[str, exp.Query], exp.Table]
    changes_by_day: Callable[[str], bool]

    def append(
        self, found: bigquery.Table | None, table: exp.Table, rows: exp.Query, layout: Layout
    ) -> None:
        rehearsal = self.jobs.dry_run(render(rows))
        refuse_row_policies(rehearsal, f"The source of {table.name}")
        schema = rehearsal.schema
        found = found or self.tables.create(self._new_table(table, schema, layout), table)
        found = self.tables.extend(table, found, schema)
        try:
            self._insert(table, found, rows, schema)
        except TooManyPartitions:
            self._insert_in_batches(table, found, rows, schema)

    def _new_table(self, table: exp.Table, schema: Schema, layout: Layout) -> bigquery.Table:
        wanted = bigquery.Table(reference_of(table), schema=extended([], schema))
        types = {name: spelled(field) for name, field in by_name(schema).items()}
        if types.get((layout.partition_by or "").lower()) in ("DATE", "DATETIME", "TIMESTAMP"):
            # A table holds 10,000 partitions. Months cannot pass that, whatever the dates are;
            # days are for a source that is itself kept by day, where a rewrite touches only one.
            by_day = any(map(self.changes_by_day, layout.derived_from))
            unit = "DAY" if by_day else "MONTH"
            wanted.time_partitioning = bigquery.TimePartitioning(unit, layout.partition_by)
        clustering = [name for name in layout.cluster_by if types[name.lower()] in _CLUSTERABLE]
        if clustering:
            wanted.clustering_fields = clustering[:_MAX_CLUSTERING]
        return wanted

    def _insert(
        self, table: exp.Table, found: bigquery.Table, rows: exp.Query, schema: Schema
    ) -> None:
        names = [field.name for field in schema]
        self.jobs.run(insertion(table, names, shaped(rows, schema, found.schema)), table.name)

    def _insert_in_batches(
        self, table: exp.Table, found: bigquery.Table, rows: exp.Query, schema: Schema
    ) -> None:
        """The failed job wrote nothing. The source is read once more, into scratch."""
        assert found.time_partitioning is not None
        staged = self.store("history", rows)
        day = exp.cast(column(found.time_partitioning.field, "_rows"), "DATE")
        days = [
            str(row[0])
            for row in self.jobs.rows(render(query(_DAYS, rows=staged, day=day)), "days")
        ]
        firsts = ["0001-01-01", *days[_PARTITIONS_PER_JOB::_PARTITIONS_PER_JOB]]
        lasts = [*days[_PARTITIONS_PER_JOB - 1 : -1 : _PARTITIONS_PER_JOB], "9999-12-31"]
        for first, last in zip(firsts, lasts, strict=True):
            batch = query(_BATCH, rows=staged, day=day, first=first, last=last)
            self._insert(table, found, batch, schema)


def shaped(rows: exp.Query, schema: Schema, target: Schema) -> exp.Query:
    """BigQuery assigns structs by position, so those that differ are rebuilt by name."""
    columns = by_name(target)
    wanted = [columns[field.name.lower()] if field.fields else field for field in schema]
    if list(map(spelled, wanted)) == list(map(spelled, schema)):
        return rows
    return query(
        "SELECT @list FROM @rows AS _new", list=select_as(wanted, schema, "_new"), rows=rows
    )


def insertion(table: exp.Table, names: list[str], rows: exp.Query) -> str:
    listed = ", ".join(render(identifier(name)) for name in names)
    return f"INSERT INTO {render(table)} ({listed}) {render(rows)}"
