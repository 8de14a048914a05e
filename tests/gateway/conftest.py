from contextlib import AsyncExitStack
from uuid import uuid4

import httpx
import pytest

from onefold_common.messaging.valkey import embedded_valkey
from onefold_gateway.access import sign_in_token
from onefold_gateway.app import create_app
from tests.support.journey import Customer, write_corner_shop
from tests.support.processes import ONEFOLD, Process, free_port
from tests.support.tokens import Issuer


class Production(Process):
    """Every service in one process, but set up as in production: OIDC, and a root per customer."""

    def __init__(self, folder, redis_url):
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        self.redis_url = redis_url
        self.issuer = Issuer(folder)
        self.root = folder / "sources"
        settings = self.issuer.settings | {
            "redis_url": redis_url,
            "secret_key": uuid4().hex,
            "local_root": self.root,
            "log_level": "debug",
            "requests_per_second": 10_000,
        }
        super().__init__(
            [ONEFOLD, "serve", "--port", port, "--data-dir", folder / "data"],
            folder / "onefold.log",
            {f"ONEFOLD_{name.upper()}": value for name, value in settings.items()},
        )


@pytest.fixture(scope="session")
def production(tmp_path_factory):
    folder = tmp_path_factory.mktemp("production")
    with embedded_valkey(folder / "valkey") as url, Production(folder, url) as server:
        server.wait_until(lambda: '"ready"' in server.output())
        yield server


class Member(Customer):
    def __init__(self, production, customer, role):
        self.token = production.issuer.token(customer, role, f"{role}@example.org")
        super().__init__(production.url, self.token)
        self.customer = customer
        self.shop = production.root / customer / "shop"

    async def drafted(self):
        write_corner_shop(self.shop)
        await self.connect()
        await self.reaches("drafting")
        return self

    async def live(self):
        await self.drafted()
        await self.call("POST", "/api/activate")
        await self.reaches("history_loading")
        await self.update()
        return self

    async def update(self, path="/api/runs", body=None):
        """Ask for an update, and wait until nothing runs any more."""
        before = len((await self.call("GET", "/api/runs"))["runs"])
        await self.call("POST", path, body)
        await self.when("/api/runs", lambda it: len(it["runs"]) > before and not it["running"])

    async def refusal(self, status, method, path, body=None):
        return (await self.call(method, path, body, expect=(status,)))["cause"]


@pytest.fixture
async def member(production):
    """`await member()` is the editor of a new customer."""
    async with AsyncExitStack() as stack:
        yield lambda customer=None, role="editor": stack.enter_async_context(
            Member(production, customer or uuid4().hex, role)
        )


@pytest.fixture
async def gateway(system):
    """`await gateway(service, ..., **settings)` is a client of a gateway in the test's process."""
    async with AsyncExitStack() as stack:

        async def start(*services, **settings):
            running = await system(*services, **settings)
            app = create_app(running.client)
            http = httpx.AsyncClient(
                transport=httpx.ASGITransport(app), base_url="https://127.0.0.1"
            )
            http.running = running
            http.sign_in = lambda customer="acme", role="editor", name="anna": http.headers.update(
                {"Authorization": f"Bearer {sign_in_token(running.settings, customer, role, name)}"}
            )
            return await stack.enter_async_context(http)

        yield start
