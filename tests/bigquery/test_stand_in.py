"""The checks that other tests rely on can fail."""

import pytest
from google.api_core.exceptions import BadRequest, Conflict


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT 1 = 'a'",
        "SELECT t.missing FROM @t AS t",
        "SELECT t.id, COUNT(*) FROM @t AS t",
        "SELECT [1] = [1]",
        "SELECT list_min([1])",
        "CREATE TEMP TABLE twice AS SELECT t.id, t.id FROM @t AS t",
        "SELECT a.id FROM @t AS a LEFT JOIN @t AS b ON a.id < b.id OR a.id = 1",
        "SELECT (SELECT b.id FROM @t AS b WHERE b.id = a.id LIMIT 1) FROM @t AS a",
        "DELETE FROM @t",
    ],
)
def test_what_bigquery_would_reject_is_recorded(bigquery, stand_in, statement):
    bigquery.create("t", "SELECT 1 AS id")
    with pytest.raises(BadRequest):
        bigquery.run(statement.replace("@t", bigquery.name("t")))
    assert stand_in.executor.invalid.pop()


def test_a_required_partition_filter_is_enforced(bigquery):
    partitioning = {"type": "DAY", "field": "day"}
    bigquery.create(
        "t",
        "SELECT 1 AS id, CURRENT_DATE() AS day",
        timePartitioning=partitioning,
        requirePartitionFilter=True,
    )
    with pytest.raises(BadRequest, match="partition elimination"):
        bigquery.run(f"SELECT t.id FROM {bigquery.name('t')} AS t WHERE t.day IS NULL OR t.id = 1")


def test_a_job_id_is_taken_once(bigquery):
    bigquery.client.query("SELECT 1", job_id="same", job_retry=None)
    with pytest.raises(Conflict):
        bigquery.client.query("SELECT 1", job_id="same", job_retry=None)
