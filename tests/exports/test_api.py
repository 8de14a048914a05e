"""The whole product, as an API client and both exporters see it."""

import csv
import io
import sys

import pytest

from onefold_common.settings import Settings
from onefold_gateway.access import sign_in_token
from tests.exports.gate import digest, where
from tests.support.journey import AUDIENCE, PEOPLE, PLANTED, Customer, write_corner_shop
from tests.support.processes import ROOT, Embedded, Process
from tests.support.system import eventually

KEY = "a key for the tests of exports, and no other"
LOCALS = {digest(f"{PLANTED}.{number}@mail.it") for number in range(0, PEOPLE, 2)}


def token(customer, role="editor"):
    return sign_in_token(Settings(secret_key=KEY, embedded=True), customer, role, role)


async def onboard(customer):
    await customer.connect()
    await customer.reaches("drafting")
    await customer.call("POST", "/api/activate")
    await customer.when("/api/exports", lambda gate: gate["open"])
    await customer.reaches("history_loading")


async def run(customer, definition):
    export = await customer.call("POST", "/api/exports", definition)
    await customer.call("POST", f"/api/exports/{export['id']}/runs")
    (only,) = await customer.export_run(export)
    assert not only["failure"]
    return export["id"]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    write_corner_shop(folder / "sources" / "shop")
    with Embedded(folder, local_root=folder / "sources", secret_key=KEY) as server:
        yield server


@pytest.fixture
async def editor(server, request):
    async with Customer(server.url, token(request.node.name)) as editor:
        editor.name = request.node.name
        await onboard(editor)
        yield editor


async def test_an_audience_from_its_count_to_its_file(editor, server):
    count = await editor.call("POST", "/api/filters/count", {"filter": AUDIENCE["filter"]})
    assert count == {"count": PEOPLE // 2, "total": PEOPLE, "partial": False}
    path = f"/api/exports/{await run(editor, AUDIENCE)}"
    file = await editor.get(f"{path}/runs/1/file")
    assert {row["Email"] for row in csv.DictReader(io.StringIO(file.text))} == LOCALS
    assert (await editor.call("GET", f"{path}/filter"))["conditions"][0]["values"] == [
        f"{PLANTED}ville"
    ]
    stored = [file for file in server.data_dir.rglob("*.aof") if file.stat().st_size]
    assert stored and not any(PLANTED.encode() in file.read_bytes() for file in stored)
    assert PLANTED not in server.output()

    async with Customer(server.url, token(editor.name, "viewer")) as viewer:
        await viewer.call("GET", f"{path}/runs/1/file", expect=(403,))
    async with Customer(server.url, token("a stranger")) as stranger:
        await stranger.call("GET", f"{path}/runs/1/file", expect=(404,))

    erasure = {"verdict": "erase", "type": "email", "value": f"{PLANTED}.0@mail.it"}
    await editor.call("POST", "/api/verdicts", erasure)
    await editor.when("/api/profiles/overview", lambda it: it["counts"]["profiles"] < PEOPLE)

    async def is_gone():
        return digest(erasure["value"]) not in (await editor.get(f"{path}/runs/1/file")).text

    await eventually(is_gone)
    assert (await editor.get(f"{path}/runs/1/file")).text.count("\n") == PEOPLE // 2


async def test_fields_follow_the_registry_and_hold_it_back(editor):
    async def edit_model(*edits, expect=(200,)):
        change = {
            "revision": (await editor.call("GET", "/api/registry"))["version"],
            "edits": edits,
        }
        return await editor.call("PATCH", "/api/registry/user-model", change, expect)

    export = await editor.call("POST", "/api/exports", AUDIENCE)
    await editor.when("/api/registry", lambda registry: registry["fields_in_use"])
    refusal = await edit_model({"op": "drop_user_field", "name": "city"}, expect=(409, 422))
    assert "Locals" in refusal["cause"]

    await edit_model(
        {"op": "edit_user_field", "name": "city", "visible": False},
        {"op": "edit_user_field", "name": "name", "label": "Full name"},
    )
    offer = await editor.call("GET", "/api/filters/fields")
    labels = {field["name"]: field["label"] for field in offer["fields"]}
    assert "city" not in labels and labels["name"] == "Full name"
    counting = {"filter": where("city", "is_set")}
    assert "hidden" in (await editor.call("POST", "/api/filters/count", counting, (422,)))["cause"]
    await editor.call("POST", "/api/filters/count", counting | {"export_id": export["id"]})


async def test_an_exporter_asks_which_columns_it_may_send(editor, server):
    async def closed(**question):
        question = {"purpose": "language_model", "fields": ["city", "email", "typo"], **question}
        return (await editor.call("POST", "/api/column-access/check", question))["closed"]

    assert await closed() == ["email", "typo"]
    choice = {"table": "customers", "field": "email", "purpose": "language_model", "open": True}
    await editor.call("PUT", "/api/column-access", choice, expect=(403,))
    async with Customer(server.url, token(editor.name, "staff")) as staff:
        access = await staff.call("PUT", "/api/column-access", choice)
    assert [record["actor"] for record in access["log"]] == ["staff"]
    assert await closed() == await closed(table="customers") == ["typo"]
    assert "email" in await closed(purpose="enrichment")
    assert "email" in await closed(table="orders")


async def test_both_example_exporters_fetch_the_file(embedded, redis_url, kafka, pubsub, tmp_path):
    def exporter(name, *options):
        (tmp_path / name).mkdir()
        command = [sys.executable, ROOT / "examples" / f"{name}_exporter.py", *options]
        command += ["--customer", "acme", "--gateway", server.url, "--into", tmp_path / name]
        return Process(command, tmp_path / f"{name}.log", {"ONEFOLD_TOKEN": token("acme")})

    write_corner_shop(tmp_path / "sources" / "shop")
    with pubsub:
        pubsub.create_topic()
        settings = {"secret_key": KEY, "pubsub_topic": pubsub.topic, **kafka}
        settings |= {"redis_url": redis_url, "embedded": True}
        server = embedded("serve", local_root=tmp_path / "sources", **settings)
        on_kafka = ("--servers", kafka["kafka_servers"], "--prefix", kafka["kafka_prefix"])
        with (
            exporter("kafka", *on_kafka) as first,
            exporter("pubsub", "--subscription", pubsub.subscription) as second,
        ):
            async with Customer(server.url, token("acme")) as customer:
                await onboard(customer)
                export = await run(customer, AUDIENCE)
            for name, process in (("kafka", first), ("pubsub", second)):
                expected = ("Profiles are ready", f"Uploaded {export}-1.csv")
                process.wait_until(lambda: all(line in process.output() for line in expected))  # noqa: B023
                with (tmp_path / name / f"{export}-1.csv").open() as file:
                    assert {row["Email"] for row in csv.DictReader(file)} == LOCALS
