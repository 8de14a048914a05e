import pytest

from tests.support.bigquery.local_twin import LocalTwin


@pytest.fixture
def local(tmp_path):
    return LocalTwin(tmp_path)
