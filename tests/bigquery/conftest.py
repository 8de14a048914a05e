import pytest

from onefold_common.warehouse.bigquery import client, jobs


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
