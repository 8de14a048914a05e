"""Partitioned sources are read a partition at a time, and copies are partitioned in turn."""

from datetime import UTC, datetime

import pytest

from onefold_common.errors import UnreadableTable
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import query

TIMES = ["2026-01-01 00:00:00", "2026-01-01 23:59:59", "2026-02-10 12:00:00", "1900-01-01 00:00:00"]


def events(native_type="TIMESTAMP", times=TIMES):
    values = [f"CAST(TIMESTAMP '{time}+00' AS {native_type})" for time in times]
    return " UNION ALL ".join(
        f"SELECT {n} AS n, {value} AS seen" for n, value in enumerate([*values, "NULL"])
    )


def by(unit):
    return {"timePartitioning": {"type": unit, "field": "seen"}, "requirePartitionFilter": True}


def rows_by_part(project, name="events", wanted=None):
    with project.open() as warehouse:
        table = warehouse.source.describe(name)
        names = [part.name for part in table.parts]
        loads = {
            part: number for number, part in enumerate(names) if wanted is None or part in wanted
        }
        read = "SELECT t._bpp_load, t.n FROM @rows AS t ORDER BY t.n"
        found = {}
        for load, n in warehouse.rows(query(read, rows=warehouse.source.scan(table, loads))):
            found.setdefault(names[load], []).append(n)
        return found


def versions(project):
    with project.open() as warehouse:
        return {part.name: part.version for part in warehouse.source.describe("events").parts}


@pytest.mark.parametrize(
    ("unit", "native_type", "expected"),
    [
        ("HOUR", "TIMESTAMP", {"2026010100": [0], "2026010123": [1], "2026021012": [2]}),
        ("DAY", "DATE", {"20260101": [0, 1], "20260210": [2]}),
        ("MONTH", "DATETIME", {"202601": [0, 1], "202602": [2]}),
        ("YEAR", "TIMESTAMP", {"2026": [0, 1, 2]}),
    ],
)
def test_every_row_is_in_exactly_one_part(cloud, unit, native_type, expected):
    cloud.create("events", events(native_type), **by(unit))
    assert rows_by_part(cloud) == expected | {"__UNPARTITIONED__": [3], "__NULL__": [4]}


def test_integer_ranges_are_parts(cloud):
    ranges = {"field": "n", "range": {"start": "-10", "end": "15", "interval": "10"}}
    numbers = "SELECT n FROM UNNEST([-11, -10, -1, 0, 14, 15]) AS n"
    cloud.create("events", numbers, rangePartitioning=ranges, requirePartitionFilter=True)
    expected = {"-10": [-10, -1], "0": [0], "10": [14], "__UNPARTITIONED__": [-11, 15]}
    assert rows_by_part(cloud) == expected
    assert rows_by_part(cloud, wanted={"-10", "10"}) == {"-10": [-10, -1], "10": [14]}


def test_ingestion_time_and_the_streaming_buffer(bigquery):
    settings = {"timePartitioning": {"type": "DAY"}, "requirePartitionFilter": True}
    bigquery.create("events", "SELECT 0 AS n", **settings)
    bigquery.load_directly("events", "SELECT 1 AS n, TIMESTAMPTZ '2026-01-01' AS _ingested")
    bigquery.stored("events").resource["streamingBuffer"] = {"estimatedRows": "1"}
    assert rows_by_part(bigquery) == {"__UNPARTITIONED__": [0], "20260101": [1]}
    assert [name for name, version in versions(bigquery).items() if version is None] == [
        "__UNPARTITIONED__"
    ]


def test_the_partition_being_streamed_into_is_always_read_again(bigquery):
    bigquery.create("events", events(), **by("DAY"))
    oldest = int(datetime(2026, 2, 10, 12, tzinfo=UTC).timestamp() * 1000)
    bigquery.stored("events").resource["streamingBuffer"] = {"oldestEntryTime": str(oldest)}
    found = versions(bigquery)
    assert found["20260210"] is None
    assert found["20260101"] is not None


