from itertools import count

import pytest
from playwright.sync_api import expect

from tests.support.browser import MISSING, chromium, find_chromium
from tests.web.shop import write_shop
from tests.web.team import WAIT_MS, Team, new_server

expect.set_options(timeout=WAIT_MS)
_teams = count(1)


# Playwright keeps an event loop running, which must be gone before any async test starts.
@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip(MISSING)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with new_server(tmp_path_factory.mktemp("web")) as server:
        yield server


@pytest.fixture
def team(browser, server):
    """A new customer with a shop of their own, which is the only dataset on the server."""
    team = Team(server, browser, f"corner_shop_{next(_teams)}")
    write_shop(team.folder)
    yield team
    team.close()
    team.folder.rename(server.root.with_name(team.name))
    assert not team.faults
