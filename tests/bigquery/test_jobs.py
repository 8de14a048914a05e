"""Byte limits, retries, cancellation and each class of error."""

import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest

from onefold_common.errors import BadInput, Cancelled, OnefoldError, Outage, OverBudget
from onefold_common.warehouse.bigquery import client
from onefold_common.warehouse.bigquery.jobs import BACK_OFF, MINIMUM_BILLED
from onefold_common.warehouse.bigquery.opening import open_bigquery
from onefold_common.warehouse.protocol import Change, Layout
from onefold_common.warehouse.sql import query, sql, union_all
from tests.support.bigquery.failures import Failure

ONE = query("SELECT 1 AS id")
SECRET = "anna@example.com"


@pytest.fixture
def counter(warehouse):
    warehouse.prepare()
    table = warehouse.internal("counter")
    warehouse.append_all([(table, ONE, Layout())])
    return table


def count(warehouse, table):
    return warehouse.rows(query("SELECT COUNT(*) FROM @table AS t", table=table))[0][0]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def scan_of(warehouse, name):
    return warehouse.source.scan(warehouse.source.describe(name))


def test_a_query_over_its_budget_is_never_started(bigquery, stand_in, warehouse):
    bigquery.create(
        "wide", "SELECT n, REPEAT('x', 1000) AS text FROM UNNEST(GENERATE_ARRAY(1, 20000)) AS n"
    )
    rows, started = scan_of(warehouse, "wide"), len(stand_in.jobs)
    assert warehouse.estimate(rows) == 20000 * (8 + 1002)
    with pytest.raises(OverBudget, match="limit"):
        warehouse.store("sample", rows, max_bytes=15_000_000)
    assert len(stand_in.jobs) == started
    narrow = query("SELECT MAX(t.n) FROM @rows AS t", rows=rows)
    assert warehouse.rows(narrow, max_bytes=15_000_000) == [(20000,)]
    assert warehouse.bytes_billed == MINIMUM_BILLED


def test_bigquery_holds_a_job_to_the_limit_if_the_table_grew_meanwhile(
    bigquery, stand_in, warehouse
):
    bigquery.create("wide", "SELECT 'x' AS text")
    rows, started = scan_of(warehouse, "wide"), len(stand_in.jobs)
    stand_in.hold_jobs = True
    with ThreadPoolExecutor() as pool:
        running = pool.submit(warehouse.store, "sample", rows, max_bytes=15_000_000)
        until(lambda: len(stand_in.jobs) > started)
        bigquery.load_directly("wide", "SELECT repeat('x', 1000) AS text FROM range(20000)")
        stand_in.hold_jobs = False
        assert isinstance(running.exception(), OverBudget)


def test_an_unknown_cost_is_not_cheap(bigquery, warehouse):
    bigquery.create("sheet", "SELECT 1 AS id", externalDataConfiguration={"sourceFormat": "CSV"})
    rows = scan_of(warehouse, "sheet")
    assert warehouse.estimate(rows) is None
    with pytest.raises(OverBudget, match="cannot tell"):
        warehouse.rows(rows, max_bytes=2**40)
    assert warehouse.rows(rows) == [(1,)]


def test_jobs_are_labelled(bigquery, stand_in):
    with open_bigquery(bigquery.access, bigquery.dataset, customer="Acme S.p.A.") as warehouse:
        warehouse.store("Links", ONE)
    (job,) = stand_in.jobs.values()
    assert job["configuration"]["labels"] == {
        "application": "onefold", "onefold_customer": "acme_s_p_a_", "onefold_step": "links",
    }  # fmt: skip


def test_a_job_whose_answer_was_lost_is_not_applied_twice(stand_in, warehouse, counter):
    stand_in.fail("insert_job", "backendError", after_acting=True)
    stand_in.fail("get_job", "notFound")
    warehouse.publish([Change(counter, add=ONE)])
    ids = [r.body["jobReference"]["jobId"] for r in stand_in.requests if r.name == "insert_job"]
    assert ids[-1] == ids[-2]
    assert count(warehouse, counter) == 2


@pytest.mark.parametrize(
    "failure",
    [
        Failure("rateLimitExceeded"),
        Failure("backendError"),
        Failure("internalError"),
        Failure("invalidQuery", "Transaction is aborted due to concurrent update against table t"),
    ],
)
def test_a_job_that_failed_in_passing_is_run_again_under_a_new_id(
    stand_in, warehouse, counter, failure
):
    started, stand_in.job_failures = len(stand_in.jobs), [failure] * 2
    warehouse.publish([Change(counter, add=ONE)])
    assert len(stand_in.jobs) == started + 3
    assert count(warehouse, counter) == 2


