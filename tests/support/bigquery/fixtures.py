"""`bigquery` is a project on the stand-in; `any_warehouse` runs a test once on each engine.

With ONEFOLD_TEST_BIGQUERY_PROJECT set, tests that take `cloud`, `engine` or `any_warehouse` also
run in that real project, with this machine's Google credentials.
"""

import os
from contextlib import closing, contextmanager

import pytest

REAL_PROJECT = os.environ.get("ONEFOLD_TEST_BIGQUERY_PROJECT")
CLOUDS = ["emulator", "real"] if REAL_PROJECT else ["emulator"]


@pytest.fixture(scope="session")
def bigquery_emulator(tmp_path_factory):
    from tests.support.bigquery.emulator import Emulator

    with Emulator(tmp_path_factory.mktemp("bqemulator")) as emulator:
        yield emulator


@contextmanager
def stood_in(emulator):
    """Fails at the end if ZetaSQL rejected any statement, even one whose failure was caught."""
    from onefold_common.warehouse.bigquery.access import Access
    from tests.support.bigquery.project import Project
    from tests.support.bigquery.stand_in import StandIn

    with pytest.MonkeyPatch.context() as patch, StandIn(emulator) as stand_in:
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setenv("ONEFOLD_BIGQUERY_ENDPOINT", stand_in.url)
        # The stand-in runs a job before it answers, and one job at a time.
        patch.setattr("onefold_common.warehouse.bigquery.client.TIMEOUT", 600)
        patch.setattr("google.auth.default", lambda **_: pytest.fail("Looked for credentials"))
        project = Project(Access("acme-data", endpoint=stand_in.url), stand_in)
        try:
            yield project
        finally:
            project.client.close()
            verdicts = [
                f"{verdict}\n  in {text[:3000]}" for text, verdict in stand_in.executor.invalid
            ]
            if stand_in.crashes or verdicts:
                pytest.fail("\n".join(stand_in.crashes + verdicts), pytrace=False)


@pytest.fixture
def bigquery(bigquery_emulator):
    with stood_in(bigquery_emulator) as project:
        yield project


@pytest.fixture
def real_bigquery():
    from onefold_common.warehouse.bigquery.access import Access
    from tests.support.bigquery.project import Project

    with closing(Project(Access(REAL_PROJECT))) as project:
        yield project


@pytest.fixture(params=CLOUDS)
def cloud(request):
    return request.getfixturevalue("bigquery" if request.param == "emulator" else "real_bigquery")


@pytest.fixture(params=["duckdb", *CLOUDS])
def engine(request, tmp_path):
    """Has `create(table, googlesql)`, `insert`, `create_view`, `drop`, `load` and `open()`."""
    if request.param == "duckdb":
        from tests.support.bigquery.local_twin import LocalTwin

        return LocalTwin(tmp_path)
    return request.getfixturevalue("bigquery" if request.param == "emulator" else "real_bigquery")


@pytest.fixture
def any_warehouse(engine):
    with engine.open() as warehouse:
        yield warehouse
