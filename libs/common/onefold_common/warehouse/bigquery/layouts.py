"""How a new table is partitioned and clustered."""

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.bigquery.schema import by_name, spelled
from onefold_common.warehouse.bigquery.source import BigQuerySource
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import column, sql

_TIMES = {"DATE", "DATETIME", "TIMESTAMP"}
_CLUSTERABLE = {"STRING", "INT64", "NUMERIC", "BIGNUMERIC", "BOOL", *_TIMES}
_MAX_CLUSTERING = 4
_DAY = 86_400
# Counted from 1970: 2015 to 2042, within the 10,000 partitions that a table may have.
# Other rows share one partition, and are only slower to find.
_FIRST_DAY, _DAYS = 16_436, 9_990


def lay_out(table: bigquery.Table, layout: Layout, source: BigQuerySource | None) -> None:
    """A copy is partitioned as finely as its source changes.

    By day where the source is kept in shards or partitions, so that a rewritten day touches
    little else. Otherwise by month: no dates, however wild, make more than 2,400 of those.
    """
    types = {name: spelled(field) for name, field in by_name(table.schema).items()}
    clustering = [name for name in layout.cluster_by if types[name.lower()] in _CLUSTERABLE]
    if clustering:
        table.clustering_fields = clustering[:_MAX_CLUSTERING]
    if (time := layout.partition_by) is None:
        return
    in_parts = [name for name in layout.derived_from if source and source.comes_in_parts(name)]
    if types[time.lower()] in _TIMES:
        table.time_partitioning = bigquery.TimePartitioning("DAY" if in_parts else "MONTH", time)
    elif source and in_parts and (day := _day_in_epoch_units(source.peek(in_parts[0], time))):
        days = bigquery.PartitionRange(_FIRST_DAY * day, (_FIRST_DAY + _DAYS) * day, day)
        table.range_partitioning = bigquery.RangePartitioning(days, time)


def day_number(table: bigquery.Table, alias: str) -> exp.Expr:
    """One number for each of a daily table's partitions."""
    if ranges := table.range_partitioning:
        value = column(ranges.field, alias)
        return sql("DIV(@value, @day)", value=value, day=ranges.range_.interval)
    assert table.time_partitioning is not None
    value = column(table.time_partitioning.field, alias)
    return sql("UNIX_DATE(CAST(@value AS DATE))", value=value)


def _day_in_epoch_units(times: list[object]) -> int | None:
    """Seconds, milliseconds, microseconds or nanoseconds, whichever makes the times recent."""
    for day in (_DAY, _DAY * 10**3, _DAY * 10**6, _DAY * 10**9):
        if any(isinstance(time, int) and 0 <= time // day - _FIRST_DAY < _DAYS for time in times):
            return day
    return None
