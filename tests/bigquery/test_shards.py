"""Shards through wildcards, changing schemas, samples of large tables, and many tables."""

import threading

import pytest

from onefold_common.errors import UnreadableTable
from onefold_common.warehouse.bigquery import readings
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import query


def read(warehouse, selected):
    rows = warehouse.source.scan(warehouse.source.describe("events"))
    return warehouse.rows(query(f"SELECT {selected} FROM @rows AS t ORDER BY 1", rows=rows))


def tables_named(warehouse):
    scan = warehouse.source.scan(warehouse.source.describe("events"))
    return scan.sql("bigquery").count("`events_")


def test_like_shards_are_read_through_one_wildcard(bigquery, warehouse):
    schema = {"fields": [{"name": "n", "type": "INTEGER"}]}
    for year in range(2001, 2013):
        bigquery.create(f"events_{year}0101", f"SELECT {year} AS n", schema=schema)
    assert tables_named(warehouse) == 1
    assert read(warehouse, "t.n") == [(year,) for year in range(2001, 2013)]


def test_a_view_or_a_type_clash_under_the_prefix_does_not_fail_the_rest(cloud):
    for day, value in [("20250101", "1"), ("20250102", "2"), ("20260101", "'three'")]:
        cloud.create(f"events_{day}", f"SELECT {value} AS n")
    cloud.create_view("events_2026_summary", "SELECT 0 AS n")
    with cloud.open() as warehouse:
        assert read(warehouse, "t.n") == [("1",), ("2",), ("three",)]
        assert tables_named(warehouse) == 2


def test_nested_fields_that_come_and_go_are_matched_by_name(cloud):
    cloud.create("events_20260101", "SELECT 1 AS n, [STRUCT('a' AS id, 'old' AS gone)] AS items")
    cloud.create(
        "events_20260102",
        "SELECT 2 AS n, [STRUCT(5 AS price, 'b' AS id), STRUCT(6 AS price, 'c' AS id)] AS items",
    )
    with cloud.open() as warehouse:
        assert read(warehouse, "t.n, t.items") == [
            (1, [{"id": "a", "gone": "old", "price": None}]),
            (2, [{"id": "b", "gone": None, "price": 5}, {"id": "c", "gone": None, "price": 6}]),
        ]


def test_a_copy_gains_the_nested_fields_that_the_source_gains(cloud):
    with cloud.open() as warehouse:
        warehouse.prepare()
        copy = warehouse.internal("copy")
        for rows in (
            "1 AS n, STRUCT('ios' AS os) AS device",
            "2 AS n, STRUCT('it' AS language, 'web' AS os) AS device",
        ):
            warehouse.append_all([(copy, query(f"SELECT {rows}"), Layout())])
        found = warehouse.rows(query("SELECT c.device FROM @copy AS c ORDER BY c.n", copy=copy))
    assert found == [({"os": "ios", "language": None},), ({"os": "web", "language": "it"},)]


def test_rare_types_are_carried_into_a_copy(cloud):
    cloud.create(
        "places",
        """SELECT ST_GEOGPOINT(9, 45) AS place, INTERVAL 1 DAY AS stay, BIGNUMERIC '1.5' AS price,
                  RANGE(DATE '2026-01-01', DATE '2026-01-02') AS booked""",
    )
    with cloud.open() as warehouse:
        warehouse.prepare()
        table, copy = warehouse.source.describe("places"), warehouse.internal("copy")
        warehouse.append_all([(copy, warehouse.source.scan(table), Layout())])
        assert warehouse.columns(copy) == table.columns
    assert [column.native_type for column in table.columns] == [
        "GEOGRAPHY",
        "INTERVAL",
        "BIGNUMERIC",
        "RANGE<DATE>",
    ]


def test_a_case_insensitive_column_does_not_join_two_ids(cloud):
    schema = {"fields": [{"name": "id", "type": "STRING", "collation": "und:ci"}]}
    cloud.create("events", "SELECT 'aB1' UNION ALL SELECT 'Ab1'", schema=schema)
    with cloud.open() as warehouse:
        assert "COLLATE" in warehouse.source.scan(warehouse.source.describe("events")).sql(
            "bigquery"
        )
        assert read(warehouse, "COUNT(DISTINCT t.id)") == [(2,)]


@pytest.mark.parametrize(("limit", "by_blocks"), [(6400, False), (3200, True)])
def test_a_large_series_is_sampled_from_shards_all_along_it(
    bigquery, warehouse, monkeypatch, limit, by_blocks
):
    schema = {"fields": [{"name": "day", "type": "INTEGER"}]}
    for day in range(1, 17):
        bigquery.create(
            f"events_202601{day:02}",
            f"SELECT {day} FROM UNNEST(GENERATE_ARRAY(1, 100)) AS n",
            schema=schema,
        )
    monkeypatch.setattr(readings, "SAMPLE_BYTES", limit)
    sample = warehouse.source.sample(warehouse.source.describe("events"), 1000)
    assert ("TABLESAMPLE SYSTEM (50.0 PERCENT)" in sample.sql("bigquery")) == by_blocks
    warehouse.rows(sample)
    shards = {path[2] for path in bigquery.stand_in.executor.bills[-1].read}
    assert shards == {f"events_202601{day:02}" for day in range(2, 17, 2)}


def test_tables_are_described_side_by_side_and_once(bigquery, warehouse, monkeypatch):
    for name in ("a", "b", "gone"):
        bigquery.create(name, "SELECT 1 AS n")
    source, stand_in = warehouse.source, bigquery.stand_in
    source.tables()
    bigquery.drop("gone")
    together, answer = threading.Barrier(3, timeout=60), stand_in.answer
    places = threading.Semaphore(together.parties)

    def once_all_have_asked(request, names):
        if request.name == "get_table" and places.acquire(blocking=False):
            together.wait()
        return answer(request, names)

    monkeypatch.setattr(stand_in, "answer", once_all_have_asked)
    source.describe_ahead(["a", "b", "gone", "never_there"])
    asked = len(stand_in.requests)
    assert source.describe("b").columns[0].name == "n"
    with pytest.raises(UnreadableTable, match="gone cannot be read"):
        source.describe("gone")
    assert len(stand_in.requests) == asked
