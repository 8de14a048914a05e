"""The analyzer on a real Valkey, with the test standing in for the services that ask."""

import json
import threading

import duckdb
import pytest

from onefold_analyzer import handlers
from onefold_analyzer.handlers import service
from onefold_common.contracts.analysis import AnalysisCompleted, AnalysisFailed, AnalysisProgressed
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.registry import DiscoveryRequested
from onefold_common.contracts.wizard import AnalysisRequested, StartedOver
from onefold_common.messaging.effects import CancelJobs
from tests.analyzer import synthetic
from tests.analyzer.language_model import dutiful, language_model
from tests.analyzer.scoring import identifiers
from tests.support.redis_contents import everything_in
from tests.support.system import eventually

SHOP = """
customers 40 user
  id:seq email:email
orders 90 event
  customer_id:ref(customers.id) created_at:time
"""


def event(kind, generation=1, dataset="shop", **fields):
    source = Datasource(
        connection_id="local", dataset=dataset, id=f"d{generation}", generation=generation
    )
    return kind(customer="acme", datasource=source.id, source=source, **fields)


@pytest.fixture
def shop(tmp_path):
    synthetic.write(synthetic.parse(SHOP), tmp_path / "shop")
    return tmp_path / "shop"


async def answered(running, request, kind=AnalysisCompleted):
    await running.client.publish(request)
    return await running.wait_for(kind, request_id=request.id)


async def test_an_analysis_reports_each_table_and_then_a_discovery_extends_it(system, shop):
    (shop / "broken.parquet").write_text("not Parquet")
    running = await system(service)
    first = (await answered(running, event(AnalysisRequested))).configuration
    changes = [t for m in running.seen if isinstance(m, AnalysisProgressed) for t in m.tables]
    assert [t.status for t in changes if t.name == "orders"] == ["waiting", "running", "done"]
    assert [(t.status, "broken.parquet" in t.detail) for t in changes if t.name == "broken"] == [
        ("waiting", False),
        ("skipped", True),
    ]

    (shop / "calls.csv").write_text("customer_id,called_at\n1,2026-01-01\n7,2026-01-02\n")
    grown = await answered(running, event(DiscoveryRequested, configuration=first))
    assert "calls.customer_id" in identifiers(grown.configuration)["customer_id"]


async def test_a_failure_names_its_cause(system, tmp_path):
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "crm.parquet").write_text("not Parquet")
    running = await system(service)
    failure = await answered(running, event(AnalysisRequested, dataset="bad"), AnalysisFailed)
    assert "crm.parquet" in failure.cause


async def test_start_over_ends_a_running_analysis(system, shop):
    released = threading.Event()
    with language_model(lambda columns: released.wait() and dutiful(columns)) as server:
        running = await system(service, llm_base_url=server.url, llm_seconds=3600)
        await running.client.publish(event(AnalysisRequested))
        await eventually(lambda: server.requests)
        server.answer = dutiful  # the first analysis is still waiting for its reply
        await running.client.publish(event(StartedOver, actor="anna"))
        second = await answered(running, event(AnalysisRequested, generation=2))
        released.set()
    ends = [m for m in running.seen if isinstance(m, AnalysisCompleted | AnalysisFailed)]
    assert ends == [second]


def test_messages_that_overtake_each_other_keep_to_the_newest_datasource():
    started_over = handlers.start_over(handlers.State(), event(StartedOver, actor="anna"))
    assert started_over.effects == (CancelJobs(),)
    assert handlers.request(started_over.state, event(AnalysisRequested)).effects == ()

    second = handlers.request(handlers.State(), event(AnalysisRequested, generation=2))
    assert handlers.start_over(second.state, event(StartedOver, actor="anna")).effects == ()
    assert handlers.request(second.state, event(AnalysisRequested)).effects == ()


PLANTED = {
    "latin": "Zqxjkvwyb", "cyrillic": "Щъжэюфцх", "greek": "Ψξωζφχθ", "han": "饕餮魑魅魍",
    "arabic": "ضظغذخثش", "devanagari": "ऋषिज्ञक्षि", "hangul": "뷁똠쓩햏", "emoji": "🦩🪗🧿",
    "arabic_digits": "٧٣٩١٤٨٢", "circled": "ⓩⓠⓧⓙ",
}  # fmt: skip
NUMBERS = ("73914826", "61803398", "1873-04-17", "34719283", "5ca1ab1e")


def plant(path):
    """Each value is at once the commonest, the least and the greatest of some column."""
    texts = ", ".join(f"'{v}' AS {n}, '{v}' || i AS {n}_code" for n, v in PLANTED.items())
    latin, han = PLANTED["latin"], PLANTED["han"]
    with duckdb.connect(path) as database:
        database.execute(f"""
            CREATE TABLE customers AS SELECT
              7391482600 + i AS id, '{latin}' || i || '@{han}.example' AS email, {texts},
              '+39 34719283' || (10 + i) AS phone, 61803398.25 AS amount,
              CAST(61803398 AS DOUBLE) AS ratio, DATE '1873-04-17' AS born,
              TIMESTAMP '1873-04-17 01:02:03' AS updated_at, CAST('{latin}' AS BLOB) AS photo,
              CAST('5ca1ab1e-0000-4000-8000-0000000000' || (10 + i) AS UUID) AS uuid,
              {{'city': '{han}'}} AS address, ['{latin}', '{han}'] AS tags,
              [{{'key': 'email', 'value': '{latin}' || i || '@x.example'}},
               {{'key': '{latin}', 'value': '{han}'}}] AS properties,
              json_object('{han}', '{latin}', '{latin}' || i, 1) AS payload,
              MAP {{'{han}': 1}} AS seen
            FROM range(40) AS rows(i);
            CREATE TABLE orders AS
              SELECT id AS customer_id, sha256(lower(email)) AS buyer, updated_at AS at
              FROM customers;
            CREATE VIEW broken AS SELECT CAST(latin AS INTEGER) AS id FROM customers""")


async def test_no_value_reaches_the_model_a_message_redis_or_a_log(
    system, tmp_path, redis_url, capfd, caplog
):
    plant(tmp_path / "planted.duckdb")
    caplog.set_level("DEBUG")
    with language_model() as server:
        running = await system(service, llm_base_url=server.url)
        completed = await answered(running, event(AnalysisRequested, dataset="planted.duckdb"))
    assert identifiers(completed.configuration)["email"] >= {"customers.email", "orders.buyer"}
    assert completed.configuration.tables[0].skipped  # the view's error quotes a value

    places = {
        "requests": "\n".join(server.raw),
        "messages": "\n".join(message.model_dump_json() for message in running.seen),
        "Redis": everything_in(redis_url).decode(errors="replace"),
        "logs": "".join(capfd.readouterr()) + caplog.text,
    }
    assert all("devanagari_code" in places[name] for name in ("requests", "messages"))
    assert "AnalysisCompleted" in places["Redis"]
    for name, text in places.items():
        for value in (*PLANTED.values(), *NUMBERS):
            spellings = {value.lower(), json.dumps(value)[1:-1].lower()}
            assert not any(spelling in text.lower() for spelling in spellings), (name, value)
