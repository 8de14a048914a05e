"""The same draft from DuckDB and from BigQuery's stand-in, where ZetaSQL checks each statement."""

import pytest

from onefold_analyzer.analysis import analyze
from onefold_analyzer.measuring import survey
from onefold_analyzer.measuring.budget import COMPARISON_BYTES, TABLE_BYTES
from tests.analyzer.scoring import field, identifiers, table

PEOPLE = "FROM UNNEST(GENERATE_ARRAY(1, 60)) AS n"
VISITS = "FROM UNNEST(GENERATE_ARRAY(1, 200)) AS v"
CRM = f"""
    SELECT n * 7919 AS id, CONCAT('p', CAST(n AS STRING), '@mail.example') AS mail,
           CONCAT('347 ', CAST(1000000 + n * 1013 AS STRING)) AS cellulare, 'Italia' AS paese,
           [STRUCT(CONCAT('w', CAST(n AS STRING), '@work.example') AS email)] AS emails,
           CAST(n AS NUMERIC) / 4 AS spent, n > 9 AS opt_in, DATE '2026-01-01' AS updated
    {PEOPLE}"""
ORDERS = f"""
    SELECT CAST((1 + MOD(v, 60)) * 7919 AS FLOAT64) AS x1,
           CONCAT('P', CAST(1 + MOD(v, 60) AS STRING), '@mail.example') AS x2,
           TIMESTAMP_SECONDS(1767225600 + v * 3600) AS x3, CAST('k' AS BYTES) AS x4 {VISITS}"""
EVENTS = f"""
    SELECT 1767225600000000 + v * 1000000 AS event_timestamp,
           CONCAT(CAST(100000 + MOD(v, 90) AS STRING), '.1767225600') AS user_pseudo_id,
           [STRUCT('page' AS key, STRUCT('home' AS string_value, 0 AS int_value) AS value),
            STRUCT('login' AS key, STRUCT(CAST(NULL AS STRING) AS string_value,
                                          (1 + MOD(v, 50)) * 7919 AS int_value) AS value)
           ] AS event_params,
           PARSE_JSON(CONCAT('{{"tags":[{{"a":1}}],"form":{{"note":"a:\\\\"b","hash":"',
                             TO_HEX(SHA256(CONCAT('p', CAST(1 + MOD(v, 50) AS STRING),
                                                  '@mail.example'))), '"}}}}')) AS payload
    {VISITS}"""


def analysed(engine):
    with engine.open() as warehouse:
        return analyze(warehouse)


def test_identifiers_are_found_in_floats_hashes_arrays_lists_and_json(engine):
    for name, rows in (("customers", CRM), ("orders", ORDERS), ("events", EVENTS)):
        engine.create(name, rows)
    drafted = analysed(engine)
    assert identifiers(drafted) == {
        "customer_id": {"customers.id", "orders.x1", "events.event_params.login"},
        "email": {
            "customers.mail", "customers.emails.email", "orders.x2", "events.payload.form.hash"
        },
        "phone": {"customers.cellulare"},
        "ga_client_id": {"events.user_pseudo_id"},
    }  # fmt: skip
    assert drafted.default_phone_region == "IT"
    assert [(t.name, t.type, t.time_column) for t in drafted.tables] == [
        ("customers", "user", "updated"),
        ("events", "event", "event_timestamp"),
        ("orders", "event", "x3"),
    ]
    assert "100% of its values also occur in customers.id." in field(drafted, "orders.x1").evidence
    assert field(drafted, "orders.x1").evidence[0] == (
        "100% of the rows that it pairs with customers agree on x2."
    )


@pytest.fixture
def shop(bigquery):
    bigquery.create("customers", CRM)
    bigquery.create(
        "orders",
        """SELECT (1 + MOD(v, 60)) * 7919 AS customer_id, REPEAT('x y', 1000) AS note,
                  TIMESTAMP_SECONDS(1767225600 + v) AS created_at
           FROM UNNEST(GENERATE_ARRAY(1, 9000)) AS v""",
    )
    return bigquery


def queries_since(project, start):
    jobs = (
        r.body["configuration"]
        for r in project.stand_in.requests[start:]
        if r.name in ("insert_job", "dry_run")
    )
    return list(jobs)


def test_each_statement_is_estimated_and_capped_and_nothing_is_written(shop):
    start = len(shop.stand_in.requests)
    analysed(shop)
    jobs = queries_since(shop, start)
    run = [job["query"] for job in jobs if not job.get("dryRun")]
    estimated = {job["query"]["query"] for job in jobs if job.get("dryRun")}
    assert 0 < len(run) <= 2 + 10  # one a table, and a few for all of them
    for statement in run:
        assert statement["query"] in estimated
        assert 0 < int(statement["maximumBytesBilled"]) <= max(TABLE_BYTES, COMPARISON_BYTES)
    assert [dataset.dataset_id for dataset in shop.client.list_datasets()] == [shop.dataset]
    assert shop.tables(shop.dataset) == ["customers", "orders"]


def test_a_table_over_its_budget_is_drafted_from_names_and_types(shop, monkeypatch):
    monkeypatch.setattr(survey, "TABLE_BYTES", 25_000_000)
    drafted = analysed(shop)
    orders = table(drafted, "orders")
    assert "names and types" in orders.skipped and table(drafted, "customers").skipped is None
    assert (orders.type, orders.time_column, orders.doubtful) == ("event", "created_at", True)
    assert identifiers(drafted)["customer_id"] == {"customers.id", "orders.customer_id"}
    assert field(drafted, "orders.customer_id").doubtful


def test_a_comparison_over_its_budget_falls_back_on_names_and_says_so(shop, monkeypatch):
    monkeypatch.setattr(survey, "COMPARISON_BYTES", 1_000)
    drafted = analysed(shop)
    assert identifiers(drafted)["customer_id"] == {"customers.id", "orders.customer_id"}
    assert "Their values could not be compared." in field(drafted, "orders.customer_id").evidence
    assert "links may be missing" in table(drafted, "orders").evidence[-1]
