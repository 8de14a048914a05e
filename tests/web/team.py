"""One customer of a running onefold: their dataset, their browsers, and short cuts by the API."""

import re
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
from playwright.sync_api import expect

from onefold_common.settings import Settings
from onefold_gateway.access import sign_in_link, sign_in_token
from tests.support.processes import PATIENCE_SECONDS, Embedded

SECRET_KEY = "a key for the tests of the web app only"
WAIT_MS = 60_000
_SETTINGS = Settings(secret_key=SECRET_KEY, embedded=True)


def new_server(folder, **settings):
    """Local connections read its `root`."""
    root = folder / "sources"
    root.mkdir()
    server = Embedded(folder, local_root=root, secret_key=SECRET_KEY, **settings)
    server.command[:1] = [sys.executable, str(Path(__file__).with_name("slowed.py"))]
    server.root = root
    return server


class Team:
    def __init__(self, server, browser, name):
        self.server, self.browser, self.name = server, browser, name
        self.folder = server.root / name
        self.pages, self.faults = [], []
        token = sign_in_token(_SETTINGS, name, "editor", "robin@corner-shop.example")
        self.api = httpx.Client(
            base_url=f"{server.url}/api",
            headers={"Authorization": f"Bearer {token}"},
            timeout=PATIENCE_SECONDS,
        )

    def open(self, role="editor", name="sam@corner-shop.example", **options):
        """A new browser, signed in."""
        page = self.browser.new_page(base_url=self.server.url, **options)
        page.set_default_timeout(WAIT_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", self._note_policy_breach)
        page.on("response", self._note_crash)
        self.pages.append(page)
        page.goto(sign_in_link(_SETTINGS, self.server.url, self.name, role, name))
        return page

    def call(self, method, path, **body):
        reply = self.api.request(method, path, json=body or None)
        assert reply.is_success, reply.text
        return reply.json()

    def reach(self, stage):
        def arrived():
            status = self.call("GET", "/status")
            assert not status["failure"]
            return status["stage"] == stage and not status["running"]

        self.server.wait_until(arrived)

    def wait_until_idle(self):
        self.server.wait_until(lambda: not self.call("GET", "/status")["running"])

    def connect(self):
        self.call("POST", "/connect", connection_id="local", dataset=self.name)

    def analyse(self):
        self.connect()
        self.reach("drafting")

    def activate(self):
        self.analyse()
        self.call("POST", "/activate")
        self.reach("history_loading")

    def draft(self):
        return self.call("GET", "/draft")["configuration"]

    @contextmanager
    def work_held(self):
        hold = self.server.log.with_name("hold")
        hold.touch()
        try:
            yield
        finally:
            hold.unlink()

    def close(self):
        self.api.close()
        for page in self.pages:
            page.close()

    def _note_crash(self, response):
        if response.status == 500:
            self.faults.append(f"{response.url} crashed")

    def _note_policy_breach(self, message):
        if "Content Security Policy" in message.text:
            self.faults.append(message.text)


def named(things, name):
    return next(thing for thing in things if thing["name"] == name)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def count(page, label):
    """One of the home page's figures."""
    return region(page, "Counts").locator(".stat", has=page.get_by_text(re.compile(f"^{label}")))


def saved(page):
    expect(page.locator("#save-state")).to_have_text("All changes saved")
