import pytest

from tests.engine.workbench import Workbench


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path)
