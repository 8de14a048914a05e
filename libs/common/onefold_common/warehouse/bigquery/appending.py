"""Adding a query's rows to a table, by column name."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.bigquery.errors import TooManyPartitions
from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.layouts import day_number, lay_out
from onefold_common.warehouse.bigquery.nodes import reference_of, render
from onefold_common.warehouse.bigquery.protection import refuse_row_policies
from onefold_common.warehouse.bigquery.schema import Schema, by_name, extended, select_as, spelled
from onefold_common.warehouse.bigquery.source import BigQuerySource
from onefold_common.warehouse.bigquery.tables import Tables
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import identifier, query

_PARTITIONS_PER_JOB = 3990  # 4,000, less the partitions for nulls and far-off dates
_DAYS = "SELECT DISTINCT @day AS day FROM @rows AS _rows WHERE @day IS NOT NULL ORDER BY day"
_BATCH = "SELECT * FROM @rows AS _rows WHERE COALESCE(@day, @least) BETWEEN @first AND @last"
_FAR = 2**62
_NO_ROWS = exp.Limit(expression=exp.convert(0))


@dataclass(frozen=True)
class Appender:
    jobs: Jobs
    tables: Tables
    store: Callable[[str, exp.Query], exp.Table]
    source: BigQuerySource | None

    def append(
        self, found: bigquery.Table | None, table: exp.Table, rows: exp.Query, layout: Layout
    ) -> None:
        rehearsal = self.jobs.dry_run(render(rows))
        refuse_row_policies(rehearsal, f"The source of {table.name}")
        schema = rehearsal.schema
        found = found or self.tables.create(self._new_table(table, schema, layout), table)
        found = self.tables.extend(table, found, schema)
        if rows.args.get("limit") == _NO_ROWS:
            return
        try:
            self._insert(table, found, rows, schema)
        except TooManyPartitions:
            for batch in self._batches(found, rows):  # the failed job wrote nothing
                self._insert(table, found, batch, schema)

    def _new_table(self, table: exp.Table, schema: Schema, layout: Layout) -> bigquery.Table:
        wanted = bigquery.Table(reference_of(table), schema=extended([], schema))
        lay_out(wanted, layout, self.source)
        return wanted

    def _insert(
        self, table: exp.Table, found: bigquery.Table, rows: exp.Query, schema: Schema
    ) -> None:
        names = [field.name for field in schema]
        statement = insertion(table, names, shaped(rows, schema, found.schema))
        self.jobs.run(statement, table.name)

    def _batches(self, found: bigquery.Table, rows: exp.Query) -> Iterator[exp.Query]:
        staged, day = self.store("history", rows), day_number(found, "_rows")
        days = self.jobs.rows(render(query(_DAYS, rows=staged, day=day)), "days")
        cuts = [row[0] for row in days][_PARTITIONS_PER_JOB::_PARTITIONS_PER_JOB]
        for first, end in pairwise([-_FAR, *cuts, _FAR]):
            yield query(_BATCH, rows=staged, day=day, least=-_FAR, first=first, last=end - 1)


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
