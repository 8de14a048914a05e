import pytest

from onefold_common.warehouse.bigquery import client, jobs
from tests.support.bigquery.shops import load_corner_shop


@pytest.fixture
def stand_in(bigquery, monkeypatch):
    """For tests that inject faults: the pauses between retries are short."""
    monkeypatch.setattr(jobs, "BACK_OFF", (0.001,) * len(jobs.BACK_OFF))
    monkeypatch.setattr(client, "FIRST_PAUSE", 0.001)
    return bigquery.stand_in


@pytest.fixture
def warehouse(bigquery):
    with bigquery.open() as warehouse:
        yield warehouse


@pytest.fixture
def shop(bigquery, tmp_path):
    load_corner_shop(bigquery, tmp_path / "shop")
    return bigquery
