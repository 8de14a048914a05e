"""A partitioned table's parts, and the constant filters that let BigQuery skip the others."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Protocol

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.bigquery.nodes import SOURCE
from onefold_common.warehouse.bigquery.schema import by_name, kind
from onefold_common.warehouse.sql import column, sql

NULLS = "__NULL__"
OUTSIDE = "__UNPARTITIONED__"
_INGESTION_TIME = "_PARTITIONTIME"
_FORMATS = {"HOUR": "%Y%m%d%H", "DAY": "%Y%m%d", "MONTH": "%Y%m", "YEAR": "%Y"}
_LEAST = {
    "DATE": "DATE '0001-01-01'",
    "DATETIME": "DATETIME '0001-01-01 00:00:00'",
    "TIMESTAMP": "TIMESTAMP '0001-01-01 00:00:00+00'",
    "INT64": "-9223372036854775808",
}
PARTITION_TYPES = frozenset(_LEAST)


def every_partition(value: exp.Expr, native_type: str) -> exp.Expr:
    """True of every row, yet enough for `require_partition_filter`."""
    return sql(f"(@value IS NULL OR @value >= {_LEAST[native_type]})", value=value)


class _Scale(Protocol):
    """How values map to partition ids."""

    def limits(self) -> tuple[exp.Expr, exp.Expr]: ...
    def start(self, name: str) -> exp.Expr: ...
    def end(self, name: str) -> exp.Expr: ...
    def name_of(self, value: exp.Expr) -> exp.Expr: ...


@dataclass(frozen=True)
class _Calendar:
    unit: str
    native_type: str

    def limits(self) -> tuple[exp.Expr, exp.Expr]:
        return self._literal(datetime(1960, 1, 1)), self._literal(datetime(2160, 1, 1))

    def start(self, name: str) -> exp.Expr:
        return self._literal(datetime.strptime(name, _FORMATS[self.unit]))

    def end(self, name: str) -> exp.Expr:
        return self._literal(self.end_time(name))

    def end_time(self, name: str) -> datetime:
        hours = {"HOUR": 1, "DAY": 24, "MONTH": 31 * 24, "YEAR": 366 * 24}[self.unit]
        within_next = datetime.strptime(name, _FORMATS[self.unit]) + timedelta(hours=hours)
        return datetime.strptime(self.name_at(within_next), _FORMATS[self.unit])

    def name_at(self, time: datetime) -> str:
        return time.strftime(_FORMATS[self.unit])

    def name_of(self, value: exp.Expr) -> exp.Expr:
        text = f"FORMAT_TIMESTAMP('{_FORMATS[self.unit]}', CAST(@value AS TIMESTAMP))"
        return sql(text, value=value)

    def _literal(self, time: datetime) -> exp.Expr:
        text = str(time.date() if self.native_type == "DATE" else time)
        return sql(f"CAST(@text AS {self.native_type})", text=text)


@dataclass(frozen=True)
class _Ranges:
    first: int
    last: int  # exclusive
    interval: int

    def limits(self) -> tuple[exp.Expr, exp.Expr]:
        return exp.convert(self.first), exp.convert(self.last)

    def start(self, name: str) -> exp.Expr:
        return exp.convert(int(name))

    def end(self, name: str) -> exp.Expr:
        return exp.convert(min(int(name) + self.interval, self.last))

    def name_of(self, value: exp.Expr) -> exp.Expr:
        text = "CAST(@value - MOD(@value - (@first), @interval) AS STRING)"
        return sql(text, value=value, first=self.first, interval=self.interval)


@dataclass(frozen=True)
class Partitioning:
    column: str | None  # None where rows are partitioned by when they arrived
    native_type: str
    scale: _Scale

    @property
    def value(self) -> exp.Expr:
        if self.column is None:
            return exp.column(_INGESTION_TIME, SOURCE)
        return column(self.column, SOURCE)

    def everything(self) -> exp.Expr:
        return every_partition(self.value, self.native_type)

    def part_of(self, partition_id: str) -> str:
        """The catalogue has several names for rows that are in no partition yet."""
        named = not partition_id.startswith("__") or (self.column and partition_id == NULLS)
        return partition_id if named else OUTSIDE

    def part_name(self) -> exp.Expr:
        low, high = self.scale.limits()
        return sql(
            """CASE WHEN @value IS NULL THEN @nulls
                    WHEN @value < @low OR @value >= @high THEN @outside ELSE @name END""",
            value=self.value, nulls=self.part_of(NULLS), low=low, high=high, outside=OUTSIDE,
            name=self.scale.name_of(self.value),
        )  # fmt: skip

    def only(self, wanted: Collection[str], parts: Iterable[str]) -> exp.Expr:
        """Covers the wanted parts, as few ranges, and none of the table's other `parts`."""
        between = "(@value >= @low AND @value < @high)"
        tests = []
        numbered = sorted((name for name in parts if name not in (NULLS, OUTSIDE)), key=int)
        for is_wanted, run in groupby(numbered, key=wanted.__contains__):
            if is_wanted:
                names = list(run)
                low, high = self.scale.start(names[0]), self.scale.end(names[-1])
                tests.append(sql(between, value=self.value, low=low, high=high))
        if self.part_of(NULLS) in wanted:
            tests.append(sql("@value IS NULL", value=self.value))
        if self.column and OUTSIDE in wanted:
            low, high = self.scale.limits()
            tests.append(
                sql("@value < @low OR @value >= @high", value=self.value, low=low, high=high)
            )
        return exp.or_(*tests, copy=False)

    def being_streamed_into(self, table: bigquery.Table) -> set[str]:
        """Streamed rows can be queried before their partition's metadata shows them."""
        if table.streaming_buffer is None or not isinstance(self.scale, _Calendar):
            return set()
        if self.column is None:
            return {OUTSIDE}
        now = datetime.now(UTC)
        return {
            self.scale.name_at(time)
            for time in (table.streaming_buffer.oldest_entry_time or now, now)
        }

    def reaching(self, since: datetime, parts: Iterable[str], time_column: str) -> set[str] | None:
        """The parts with undated rows or rows from `since` on; None if only the rows can tell."""
        scale = self.scale
        if not isinstance(scale, _Calendar) or (self.column or "").lower() != time_column.lower():
            return None
        start = since.astimezone(UTC).replace(tzinfo=None)
        return {name for name in parts if name in (NULLS, OUTSIDE) or scale.end_time(name) > start}


def is_stored(table: bigquery.Table) -> bool:
    """Whether metadata tells its size, and when its rows change."""
    return table.table_type not in ("VIEW", "MATERIALIZED_VIEW", "EXTERNAL")


def partitioning_of(table: bigquery.Table) -> Partitioning | None:
    if not is_stored(table):
        return None
    if ranges := table.range_partitioning:
        scale = _Ranges(ranges.range_.start, ranges.range_.end, ranges.range_.interval)
        return Partitioning(ranges.field, "INT64", scale)
    if not (times := table.time_partitioning):
        return None
    native_type = kind(by_name(table.schema)[times.field.lower()]) if times.field else "TIMESTAMP"
    return Partitioning(times.field, native_type, _Calendar(times.type_, native_type))
