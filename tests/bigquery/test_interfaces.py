"""BigQuery through the services and through the command line."""

import json

from onefold.main import run
from tests.support.bigquery.shops import buyers
from tests.support.journey import AUDIENCE, PEOPLE, PLANTED, Customer
from tests.support.system import eventually


async def test_from_connect_to_an_export_and_start_over(shop, stand_in, embedded):
    server = embedded(bigquery_endpoint=stand_in.url, server_credentials_for='["demo"]')
    async with Customer(server.url, server.token, seconds=300) as customer:
        form = {"name": "Warehouse", "kind": "server_credentials", "project": shop.access.project}
        connection = await customer.call("POST", "/api/connections", form)
        choice = {"connection_id": connection["id"], "dataset": shop.dataset}
        stand_in.catalog.denied = {"bigquery.tables.getData"}
        refusal = await customer.post("/api/connect", json=choice)
        assert "roles/bigquery.dataViewer" in refusal.text
        assert not stand_in.jobs

        stand_in.catalog.denied = set()
        await customer.call("POST", "/api/connect", choice)
        await customer.reaches("drafting")
        assert len(stand_in.catalog.datasets) == 1
        queries = [job["configuration"]["query"] for job in stand_in.jobs.values()]
        rehearsed = [
            r.body["configuration"]["query"] for r in stand_in.requests if r.name == "dry_run"
        ]
        assert all(int(query["maximumBytesBilled"]) <= 20 * 2**30 for query in queries)
        assert {query["query"] for query in queries} <= {query["query"] for query in rehearsed}

        await customer.call("POST", "/api/activate")
        await customer.reaches("history_loading")
        await customer.call("POST", "/api/runs")
        await customer.reaches("live")
        assert buyers(shop) == (2 * PEOPLE, PEOPLE)
        history = (await customer.call("GET", "/api/runs"))["runs"]
        assert [report["bytes_billed"] > 0 for report in history] == [True, True]

        await customer.when("/api/exports", lambda gate: gate["open"])
        export = await customer.call("POST", "/api/exports", AUDIENCE)
        await customer.call("POST", f"/api/exports/{export['id']}/runs")
        [exported] = await customer.export_run(export)
        assert exported["output"]["rows"] == PEOPLE // 2

        def newest_job_is(state):
            return list(stand_in.jobs.values())[-1]["status"]["state"] == state

        stand_in.hold_jobs = True
        await customer.call("POST", "/api/runs")
        await eventually(lambda: newest_job_is("RUNNING"))
        await customer.call("POST", "/api/start-over", {"confirmation": "START OVER"})
        await eventually(lambda: newest_job_is("DONE"))
        assert list(stand_in.jobs.values())[-1]["status"]["errorResult"]["reason"] == "stopped"
    assert server.stop() == 0
    assert PLANTED not in server.log.read_text()


def test_the_command_line(shop, stand_in, capsys, tmp_path):
    source, target = (
        f"bigquery://{shop.access.project}/{name}" for name in (shop.dataset, shop.target)
    )
    assert run(["reconcile", source, "--out", str(tmp_path / "x.duckdb")]) == 2
    assert run(["reconcile", f"{source}_gone", "--out", target]) == 2
    assert "no dataset" in capsys.readouterr().err
    stand_in.catalog.denied = {"bigquery.datasets.create"}
    assert run(["reconcile", source, "--out", target]) == 2
    assert "roles/bigquery.user" in capsys.readouterr().err
    assert not stand_in.jobs

    stand_in.catalog.denied = set()
    assert run(["reconcile", source, "--out", target, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["counts"]["profiles"] == PEOPLE
    shop.client.delete_dataset(shop.dataset, delete_contents=True)
    assert buyers(shop) == (2 * PEOPLE, PEOPLE)
    assert run(["explain", target, f"email={PLANTED}.1@mail.it"]) == 0
    assert f"Anna {PLANTED}1" in capsys.readouterr().out
