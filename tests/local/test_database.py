import duckdb
import pytest

from onefold_common.errors import BadInput, UnreadableTable
from onefold_common.warehouse.local.database import BLOCK_ROWS
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.sql import query
from tests.local.reading import describe, opened, read, write


@pytest.fixture
def path(tmp_path):
    return tmp_path / "it's a shop.duckdb"


def execute(path, statements):
    with duckdb.connect(path) as connection:
        connection.execute(statements)


def test_tables_views_schemas_and_shards(path):
    execute(
        path,
        """CREATE TABLE "crm #1" AS SELECT 1 AS id, 9 AS rowid;
           CREATE VIEW twice AS SELECT id * 2 AS id FROM "crm #1";
           CREATE SCHEMA raw;
           CREATE TABLE raw.twice AS SELECT 3 AS id;
           CREATE TABLE raw.e_20260101 AS SELECT 4 AS id;
           CREATE TABLE raw.e_intraday_20260101 AS SELECT 4 AS id;
           CREATE TABLE raw.e_intraday_20260102 AS SELECT 'x' AS new, 5 AS id""",
    )
    before = path.read_bytes()
    with opened(path) as warehouse:
        names = warehouse.source.tables()
    assert {name: read(path, name) for name in names} == {
        "crm #1": [{"id": 1, "rowid": 9}],
        "twice": [{"id": 2}],
        "raw_twice": [{"id": 3}],
        "e": [{"id": 4, "new": None}, {"id": 5, "new": "x"}],
    }
    (part,) = describe(path, "crm #1").parts
    assert read(path, "crm #1", loads={part.name: 3}) == [{"id": 1, "rowid": 9, "load": 3}]
    assert path.read_bytes() == before


def test_only_changed_blocks_get_new_versions(path):
    execute(path, f"CREATE TABLE t AS SELECT range AS id FROM range({BLOCK_ROWS + 2})")
    known = describe(path, "t")
    execute(path, "CREATE TABLE other AS SELECT 1 AS id")
    assert describe(path, "t", known).parts == known.parts

    execute(path, "INSERT INTO t VALUES (-1)")
    (changed,) = set(describe(path, "t", known).parts) - set(known.parts)
    ids = [row["id"] for row in read(path, "t", known, {changed.name: 1})]
    assert ids == [-1, BLOCK_ROWS, BLOCK_ROWS + 1]


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE t SET a = 'z' WHERE id = 1",
        "UPDATE t SET a = b, b = a WHERE id = 1",
        "UPDATE t SET a = IF(id = 1, 'y', 'x')",
        "DELETE FROM t WHERE id = 2",
        "ALTER TABLE t RENAME a TO c",
    ],
)
def test_every_change_is_seen(path, change):
    execute(path, "CREATE TABLE t AS FROM (VALUES (1, 'x', 'p'), (2, 'y', 'q')) AS v(id, a, b)")
    known = describe(path, "t")
    execute(path, change)
    assert describe(path, "t", known).parts != known.parts


def test_a_table_without_rows(path):
    execute(path, "CREATE TABLE t (id INTEGER)")
    assert read(path, "t") == read(path, "t", loads={}) == []


def test_a_view_of_another_file_is_followed_but_not_within_a_root(path, tmp_path):
    write(tmp_path / "other.csv", "id\n1\n")
    execute(
        path, f"CREATE VIEW v AS FROM '{tmp_path}/other.csv'; CREATE VIEW own AS SELECT 1 AS id"
    )
    known = describe(path, "v")
    write(tmp_path / "other.csv", "id\n2\n")
    assert describe(path, "v", known).parts != known.parts
    with opened(path, root=tmp_path) as warehouse:
        assert warehouse.source.describe("own").rows == 1
        with pytest.raises(UnreadableTable, match="reads from outside"):
            warehouse.source.describe("v")


def test_a_broken_view_quotes_no_value(path):
    execute(path, "CREATE TABLE t AS SELECT 'secret' AS a; CREATE VIEW v AS SELECT a::INT FROM t")
    with pytest.raises(UnreadableTable, match="cannot read v") as raised:
        describe(path, "v")
    assert "secret" not in str(raised.value)


def test_the_views_of_a_small_file_keep_every_optimiser(path, tmp_path):
    execute(path, "CREATE VIEW v AS SELECT current_setting('disabled_optimizers') AS off")
    with open_warehouse(str(path), str(tmp_path / "new.duckdb")) as warehouse:
        assert warehouse.rows(warehouse.source.scan(warehouse.source.describe("v"))) == [("",)]


def test_a_file_that_is_no_database(path):
    write(path, "id\n1\n")
    with pytest.raises(BadInput, match="cannot be opened as a DuckDB database"):
        describe(path, "t")


def test_a_collation_makes_no_two_texts_equal(path):
    execute(path, "CREATE TABLE t (id VARCHAR COLLATE NOCASE, city VARCHAR COLLATE NOACCENT)")
    execute(path, "INSERT INTO t VALUES ('aB1', 'Forlì'), ('Ab1', 'Forli')")
    with opened(path) as warehouse:
        rows = warehouse.source.scan(warehouse.source.describe("t"))
        counts = query("SELECT COUNT(DISTINCT id), COUNT(DISTINCT city) FROM @rows", rows=rows)
        assert warehouse.rows(counts) == [(2, 2)]
