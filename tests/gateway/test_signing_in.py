import threading
import time
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import jwt
import pytest

from onefold_common.errors import BadInput
from onefold_common.settings import Settings
from onefold_gateway.access import sign_in_link, sign_in_token
from tests.support.tokens import Issuer

PLATFORM = "https://app.platform.example"
CONNECTION = {"name": "Mine", "kind": "local"}


@pytest.fixture
def issuer(tmp_path):
    return Issuer(tmp_path)


async def session_of(http, token):
    return await http.get("/api/session", headers={"Authorization": f"Bearer {token}"})


async def test_the_printed_link_opens_a_session_that_needs_its_csrf_token(gateway):
    http = await gateway()
    arrival = await http.get(sign_in_link(http.running.settings, "", "acme", "editor"))
    assert (arrival.status_code, arrival.headers["location"]) == (303, "/")
    assert "HttpOnly" in arrival.headers["set-cookie"]
    token = (await http.get("/api/session")).json()["csrf_token"]

    async def create(**headers):
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return (await http.post("/api/connections", json=CONNECTION, headers=named)).status_code

    assert await create() == await create(x_csrf_token=token[::-1]) == 403
    assert await create(x_csrf_token=token, origin="https://127.0.0.1:1") == 403
    assert await create(x_csrf_token=token, sec_fetch_site="same-site") == 403
    assert await create(x_csrf_token=token, origin="https://127.0.0.1") == 201
    assert (await http.post("/profiles", data={"csrf_token": "wrong"})).status_code == 403
    assert (await http.post("/profiles", data={"csrf_token": token})).status_code != 403

    await http.delete("/api/session", headers={"X-CSRF-Token": token})
    assert (await http.get("/api/session")).status_code == 401


async def test_another_servers_link_signs_nobody_in(gateway):
    http = await gateway()
    reply = await http.get(sign_in_link(Settings(secret_key="another key" * 3), ""))
    assert reply.status_code == 401
    assert "sign-in link" in reply.text


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:80", 200), ("[::1]:80", 200), ("localhost.example", 421)]
)
async def test_on_loopback_only_loopback_names_are_answered(gateway, host, status):
    assert (await (await gateway()).get("/healthz", headers={"Host": host})).status_code == status


async def test_production_takes_only_the_issuers_current_tokens(gateway, issuer, tmp_path):
    http = await gateway(embedded=False, **issuer.settings)
    good = await session_of(http, issuer.token(role=["viewer", "editor"], email="anna@acme.it"))
    assert good.json() == {
        "name": "anna@acme.it", "customer": "acme", "role": "editor", "csrf_token": ""
    }  # fmt: skip

    claims = jwt.decode(issuer.token(), options={"verify_signature": False})
    (tmp_path / "other").mkdir()
    bad = {
        "expired": issuer.token(exp=int(time.time()) - 120),
        "endless": issuer.token(exp=None),
        "for another product": issuer.token(aud="another"),
        "from another issuer": issuer.token(iss="https://other.example"),
        "under another key": Issuer(tmp_path / "other").token(),
        "under an unknown key": Issuer(tmp_path, "unknown").token(),
        "unsigned": jwt.encode(claims, None, "none", headers={"kid": "first"}),
        "with a shared secret": jwt.encode(claims, "s" * 32, "HS256", headers={"kid": "first"}),
        "of the embedded default": sign_in_token(http.running.settings),
        "not a token": "a.b.c",
    }
    refused = {name: (await session_of(http, token)).status_code for name, token in bad.items()}
    assert refused == dict.fromkeys(bad, 401)
    for lacking in ({"customer": None}, {"customer": ""}, {"role": None}, {"role": "owner"}):
        assert (await session_of(http, issuer.token(**lacking))).status_code == 403


async def test_only_the_platforms_page_can_post_a_token_for_a_session(gateway, issuer):
    http = await gateway(embedded=False, platform_origin=PLATFORM, **issuer.settings)
    form = {"token": issuer.token(exp=int(time.time()) + 600)}
    assert (await http.get("/sign-in", params=form)).status_code == 401
    foreign = await http.post("/sign-in", data=form, headers={"Origin": "https://other.example"})
    assert foreign.status_code == 403

    arrival = await http.post("/sign-in", data=form, headers={"Origin": PLATFORM})
    [cookie] = arrival.cookies.jar
    assert cookie.secure and cookie.expires <= time.time() + 601
    assert (await http.get("/api/session")).json()["customer"] == "acme"


async def test_keys_are_fetched_once_and_an_issuer_that_is_away_is_an_outage(gateway, issuer):
    folder = issuer.keys_file.parent
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)
    ) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}/keys.json"
            by_url = issuer.settings | {"oidc_jwks_file": None, "oidc_jwks_url": url}
            http = await gateway(embedded=False, **by_url)
            assert (await session_of(http, issuer.token())).status_code == 503
            issuer.keys_file.rename(folder / "keys.json")
            assert (await session_of(http, issuer.token())).status_code == 200
            (folder / "keys.json").unlink()
            assert (await session_of(http, issuer.token())).status_code == 200
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("lacking", "named"),
    [
        ({"oidc_issuer": ""}, "ONEFOLD_OIDC_ISSUER"),
        ({"oidc_audience": ""}, "ONEFOLD_OIDC_AUDIENCE"),
        ({"oidc_jwks_file": None}, "ONEFOLD_OIDC_JWKS_URL"),
        ({"oidc_jwks_file": __file__}, "cannot be read"),
        ({"secret_key": None}, "ONEFOLD_SECRET_KEY"),
        ({"secret_key": "short"}, "ONEFOLD_SECRET_KEY"),
    ],
)
async def test_production_refuses_to_start_unprotected(gateway, issuer, lacking, named):
    with pytest.raises(BadInput, match=named):
        await gateway(embedded=False, **issuer.settings | lacking)
