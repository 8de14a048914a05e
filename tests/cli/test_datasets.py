"""Public datasets, with no configuration. ONEFOLD_TEST_DATASETS names their folder."""

import csv
import os
from pathlib import Path

import duckdb
import pytest

from tests.cli.conftest import select

FOLDER = os.environ.get("ONEFOLD_TEST_DATASETS")
DATASETS = sorted(Path(FOLDER).glob("*/tables")) if FOLDER else []

pytestmark = pytest.mark.skipif(not FOLDER, reason="ONEFOLD_TEST_DATASETS is not set")


def rows_in(file):
    if file.suffix == ".parquet":
        return duckdb.read_parquet(str(file)).shape[0]
    with file.open(encoding="utf-8", newline="") as text:
        return sum(1 for _ in csv.reader(text)) - 1 if file.suffix == ".csv" else len(list(text))


@pytest.mark.parametrize("tables", DATASETS, ids=lambda path: path.parent.name)
def test_no_row_is_lost(onefold, tmp_path, tables):
    target = tmp_path / "t.duckdb"
    report = onefold("reconcile", tables, "--out", target, "--json").json()
    files = {file.stem: file for file in tables.iterdir()}
    assert report["tables"]
    for table in report["tables"]:
        ((rows,),) = select(target, f'SELECT count(*) FROM "{table["name"]}_bpp"')
        assert rows == rows_in(files[table["name"]])


def test_jaffle_shop_has_100_people_and_62_buyers(onefold, tmp_path):
    target = tmp_path / "t.duckdb"
    onefold("reconcile", Path(FOLDER, "jaffle_shop_classic/tables"), "--out", target)
    assert select(target, "SELECT count(*) FROM bpp_users") == [(100,)]
    stamps = "SELECT count(bpp_user_id), count(DISTINCT bpp_user_id) FROM raw_orders_bpp"
    assert select(target, stamps) == [(99, 62)]