def test_a_late_row_changes_only_its_own_partition_and_only_that_is_read(bigquery, stand_in):
    bigquery.create("events", events(), **by("DAY"))
    before = versions(bigquery)
    bigquery.insert("events", "SELECT 9, TIMESTAMP '2026-01-01 08:00:00+00'")
    changed = {name for name, version in versions(bigquery).items() if version != before[name]}
    assert rows_by_part(bigquery, wanted=changed) == {"20260101": [0, 1, 9]}
    assert stand_in.executor.bills[-1].processed == 3 * 16


def test_recent_parts_come_from_metadata_alone(bigquery, stand_in, warehouse):
    bigquery.create("events", events(), **by("DAY"))
    table, started = warehouse.source.describe("events"), len(stand_in.jobs)
    recent = warehouse.source.parts_since(table, "seen", datetime(2026, 2, 10, 23, tzinfo=UTC))
    assert [part.name for part in recent] == ["20260210", "__NULL__", "__UNPARTITIONED__"]
    assert len(stand_in.jobs) == started


def test_a_required_filter_is_met_for_the_table_and_for_a_view_over_it(cloud):
    cloud.create("events", events(), **by("DAY"))
    cloud.create_view("renamed", f"SELECT e.n, e.seen AS happened FROM {cloud.name('events')} AS e")
    with cloud.open() as warehouse:
        for name in ("events", "renamed"):
            table = warehouse.source.describe(name)
            for rows in (warehouse.source.scan(table), warehouse.source.sample(table, 100)):
                assert len(warehouse.rows(rows, max_bytes=2**30)) == 5
            assert warehouse.rows(warehouse.source.scan(table, {})) == []


def test_a_view_that_hides_a_required_filter_says_how_to_mend_it(cloud):
    cloud.create("events", events(), **by("DAY"))
    inner = f"SELECT e.n FROM {cloud.name('events')} AS e"
    cloud.create_view("hiding", inner)
    with (
        cloud.open() as warehouse,
        pytest.raises(UnreadableTable, match="Select the partition column"),
    ):
        warehouse.source.describe("hiding")


def copied(project, name):
    with project.open() as warehouse:
        warehouse.prepare()
        rows, copy = (
            warehouse.source.scan(warehouse.source.describe(name)),
            warehouse.internal("copy"),
        )
        warehouse.append_all([(copy, rows, Layout("seen", ("n",), derived_from=(name,)))])
        counts = warehouse.rows(
            query("SELECT COUNT(*), COUNT(DISTINCT c.n) FROM @copy AS c", copy=copy)
        )
    return project.client.get_table(project.id("copy", copy.db)), counts[0]


def test_a_history_of_more_than_4000_partitions_loads(bigquery):
    bigquery.create("events", "SELECT -1 AS n, CAST(NULL AS DATE) AS seen", **by("DAY"))
    bigquery.load_directly(
        "events", "SELECT range AS n, DATE '2005-01-01' + range::INT AS seen FROM range(4100)"
    )
    assert len(rows_by_part(bigquery)) == 4101
    table, counts = copied(bigquery, "events")
    assert counts == (4101, 4101)
    assert (table.time_partitioning.type_, table.clustering_fields) == ("DAY", ["n"])


def test_a_copy_of_an_unpartitioned_table_goes_by_month_and_takes_any_dates(cloud):
    days = """SELECT n, DATE_ADD(DATE '1950-01-01', INTERVAL n DAY) AS seen
              FROM UNNEST(GENERATE_ARRAY(1, 20000)) AS n"""
    cloud.create("orders", days)
    table, counts = copied(cloud, "orders")
    assert (table.time_partitioning.type_, counts) == ("MONTH", (20000, 20000))


@pytest.mark.parametrize("per_second", [1, 10**6])
def test_a_copy_of_shards_is_partitioned_by_the_day_of_an_epoch_time(bigquery, per_second):
    bigquery.create("events_20260101", "SELECT -1 AS n, CAST(NULL AS INT64) AS seen")
    days = (
        f"SELECT range AS n, (1500000000 + range * 86400) * {per_second} AS seen FROM range(4100)"
    )
    bigquery.load_directly("events_20260101", days)
    table, counts = copied(bigquery, "events")
    assert (table.range_partitioning.range_.interval, counts) == (86400 * per_second, (4101, 4101))
