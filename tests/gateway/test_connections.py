import json

import duckdb
import pytest

from onefold_common.connections.managing import Connections
from onefold_common.connections.opening import open_datasource
from onefold_common.contracts.connections import DatasetChoice
from onefold_common.errors import BadInput
from onefold_common.messaging import keys
from onefold_wizard_state.handlers import service as wizard
from tests.bigquery.test_access import ACCOUNT, key  # noqa: F401
from tests.support.journey import write_corner_shop


@pytest.fixture
def keyed(key):  # noqa: F811
    return {"name": "Ours", "kind": "service_account_key", "key": json.dumps(key)}


def store_of(http, customer="acme", **settings):
    running = http.running
    changed = running.settings.model_copy(update=settings)
    return Connections(changed, running.client.blocking_redis, customer)


async def test_local_connections_stay_inside_the_customers_own_folder(member, production):
    editor, neighbour = await member(), await member()
    write_corner_shop(editor.shop)
    write_corner_shop(neighbour.shop)
    duckdb.connect(editor.shop.with_name("crm.duckdb")).close()
    editor.shop.with_name("link").symlink_to(neighbour.shop)
    assert await editor.call("GET", "/api/connections/local/datasets") == ["crm.duckdb", "shop"]

    causes = set()
    for path in ("missing", "link", "..", f"../{neighbour.customer}/shop", str(neighbour.shop)):
        form = {"name": "Mine", "kind": "local", "path": path}
        choice = {"connection_id": "local", "dataset": path}
        causes.add(await editor.refusal(422, "POST", "/api/connections", form))
        causes.add(await editor.refusal(422, "POST", "/api/connect", choice))
    assert len(causes) == 1  # nothing tells what exists outside

    form = {"name": "Shop", "kind": "local", "path": "shop"}
    narrow = (await editor.call("POST", "/api/connections", form))["id"]
    assert await editor.call("GET", f"/api/connections/{narrow}/datasets") == ["shop"]
    beside = {"connection_id": narrow, "dataset": "crm.duckdb"}
    await editor.refusal(422, "POST", "/api/permissions", beside)


@pytest.mark.parametrize("customer", ["..", ".", "a/../b"])
async def test_a_customers_name_cannot_lead_to_anothers_folder(member, customer):
    write_corner_shop((await member()).shop)
    assert await (await member(customer)).call("GET", "/api/connections/local/datasets") == []


async def test_a_worker_holds_a_datasource_from_the_bus_to_the_same_bounds(system, tmp_path):
    running = await system()
    (tmp_path / "data" / "warehouses").mkdir(parents=True)
    duckdb.connect(tmp_path / "data" / "warehouses" / "other.duckdb").close()
    for dataset in ("..", "data/warehouses/other.duckdb"):
        choice = DatasetChoice(connection_id="local", dataset=dataset)
        with pytest.raises(BadInput, match="where this connection may read"):
            open_datasource(running.settings, running.client.blocking_redis, "acme", choice)


async def test_a_connection_in_use_can_be_renamed_but_not_moved_or_deleted(gateway, tmp_path):
    write_corner_shop(tmp_path / "shop")
    http = await gateway(wizard)
    http.sign_in()
    form = {"name": "Shop", "kind": "local", "path": "shop"}
    created = (await http.post("/api/connections", json=form)).json()
    path = f"/api/connections/{created['id']}"
    await http.post("/api/connect", json={"connection_id": created["id"], "dataset": "shop"})

    assert (await http.put(path, json=form | {"name": "Store"})).json()["name"] == "Store"
    assert (await http.put(path, json=form | {"path": "."})).status_code == 409
    assert (await http.delete(path)).status_code == 409
    await http.post("/api/start-over")
    assert (await http.delete(path)).status_code == 204
    assert (await http.delete("/api/connections/local")).status_code == 409


async def test_a_key_is_encrypted_never_shown_and_opens_for_its_customer_only(gateway, keyed):
    http = await gateway()
    http.sign_in()
    created = await http.post("/api/connections", json=keyed)
    connection = created.json()
    assert (connection["project"], connection["service_account"]) == ("acme-data", ACCOUNT)
    assert store_of(http).key(connection["id"]) == keyed["key"]

    redis = http.running.client.blocking_redis
    ours, theirs = (keys.of_customer("gateway", "connections", name) for name in ("acme", "other"))
    record = redis.hget(ours, connection["id"])
    shown = created.text + (await http.get("/api/connections")).text + record.decode()
    assert json.loads(keyed["key"])["private_key"].splitlines()[2] not in shown

    redis.hset(theirs, connection["id"], record)
    other_secret = type(http.running.settings.secret_key)("another secret" * 3)
    for store in (store_of(http, "other"), store_of(http, secret_key=other_secret)):
        with pytest.raises(BadInput, match="another ONEFOLD_SECRET_KEY"):
            store.key(connection["id"])

    redis.hset(ours, connection["id"], json.dumps({"format": 2}))
    assert "Upgrade onefold" in (await http.get("/api/connections")).json()["remedy"]


async def test_the_servers_identity_is_lent_only_as_the_operator_says(gateway):
    http = await gateway(server_credentials_for=["acme"], impersonation_for={"acme": [ACCOUNT]})
    own = {"name": "Server", "kind": "server_credentials", "project": "acme-data"}
    borrowed = own | {"kind": "impersonation", "service_account": ACCOUNT}
    unlisted = borrowed | {"service_account": f"not-{ACCOUNT}"}

    async def statuses(customer):
        http.sign_in(customer)
        forms = (own, borrowed, unlisted)
        return [(await http.post("/api/connections", json=form)).status_code for form in forms]

    assert await statuses("other") == [403, 403, 403]
    assert (await http.get("/api/connections")).json()["kinds"] == ["service_account_key", "local"]
    assert await statuses("acme") == [201, 201, 403]

    withdrawn = store_of(http, server_credentials_for=(), impersonation_for={})
    for connection in withdrawn.all()[1:]:
        with pytest.raises(BadInput, match="has not allowed"):
            withdrawn._access(connection)


async def test_connect_names_each_missing_permission_with_its_role(gateway, bigquery, keyed):
    bigquery.create("crm", "SELECT 1 AS id")
    http = await gateway(wizard, bigquery_endpoint=bigquery.stand_in.url)
    http.sign_in()
    connection_id = (await http.post("/api/connections", json=keyed)).json()["id"]
    assert bigquery.dataset in (await http.get(f"/api/connections/{connection_id}/datasets")).json()
    choice = {"connection_id": connection_id, "dataset": bigquery.dataset}

    bigquery.stand_in.catalog.denied = {"bigquery.jobs.create", "bigquery.tables.getData"}
    cause = (await http.post("/api/connect", json=choice)).json()["cause"]
    for named in ("jobs.create", "bigquery.jobUser", "tables.getData", "bigquery.dataViewer"):
        assert named in cause
    assert (await http.get("/api/status")).json()["stage"] == "not_connected"

    bigquery.stand_in.catalog.denied = set()
    status = (await http.post("/api/connect", json=choice)).json()
    assert (status["stage"], status["datasource"]["region"]) == ("analysing", "EU")
