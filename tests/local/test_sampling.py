import duckdb
import pytest

from tests.local.reading import opened

ROWS = 240_000


def sample(path, rows):
    with opened(path) as warehouse:
        table = warehouse.source.describe("t")
        return sorted(row[0] for row in warehouse.rows(warehouse.source.sample(table, rows)))


@pytest.fixture(scope="module", params=["parquet", "parquet files", "csv", "jsonl", "duckdb"])
def source(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    with duckdb.connect(folder / "shop.duckdb") as connection:
        connection.execute(f"CREATE TABLE t AS SELECT range AS id, 'x' AS a FROM range({ROWS})")
        if request.param == "duckdb":
            return folder / "shop.duckdb"
        if request.param == "parquet files":
            rows = "SELECT *, least(id // 1000, 120) AS day FROM t"
            connection.execute(f"COPY ({rows}) TO '{folder}/t' (FORMAT parquet, PARTITION_BY day)")
        else:
            connection.execute(f"COPY t TO '{folder}/t.{request.param}'")
    return folder


@pytest.mark.parametrize("rows", [3000, 60_000])
def test_a_sample_is_repeatable_and_from_all_over_the_table(source, rows):
    ids = sample(source, rows)
    assert ids == sample(source, rows)
    assert len(set(ids)) == len(ids) == pytest.approx(rows, rel=0.1)
    sixths = [sum(1 for id in ids if id * 6 // ROWS == sixth) for sixth in range(6)]
    assert sixths == pytest.approx([rows / 6] * 6, rel=0.3)


def test_a_small_table_is_its_own_sample(source):
    assert sample(source, ROWS) == list(range(ROWS))
