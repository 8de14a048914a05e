"""Every route that the app has, pages included, as a stranger, a viewer and an outsider."""

from collections import defaultdict
from types import SimpleNamespace

from fastapi.routing import iter_route_contexts

from onefold_common.settings import Settings
from onefold_gateway.app import create_app
from tests.support.journey import AUDIENCE, PLANTED, Customer

MARK = "zqmarked"  # in everything that the customer has named
OPEN = {"GET /healthz": 200}
READING_POSTS = {
    "POST /profiles",
    "POST /api/profiles/lookup",
    "POST /api/profiles/chain",
    "POST /api/filters/count",
    "POST /api/column-access/check",
    "DELETE /api/session",
}
READS_FOR_EDITORS = {
    "GET /connect/datasets",
    "GET /connect/permissions",
    "GET /api/connections/{connection_id}/datasets",
    "GET /api/exports/{export_id}/runs/{number}/file",
}
ANNA = {"type": "email", "value": f"{PLANTED}.0@mail.it"}


def every_route():
    app = create_app(SimpleNamespace(settings=Settings(embedded=True, secret_key="k" * 32)))
    routes = [
        f"{method} {route.path}"
        for route in iter_route_contexts(app.routes)
        for method in sorted(route.methods or ())
        if method != "HEAD" and route.path != "/sign-in"
    ]
    assert {"GET /", "GET /openapi.json", "GET /asyncapi.json", "PATCH /api/draft"} < set(routes)
    return routes


async def walk(client, ids):
    """The replies to one plausible request for each route, naming the objects in `ids`."""
    choice = {"connection_id": ids["connection_id"], "dataset": "shop"}
    body = choice | ANNA | {"verdict": "erase", "confirmation": "START OVER", "revision": 1}
    bodies = {
        "PUT /api/connections/{connection_id}": {"name": "Mine", "kind": "local"},
        "PUT /api/exports/{export_id}": AUDIENCE | {"revision": 1, "filter": {}},
        "PUT /api/column-access": {
            "table": "customers", "field": "email", "purpose": "enrichment", "open": True
        },
    }  # fmt: skip
    replies = {}
    for route in sorted(every_route(), key=lambda route: route.endswith("start-over")):
        method, path = route.split()
        replies[route] = await client.request(
            method,
            path.format_map(defaultdict(lambda: 1, ids)),
            params=choice | {"customer": ids["customer"]},
            json=None if method == "GET" else bodies.get(route, body),
        )
    return replies


async def furnish(editor):
    await editor.live()
    connection = await editor.call("POST", "/api/connections", {"name": MARK, "kind": "local"})
    label = {"op": "edit_field", "table": "orders", "field": "note", "label": MARK}
    await editor.call("PATCH", "/api/registry/fields", {"revision": 1, "edits": [label]})
    export = await editor.call("POST", "/api/exports", AUDIENCE | {"name": MARK})
    await editor.call("POST", f"/api/exports/{export['id']}/runs")
    await editor.export_run(export)
    await editor.when("/api/registry", lambda registry: registry["fields_in_use"])
    await editor.when("/api/runs", lambda runs: not runs["running"])
    return {
        "customer": editor.customer,
        "connection_id": connection["id"],
        "export_id": export["id"],
    }


async def belongings(editor):
    paths = ("connections", "registry", "exports", "runs", "profiles/overview", "column-access")
    return [await editor.call("GET", f"/api/{path}") for path in paths]


def statuses(replies):
    return {route: reply.status_code for route, reply in replies.items()}


async def test_a_stranger_gets_the_health_check_and_nothing_else(production):
    async with Customer(production.url) as stranger:
        replies = await walk(stranger, {"customer": "acme", "connection_id": "local"})
    assert statuses(replies) == dict.fromkeys(replies, 401) | OPEN
    for reply in replies.values():
        assert reply.headers["content-security-policy"].startswith("default-src 'self'")
        assert reply.headers["cache-control"] == "no-store"


async def test_a_viewer_reads_an_outsider_sees_nothing_and_neither_changes_anything(member):
    editor = await member()
    ids = await furnish(editor)
    before = await belongings(editor)

    seen = await walk(await member(editor.customer, "viewer"), ids)
    changes = {route for route in seen if not route.startswith("GET")} - READING_POSTS
    refused = {route for route, reply in seen.items() if reply.status_code == 403}
    assert refused == changes | READS_FOR_EDITORS
    assert MARK in seen["GET /api/registry"].text
    assert PLANTED in seen["POST /api/profiles/lookup"].text

    outsider = await member()
    outsider.shop.mkdir(parents=True)
    emails = (f"someone{number}@else.it,Rome" for number in range(20))
    (outsider.shop / "customers.csv").write_text("\n".join(["email,city", *emails]))
    await outsider.connect()
    await outsider.reaches("drafting")
    await outsider.call("POST", "/api/activate")
    await outsider.reaches("history_loading", "live")
    tried = await walk(outsider, ids)
    assert [r for r, reply in tried.items() if MARK in reply.text or PLANTED in reply.text] == []
    assert {tried[route].status_code for route in tried if "_id}" in route} == {404}
    assert tried["PUT /api/column-access"].status_code == 403  # staff only

    assert max((*statuses(seen).values(), *statuses(tried).values())) < 500
    assert await belongings(editor) == before
