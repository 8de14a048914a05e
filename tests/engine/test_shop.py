"""The benchmark's shop, scored against the truth."""

import json

import pytest

from benchmarks.shop import make_shop, score
from onefold_common.contracts.configuration import Configuration
from onefold_common.warehouse.opening import open_warehouse
from onefold_identity_resolution.engine.run import reconcile


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_strangers_stay_apart_and_nobody_is_lost(tmp_path, seed):
    make_shop.write(tmp_path, 200_000, seed, "2027-01-01")
    configuration = Configuration(**json.loads((tmp_path / "config.json").read_text()))
    with open_warehouse(str(tmp_path / "tables"), str(tmp_path / "out.duckdb")) as warehouse:
        reconcile(warehouse, configuration)
    result = score.score(tmp_path, tmp_path / "out.duckdb")
    assert result["merged"] <= 0.0001
    assert result["split"] <= 0.001
    assert result["lost"] == 0
