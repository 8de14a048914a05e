import asyncio
import threading
from contextlib import suppress

import pytest
from structlog.testing import capture_logs

from onefold_common.contracts.wizard import StartOver
from onefold_common.messaging import client
from onefold_gateway import limits
from onefold_gateway.problems import HttpProblem
from onefold_gateway.turns import WAREHOUSE_CALLS_AT_ONCE, WAREHOUSE_CALLS_WAITING, Turns
from onefold_wizard_state.handlers import service as wizard
from tests.support.system import eventually

JSON = {"Content-Type": "application/json"}
SECRET = "zqsecret"


@pytest.fixture
async def http(gateway):
    http = await gateway()
    http.sign_in()
    return http


async def test_a_body_over_the_limit_is_refused_before_it_is_all_read(http):
    sent = 0

    async def endless():
        nonlocal sent
        while True:
            sent += 2**20
            yield b" " * 2**20

    reply = await http.patch("/api/draft", content=endless(), headers=JSON)
    assert (reply.status_code, sent) == (413, limits.MAX_BODY_BYTES + 2**20)

    sent = 0
    del http.headers["Authorization"]
    reply = await http.patch("/api/draft", content=endless(), headers=JSON)
    assert (reply.status_code, sent) == (401, 0)


@pytest.mark.parametrize(
    "body",
    [b"[" * 100_000, b"[" * 300 + b"]" * 300, b'{"dataset": "\\ud800"}', b'"\xff"', b"{", b"NaN"],
    ids=["unclosed", "deep", "surrogate", "not UTF-8", "cut short", "NaN"],
)
async def test_json_that_cannot_be_read_gets_a_clear_refusal(http, body):
    reply = await http.post("/api/connect", content=body, headers=JSON)
    assert (reply.status_code, reply.json()["code"]) == (400, "malformed")


@pytest.mark.parametrize(
    "edits",
    [[1] * 50_001, [dict.fromkeys(map(str, range(1001)))], [[1] * 50_000] * 8],
    ids=["long", "wide", "many"],
)
async def test_a_body_of_too_many_values_is_refused_unvalidated(http, edits):
    reply = await http.patch("/api/draft", json={"revision": 1, "edits": edits})
    assert (reply.status_code, reply.json()["remedy"]) == (413, "Send it in parts.")


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/api/draft", {"revision": SECRET}, "revision: Input should be a valid integer"),
        ("/api/draft", {"revision": 1, "edits": [{"op": SECRET}]}, "edits.0: 'op' should be one"),
        ("/api/draft", {"edits": [{"op": "delete_type", SECRET: 1}]}, "edits.0: Extra inputs"),
        ("/api/registry/roles", {"revision": 1, "roles": {SECRET: SECRET}}, "roles: Input should"),
    ],
)
async def test_a_validation_error_says_where_and_echoes_nothing(http, path, body, cause):
    reply = await http.patch(path, json=body)
    assert reply.status_code == 422
    assert cause in reply.json()["cause"]
    assert SECRET not in reply.text


async def test_one_users_flood_leaves_others_alone(gateway):
    http = await gateway(requests_per_second=0.1)
    http.sign_in()
    while (reply := await http.get("/api/session")).is_success:
        pass
    assert (reply.status_code, reply.headers["retry-after"]) == (429, "1")
    http.sign_in(name="bruno")
    assert (await http.get("/api/session")).is_success


async def test_a_large_body_counts_as_several_requests(gateway):
    http = await gateway(requests_per_second=1)
    http.sign_in()
    large = b" " * limits.BYTES_PER_REQUEST * (limits.BURST_SECONDS - 2)
    replies = [await http.request("GET", "/api/session", content=large) for _ in range(2)]
    assert [reply.status_code for reply in replies] == [200, 429]


async def test_a_request_is_logged_by_its_route_and_its_id_follows_the_command(gateway):
    http = await gateway(wizard)
    http.sign_in()
    with capture_logs() as logged:
        await http.delete(f"/api/connections/{SECRET}", params={"q": SECRET})
    [line] = [line for line in logged if line["event"] == "request"]
    assert (line["route"], line["status"]) == ("/api/connections/{connection_id}", 404)
    assert SECRET not in repr(logged)

    reply = await http.post("/api/start-over")
    await http.running.wait_for(StartOver, correlation_id=reply.headers["x-request-id"])


def test_the_rate_limit_allows_a_burst_and_then_the_rate():
    now = 0.0
    limit = limits.RateLimit(5, lambda: now)

    def allowed():
        count = 0
        with suppress(HttpProblem):
            while True:
                limit.take("anna")
                count += 1
        return count

    assert allowed() == 5 * limits.BURST_SECONDS
    now += 2
    assert allowed() == 10
    now += 1000
    assert allowed() == 5 * limits.BURST_SECONDS


async def test_one_customers_stuck_warehouse_leaves_others_their_turn():
    turns, unstuck, inside = Turns(), threading.Event(), []

    def stuck():
        inside.append(True)
        unstuck.wait()

    room = WAREHOUSE_CALLS_AT_ONCE + WAREHOUSE_CALLS_WAITING
    calls = asyncio.gather(*(turns.run("acme", stuck) for _ in range(room)))
    try:
        await eventually(lambda: len(inside) >= WAREHOUSE_CALLS_AT_ONCE)
        assert await turns.run("other", lambda: len(inside)) == WAREHOUSE_CALLS_AT_ONCE
        with pytest.raises(HttpProblem, match="Too many"):
            await turns.run("acme", stuck)
    finally:
        unstuck.set()
        await calls


async def test_a_command_that_nobody_answers_is_pending_and_not_done(http, monkeypatch):
    ask = client.Client.ask
    monkeypatch.setattr(client.Client, "ask", lambda self, command: ask(self, command, 0.05))
    reply = await http.post("/api/start-over")
    assert (reply.status_code, reply.json()["code"]) == (202, "pending")


async def test_an_unforeseen_error_is_logged_and_not_shown(http, monkeypatch):
    def fail(*_):
        raise ValueError(SECRET)

    monkeypatch.setattr(client.Client, "view", fail)
    with capture_logs() as logged:
        replies = [await http.get(path) for path in ("/api/status", "/")]
    assert [reply.status_code for reply in replies] == [500, 500]
    assert [line["event"] for line in logged].count("request failed") == 2
    assert all(SECRET not in reply.text for reply in replies)
