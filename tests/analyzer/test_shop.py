"""The benchmark's shop, reconciled with the analysis's draft and nothing else."""

import json

import duckdb
import pytest

from benchmarks.shop import make_shop
from benchmarks.shop.score import score
from onefold_common.warehouse.opening import open_warehouse
from onefold_identity_resolution.engine.run import reconcile
from tests.analyzer.scoring import drafted, identifiers


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    make_shop.write(folder, people=5000, seed=4, until="2027-01-01")
    return folder


def test_the_draft_is_the_right_configuration(shop):
    right, draft = json.loads((shop / "config.json").read_text()), drafted(shop / "tables")
    expected = {kind["name"]: set() for kind in right["identifier_types"]}
    for table in right["tables"]:
        for field in table["fields"]:
            expected[field["identifier_type"]].add(f"{table['name']}.{field['name']}")
    assert identifiers(draft) == expected
    assert draft.default_phone_region == right["default_phone_region"]
    assert {(t.name, t.type, t.time_column) for t in draft.tables} == {
        (t["name"], t["type"], t["time_column"]) for t in right["tables"]
    }


def test_it_reconciles_when_no_name_means_anything(shop, tmp_path):
    (tmp_path / "tables").mkdir()
    names = [file.stem for file in sorted((shop / "tables").iterdir())]
    for number, name in enumerate(names):
        rows = duckdb.read_parquet(str(shop / "tables" / f"{name}.parquet"))
        columns = ", ".join(f"{column} AS c{at}" for at, column in enumerate(rows.columns))
        rows.select(columns).write_parquet(str(tmp_path / "tables" / f"t{number}.parquet"))
    draft, target = drafted(tmp_path / "tables"), tmp_path / "out.duckdb"
    with open_warehouse(str(tmp_path / "tables"), str(target)) as warehouse:
        reconcile(warehouse, draft)
    with duckdb.connect(target) as database:
        for used in draft.used_tables:
            name = names[int(used.name[1:])]
            database.execute(
                f"CREATE TABLE {name}_bpp AS SELECT c0 AS id, bpp_user_id FROM {used.name}_bpp"
            )
    result = score(shop, target)
    assert result["merged"] <= 0.0001 and result["split"] <= 0.001 and result["lost"] == 0
