"""From Connect to an export and Start over, over HTTP, in both sizes of the system."""

import json
import signal
import sys
from pathlib import Path

import duckdb

from tests.support.cluster import Cluster, is_ready, operations
from tests.support.journey import AUDIENCE, PEOPLE, PLANTED, Customer, labels, write_corner_shop
from tests.support.processes import Process


async def walk(customer, data_dir, restart):
    await customer.reaches("not_connected")
    await customer.connect()
    await customer.reaches("drafting")
    draft = await customer.call("GET", "/api/draft")
    tables = {t["name"]: (t["type"], t["time_column"]) for t in draft["configuration"]["tables"]}
    assert tables == {"customers": ("user", None), "orders": ("event", "ordered_at")}

    saved = await customer.relabel("orders", "note", "Gift note", draft["revision"])
    restart()
    draft = await customer.call("GET", "/api/draft")
    assert draft["revision"] == saved["revision"]
    assert labels(draft["configuration"])["orders", "note"] == "Gift note"
    assert not list(data_dir.rglob("*.duckdb"))

    for _ in range(2):
        await customer.call("POST", "/api/activate")
    await customer.call("GET", "/api/draft", expect=[404])
    first = await customer.reaches("history_loading")
    assert (first["counts"]["profiles"], first["counts"]["rows"]) == (PEOPLE, 2 * PEOPLE)
    assert (await customer.call("GET", "/api/registry"))["version"] == 1

    await customer.call("POST", "/api/runs")
    live = await customer.reaches("live")
    assert (live["counts"]["profiles"], live["counts"]["rows"]) == (PEOPLE, 3 * PEOPLE)

    await customer.when("/api/exports", lambda gate: gate["open"])
    export = await customer.call("POST", "/api/exports", AUDIENCE)
    await customer.call("POST", f"/api/exports/{export['id']}/runs")
    [run] = await customer.export_run(export)
    assert run["output"]["rows"] == PEOPLE // 2

    await customer.call("POST", "/api/start-over", {"confirmation": "START OVER"})
    await customer.reaches("not_connected")
    assert not (await customer.call("GET", "/api/exports"))["open"]


def assert_stamped(data_dir):
    [target] = data_dir.rglob("*.duckdb")
    with duckdb.connect(target, read_only=True) as database:
        stamped = database.sql("SELECT count(*), count(DISTINCT bpp_user_id) FROM orders_bpp")
        assert stamped.fetchall() == [(2 * PEOPLE, PEOPLE)]


async def test_embedded(embedded):
    server = embedded()
    write_corner_shop(server.data_dir / "sources" / "shop")

    def restart():
        server.stop(signal.SIGKILL)
        server.start()

    async with Customer(server.url) as stranger:
        assert (await stranger.get("/healthz")).status_code == 200
        for path in ("/api/status", "/openapi.json", "/asyncapi.json"):
            assert (await stranger.get(path)).status_code == 401
    async with Customer(server.url, server.token, patient=True) as customer:
        assert (await customer.call("GET", "/asyncapi.json"))["asyncapi"] == "3.0.0"
        await walk(customer, server.data_dir, restart)
    assert server.stop() == 0
    assert_stamped(server.data_dir)
    assert PLANTED not in server.log.read_text()


async def test_a_process_per_service_on_kafka(kafka, tmp_path):
    script = Path(__file__).with_name("plain_consumer.py")
    topic = kafka["kafka_prefix"] + "onefold.identity-resolution.events"
    with Cluster(tmp_path, **kafka) as cluster:
        cluster.start()
        assert all(map(is_ready, cluster.processes()))
        write_corner_shop(cluster.sources / "acme" / "shop")
        exporter = cluster.enter_context(
            Process([sys.executable, script, kafka["kafka_servers"], topic], tmp_path / "plain.log")
        )
        [wizard] = cluster.services["wizard-state"]

        def restart():
            assert wizard.stop() == 0
            wizard.start()

        async with Customer(cluster.url, cluster.issuer.token("acme")) as customer:
            await walk(customer, tmp_path / "data", restart)
        async with Customer(cluster.url, cluster.issuer.token("globex")) as other:
            assert (await other.reaches("not_connected"))["last_choice"] is None

        assert exporter.popen.wait(60) == 0
        received = json.loads(exporter.output().splitlines()[-1])
        event = received["event"]
        assert received["key"] == event["customer"] == "acme"
        assert event["data"]["report"]["counts"]["profiles"] == PEOPLE

        lines = [json.loads(line) for line in cluster.logs().splitlines()]
        traced = {
            e.get("service") for e in lines if e.get("correlation_id") == event["correlationid"]
        }
        assert traced >= {"wizard-state", "schema-registry", "identity-resolution", "export-gate"}
        metrics = operations(cluster.services["analyzer"][0], "/metrics").text
        assert 'onefold_job_backlog{component="analyzer"} 0.0' in metrics
        assert 'onefold_message_backlog{component="analyzer"}' in metrics
        assert 'onefold_job_seconds_count{component="analyzer",result="done"' in metrics

        for process in cluster.processes():
            process.popen.terminate()
        assert [process.popen.wait(60) for process in cluster.processes()] == [0] * 6
    assert_stamped(tmp_path / "data")