@pytest.mark.parametrize(
    "reason", ["rateLimitExceeded", "backendError", "internalError", "badGateway"]
)
def test_a_request_that_failed_in_passing_is_sent_again(stand_in, warehouse, reason):
    stand_in.fail("insert_job", reason, times=3)
    stand_in.fail("get_results", reason)
    assert warehouse.rows(ONE) == [(1,)]
    assert len(stand_in.jobs) == 1


def test_failures_that_last_are_an_outage(stand_in, warehouse, monkeypatch):
    stand_in.job_failures = [Failure("backendError")] * (len(BACK_OFF) + 1)
    with pytest.raises(Outage):
        warehouse.rows(ONE)
    monkeypatch.setattr(client, "PATIENCE", 0.05)
    stand_in.fail("list_tables", "rateLimitExceeded", times=1000)
    with pytest.raises(Outage, match="rate of requests"):
        warehouse.source.tables()


@pytest.mark.parametrize("where", ["request", "job"])
@pytest.mark.parametrize(
    ("reason", "message", "kind", "words"),
    [
        ("quotaExceeded", "Custom quota exceeded", OnefoldError, "quotas"),
        ("accessDenied", "Access Denied: Table p:d.t: User does not have permission to query table",
         BadInput, "bigquery.tables.getData on table p:d.t. Grant it roles/bigquery.dataViewer"),
        ("accessDenied", "Access Denied: Project p: User does not have bigquery.jobs.create",
         BadInput, "roles/bigquery.jobUser"),
        ("notFound", "Not found: Table p:d.t was not found", BadInput, "no table p:d.t"),
        ("billingNotEnabled", "", BadInput, "Billing is off"),
        ("accessNotConfigured", "", BadInput, "API is off"),
        ("resourcesExceeded", "", BadInput, "too large"),
        ("stopped", "", OnefoldError, "cancelled in BigQuery"),
        ("invalidQuery", "Bad int64 value:", BadInput, "withheld"),
        ("somethingNew", "", BadInput, "withheld"),
    ],
)  # fmt: skip
def test_other_failures_are_not_retried_and_quote_nothing(
    stand_in, warehouse, where, reason, message, kind, words
):
    if where == "request":
        stand_in.fail("insert_job", reason, f"{message} {SECRET}")
    else:
        stand_in.job_failures = [Failure(reason, f"{message} {SECRET}")]
    with pytest.raises(kind, match=words) as raised:
        warehouse.rows(ONE)
    assert not isinstance(raised.value, Outage)
    assert SECRET not in "".join(traceback.format_exception(raised.value))


def test_rejected_credentials_are_explained(stand_in, warehouse):
    stand_in.fail("insert_job", "authError")
    with pytest.raises(BadInput, match="credentials"):
        warehouse.rows(ONE)


def test_independent_statements_run_at_once_and_are_all_cancelled(stand_in, warehouse):
    stand_in.hold_jobs = True
    with ThreadPoolExecutor() as pool:
        running = pool.submit(warehouse.store_all, dict.fromkeys("abc", ONE))
        until(lambda: len(stand_in.jobs) == 3)
        warehouse.cancel()
        assert isinstance(running.exception(), Cancelled)
    assert [job["status"]["errorResult"]["reason"] for job in stand_in.jobs.values()] == [
        "stopped"
    ] * 3


def test_scratch_before_prepare_writes_to_no_dataset(bigquery, stand_in, warehouse):
    assert count(warehouse, warehouse.store("sample", ONE)) == 1
    assert len(stand_in.catalog.datasets) == 1
    assert bigquery.tables(bigquery.dataset) == []


def test_scratch_expires_and_goes_at_the_end_even_after_a_cancellation(cloud):
    with cloud.open() as warehouse:
        warehouse.prepare()
        scratch = warehouse.store("links", ONE)
        table = cloud.client.get_table(cloud.id(scratch.name, scratch.db))
        assert (table.expires - table.created).total_seconds() == pytest.approx(86400, abs=600)
        warehouse.cancel()
    assert cloud.tables(scratch.db) == []


def test_a_query_of_more_than_a_megabyte_is_run_in_pieces(stand_in, warehouse, counter):
    def branch(number):
        rows = query("SELECT LENGTH(@text) AS id", text="x" * (150_000 + number))
        return query("SELECT p.id FROM @rows AS p", rows=rows)

    text = """WITH one AS (SELECT 1 AS id)
              SELECT u.id FROM (SELECT * FROM one UNION ALL SELECT * FROM @all) AS u"""
    rows = query(text, all=union_all([branch(number % 7) for number in range(8)]))
    warehouse.publish([Change(counter, sql("TRUE"), rows)])
    expected = [(1,), (150_000,), *((150_000 + number,) for number in range(7))]
    assert sorted(warehouse.contents(counter)) == expected
    assert sorted(warehouse.rows(rows)) == expected
