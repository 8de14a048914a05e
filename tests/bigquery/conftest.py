import pytest

from onefold_common.warehouse.bigquery import client, jobs
from tests.support.bigquery.shops import load_corner_shop


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(jobs, "BACK_OFF", (0.001,) * len(jobs.BACK_OFF))
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)


@pytest.fixture
def stand_in(bigquery):
    return bigquery.stand_in


@pytest.fixture
def warehouse(bigquery):
    with bigquery.open() as warehouse:
        yield warehouse


@pytest.fixture
def shop(bigquery, tmp_path):
    load_corner_shop(bigquery, tmp_path / "shop")
    return bigquery
