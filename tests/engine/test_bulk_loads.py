"""Large Parquet loads are stored another way. Nothing that a reader sees may differ."""

import pytest

from onefold_common.errors import BadInput
from onefold_common.warehouse import duckdb_packs, duckdb_tables
from onefold_identity_resolution.engine import loading
from tests.engine.workbench import SAME_NAMES, configure

ROWS = 5000
EVENTS = """
    SELECT $tag || range AS id, range AS "at", 'u' || range % 50 AS code, NULL::TEXT AS email,
           NULL::TEXT AS phone, 'c' || range % 50 AS cookie,
           ['it''s', '', NULL, 'A', 'a', 'é' || chr(0), $tag][range % 7 + 1] AS "odd ""name",
           NULL::TEXT AS unfilled, ['x', $tag] AS listed,
           IF(range % 5 = 0, NULL, {
               'page': IF(range % 50 = 7, 'page-of-u7', 'home'), 'number': range,
               'in, ner': IF(range % 3 = 0, NULL, {'it''s': nullif($tag, 'a')})}) AS device,
           IF(range % 50 = 7, 'town-of-u7', 'Roma') AS town {more}
    FROM range($rows)"""


@pytest.fixture(autouse=True)
def bulk(monkeypatch):
    monkeypatch.setattr(loading, "BULK_ROWS", ROWS // 2)


def write(bench, part, tag, rows=ROWS, more=""):
    bench.write_query(f"events/{part}", EVENTS.replace("{more}", more), tag=tag, rows=rows)


def packs(bench):
    coded = "data_type LIKE '%ENUM(%' AND NOT internal"
    return len(bench.select(f"SELECT DISTINCT table_name FROM duckdb_columns() WHERE {coded}"))


def assert_copied(bench, wanted="TRUE"):
    source = f"read_parquet('{bench.source}/events/*', union_by_name = true) WHERE {wanted}"
    copy = "SELECT * EXCLUDE (bpp_user_id) FROM events_bpp"
    assert bench.select(f"DESCRIBE {copy}") == bench.select(f"DESCRIBE FROM {source}")
    assert bench.select(f"{copy} ORDER BY id") == bench.select(f"FROM {source} ORDER BY id")
    assert bench.select("FROM events_bpp WHERE bpp_user_id IS NULL") == []


def test_bulk_and_small_loads_come_and_go(bench):
    write(bench, 1, "a")
    bench.reconcile()
    assert packs(bench) == 1
    assert_copied(bench)

    write(bench, 2, "unseen", rows=10, more=", 1 AS added")
    bench.reconcile()
    assert packs(bench) == 1
    assert_copied(bench)

    write(bench, 3, "b")
    write(bench, 4, "c")
    bench.reconcile()
    assert packs(bench) == 2
    assert_copied(bench)

    bench.remove("events/1")
    bench.remove("events/3")
    bench.reconcile()
    assert packs(bench) == 1
    assert_copied(bench)

    bench.reconcile(full=True)
    assert packs(bench) == 1
    assert_copied(bench)


def test_several_packs_go_in_one_run(bench):
    for part, tag in enumerate("abc"):
        write(bench, part, tag)
        bench.reconcile()
    assert packs(bench) == 3
    bench.remove("events/0")
    bench.remove("events/2")
    bench.reconcile()
    assert packs(bench) == 1
    assert_copied(bench)


def test_a_column_of_too_many_values_stays_text(bench, monkeypatch):
    monkeypatch.setattr(duckdb_packs, "MOST_VALUES", 3)
    write(bench, 1, "a")
    bench.reconcile()
    types = dict(
        bench.select(
            "SELECT column_name, data_type FROM duckdb_columns() WHERE table_name LIKE '%/1'"
        )
    )
    assert (types['odd "name'], types["town"][:4]) == ("VARCHAR", "ENUM")
    assert_copied(bench)


def test_erasure_leaves_no_value_in_a_dictionary(bench):
    write(bench, 1, "a")
    bench.reconcile()
    theirs = [b"town-of-u7", b"page-of-u7"]
    assert all(value in bench.target.read_bytes() for value in theirs)
    bench.submit("erase", "code", "u7")
    for finish in (bench.apply, lambda: bench.reconcile(full=True)):
        finish()
        assert not any(value in bench.target.read_bytes() for value in theirs)
        assert_copied(bench, "code <> 'u7'")


def test_an_unused_table_goes_with_its_packs(bench):
    write(bench, 1, "a")
    bench.write("crm", [{"id": "a", "code": "u1"}])
    bench.reconcile()
    bench.configuration = configure({"crm": ("user", SAME_NAMES)})
    bench.reconcile(datasource="another")
    assert len(bench.select("FROM duckdb_tables() WHERE table_name LIKE 'copy_%'")) == 1


def test_a_file_that_changes_while_it_is_read_loses_no_value(bench, monkeypatch):
    def then_rewritten(*arguments):
        found = duckdb_packs.packed(*arguments)
        write(bench, 1, "b")
        return found

    write(bench, 1, "a")
    with monkeypatch.context() as racing:
        racing.setattr(duckdb_tables, "packed", then_rewritten)
        with pytest.raises(BadInput, match="nothing is writing to it"):
            bench.reconcile()
    bench.reconcile()
    assert_copied(bench)
