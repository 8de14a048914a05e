"""Every screen, at laptop and phone width: it fits, and axe finds nothing serious.

With ONEFOLD_TEST_SCREENSHOTS set to a folder, a picture of each is saved there.
"""

import os
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.web import shop
from tests.web.team import button, link, region

LOOKS = {"laptop": (1366, 800, "light"), "phone": (375, 740, "dark")}
PICTURES = os.environ.get("ONEFOLD_TEST_SCREENSHOTS")


@pytest.fixture
def inspect():
    axe, faults = Axe(), []

    def inspect(page, name):
        expect(page.locator("[data-load] .spinner")).to_have_count(0)
        for look, (width, height, scheme) in LOOKS.items():
            page.set_viewport_size({"width": width, "height": height})
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            if page.evaluate("document.documentElement.scrollWidth") > width:
                faults.append(f"{name} is wider than a {look}")
            faults.extend(
                f"{name} on a {look}: {fault['id']} at {node['target']}"
                for fault in axe.run(page).response["violations"]
                for node in fault["nodes"]
                if fault["impact"] in ("serious", "critical")
            )
            if PICTURES:
                tall = page.evaluate("document.documentElement.scrollHeight")
                page.set_viewport_size({"width": width, "height": tall})
                page.screenshot(path=Path(PICTURES, f"{name}-{look}.png"))

    yield inspect
    assert not faults


def test_the_screens_up_to_activation(team, inspect):
    page = team.open()
    page.get_by_text("Permission report").click()
    inspect(page, "connect")
    button(page, "New connection").click()
    inspect(page, "new-connection")
    page.goto("/connections")
    inspect(page, "connections")
    with team.work_held():
        team.connect()
        page.goto("/")
        expect(page.get_by_text("Done").first).to_be_visible()
        inspect(page, "analysis")
    page.wait_for_url("/wizard/1")
    page.get_by_label("Select orders").check()
    for step in range(1, 5):
        inspect(page, f"step-{step}")
        link(page, "Next").click()
        page.wait_for_url(f"/wizard/{step + 1}")
    button(page, "Preview the outcome").click()
    expect(page.get_by_text("Largest group")).to_be_visible()
    inspect(page, "step-5")
    page.goto("/nowhere")
    inspect(page, "error")


def test_the_screens_after_activation(team, inspect):
    team.analyse()
    with team.work_held():
        team.call("POST", "/activate")
        page = team.open()
        page.goto("/welcome")
        expect(link(page, "Start using the platform")).to_be_visible()
        inspect(page, "welcome")
        page.goto("/")
        expect(region(page, "Profile sizes")).to_be_visible()
        inspect(page, "home-loading")
    expect(region(page, "Run history")).to_be_visible()
    inspect(page, "home")
    for path in ("set-aside", "runs", "audiences", "signals/new", "datasource/versions"):
        page.goto(f"/{path}")
        inspect(page, path.replace("/", "-"))
    page.goto("/profiles")
    page.get_by_label("Value").fill(shop.email(1))
    button(page, "Look up").click()
    expect(region(page, "Profile")).to_be_visible()
    inspect(page, "profile")

    orders = [{key: row[key] for key in row if key != "total"} for row in shop.orders()]
    shop.write_table(team.folder, "orders", orders)
    page.goto("/datasource")
    button(page, "Schema Integrity Check").click()
    button(page, "Problem with orders").focus()
    inspect(page, "manager")
    page.goto("/datasource/fields?table=orders")
    inspect(page, "manager-fields")

    shop.write_table(team.folder, "refunds", shop.orders()[:30])
    page.goto("/datasource")
    button(page, "Discover New Tables").click()
    for step in (1, 2, 3):
        expect(page.get_by_text(f"Step {step} of 3")).to_be_visible()
        inspect(page, f"add-tables-{step}")
        button(page, "Next" if step < 3 else "Back").click()
