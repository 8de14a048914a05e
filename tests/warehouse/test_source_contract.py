"""How every warehouse presents a source."""

from datetime import UTC, datetime

import pytest

from onefold_common.errors import UnreadableTable
from onefold_common.warehouse.fields import find_field
from onefold_common.warehouse.sql import query


def scanned(engine, name, loads=None):
    with engine.open() as warehouse:
        table = warehouse.source.describe(name)
        return sorted(warehouse.rows(warehouse.source.scan(table, loads)), key=repr)


def versions(engine, name):
    with engine.open() as warehouse:
        return {part.name: part.version for part in warehouse.source.describe(name).parts}


def test_columns_have_shared_types(engine):
    engine.create(
        "things",
        """SELECT 'a' AS s, 1 AS i, CAST(1 AS FLOAT64) AS f, CAST(1 AS NUMERIC) AS n, TRUE AS b,
                  DATE '2026-01-01' AS d, DATETIME '2026-01-01 00:00:00' AS dt,
                  TIMESTAMP '2026-01-01 00:00:00+00' AS ts, TIME '01:02:03' AS t,
                  CAST('a' AS BYTES) AS y, JSON '{"user":{"id":7}}' AS payload,
                  [STRUCT('a@x.it' AS email), STRUCT('b@x.it' AS email)] AS contacts""",
    )
    with engine.open() as warehouse:
        table = warehouse.source.describe("things")
        assert [column.type for column in table.columns] == [
            "string", "integer", "float", "decimal", "boolean", "date", "datetime", "timestamp",
            "time", "bytes", "json", "struct",
        ]  # fmt: skip
        paths = ("payload.user.id", "contacts.email", "f", "n", "y")
        texts = [find_field(table.columns, path).text("t") for path in paths]
        read = query("SELECT @texts FROM @t AS t", texts=texts, t=warehouse.source.scan(table))
        assert warehouse.rows(read) == [("7", ["a@x.it", "b@x.it"], "1", "1", "61")]


def test_odd_names_and_a_column_named_like_its_table(engine):
    engine.create(
        "my orders", "SELECT 1 AS `my orders`, 2 AS `l'e-mail`, 3 AS `名前`, 4 AS `select`"
    )
    assert scanned(engine, "my orders") == [(1, 2, 3, 4)]


def test_a_missing_table_is_unreadable_and_named(any_warehouse):
    with pytest.raises(UnreadableTable) as raised:
        any_warehouse.source.describe("gone")
    assert raised.value.table == "gone"


def test_a_view_never_looks_unchanged_when_its_rows_change(engine):
    engine.create("crm", "SELECT 1 AS id")
    engine.create_view("recent", f"SELECT c.id + 1 AS id FROM {engine.name('crm')} AS c")
    (before,) = versions(engine, "recent").values()
    engine.insert("crm", "SELECT 2")
    (after,) = versions(engine, "recent").values()
    assert after is None or after != before
    assert scanned(engine, "recent") == [(2,), (3,)]


def test_a_changed_table_changes_its_version(engine):
    engine.create("crm", "SELECT 1 AS id")
    before = versions(engine, "crm")
    assert versions(engine, "crm") == before
    engine.insert("crm", "SELECT 2")
    assert versions(engine, "crm") != before


def test_shards_are_one_table_with_each_day_once(engine):
    for number, suffix in enumerate(
        ["20260101", "intraday_20260101", "intraday_20260102", "20260103", "fresh_20260103"]
    ):
        engine.create(f"events_{suffix}", f"SELECT {number} AS n")
    with engine.open() as warehouse:
        assert warehouse.source.tables() == ["events"]
    parts = list(versions(engine, "events"))
    assert scanned(engine, "events") == [(0,), (2,), (3,)]
    assert scanned(engine, "events", {parts[0]: 7, parts[2]: 9}) == [(0, 7), (3, 9)]
    assert scanned(engine, "events", {parts[1]: 8}) == [(2, 8)]
    assert scanned(engine, "events", {}) == []


def test_shards_with_different_columns_are_read_by_name(engine):
    engine.create("events_20260101", "SELECT 1 AS n, 'old' AS dropped")
    engine.create("events_20260102", "SELECT 'new' AS added, 2 AS n")
    with engine.open() as warehouse:
        rows = warehouse.source.scan(warehouse.source.describe("events"))
        read = query("SELECT t.n, t.dropped, t.added FROM @rows AS t ORDER BY 1", rows=rows)
        assert warehouse.rows(read) == [(1, "old", None), (2, None, "new")]


def test_recent_parts_include_every_recent_row(engine):
    for day in (1, 10, 20):
        engine.create(
            f"events_202601{day:02}", f"SELECT TIMESTAMP '2026-01-{day:02} 12:00:00+00' AS seen"
        )
    with engine.open() as warehouse:
        table = warehouse.source.describe("events")
        recent = warehouse.source.parts_since(table, "seen", datetime(2026, 1, 10, tzinfo=UTC))
        assert recent == list(table.parts[1:])


def test_a_sample_comes_from_all_over_the_table(engine):
    engine.create("numbers", "SELECT n FROM UNNEST(GENERATE_ARRAY(1, 20000)) AS n")
    with engine.open() as warehouse:
        table = warehouse.source.describe("numbers")
        summary = "SELECT COUNT(*), MIN(s.n), MAX(s.n) FROM @sample AS s"
        [(count, least, most)] = warehouse.rows(
            query(summary, sample=warehouse.source.sample(table, 2000))
        )
        assert 1000 < count < 4000
        assert least < 5000 and most > 15000
        whole = warehouse.rows(query(summary, sample=warehouse.source.sample(table, 20000)))
        assert whole == [(20000, 1, 20000)]
