"""Defining and running exports in a browser."""

import csv
import re
from hashlib import sha256
from pathlib import Path

from playwright.sync_api import expect

from tests.web import shop
from tests.web.inspection import inspect
from tests.web.team import button, link

MARKUP = "<img src=x onerror=alert(1)> Rome"


def add_condition(within, field, comparison, value=None):
    button(within, "Add condition").last.click()
    return fill_condition(within, field, comparison, value)


def fill_condition(within, field, comparison, value=None):
    row = within.get_by_role("group", name="Condition", exact=True).last
    row.get_by_label("Field", exact=True).select_option(field)
    row.get_by_label("Comparison").select_option(label=comparison)
    if value:
        row.get_by_label("Value").fill(value)
    return row


def lose_reply(route):
    assert route.fetch().ok
    route.abort()


def downloaded(page, name):
    with page.expect_download() as download:
        link(page, f"Download run 1 of {name}").click()
    with Path(download.value.path()).open(newline="") as file:
        return list(csv.DictReader(file))


def test_an_audience_is_defined_while_loading_and_released_after(team):
    team.analyse()
    with team.work_held():
        team.call("POST", "/activate")
        team.server.wait_until(lambda: team.call("GET", "/runs")["counts"])
        page = team.open(timezone_id="Europe/Rome")
        link(page, "Audiences").click()
        link(page, "New audience").click()
        page.get_by_label("Name").fill(MARKUP)
        page.get_by_label("Destination").select_option("Meta Ads")
        add_condition(page, "marketing_consent", "is yes")
        button(page, "Add group").click()
        inner = page.locator(".filter-group .filter-group")
        fill_condition(inner, "first_name", "is", "anna\nSofia")
        add_condition(inner, "first_name", "starts with", "Z")
        members = [n for n in range(3, 61) if n % 3 and n % 5 in (0, 2)]
        expect(page.locator("#count")).to_have_text(str(len(members)))
        expect(page.locator("#partial")).to_be_visible()
        page.get_by_label("Runs").select_option("Once")
        page.get_by_label("Starting").fill("2020-01-01T09:00")
        inspect(page, "audience-new")
        button(page, "Save audience").click()

        expect(page.get_by_text("Due, waiting for data")).to_be_visible()
        expect(button(page, f"Run {MARKUP}")).to_be_disabled()
        expect(page.get_by_text("Available when the first reconciliation finishes")).to_be_visible()
        inspect(page, "audiences-loading")

    rows = downloaded(page, MARKUP)
    reachable = {shop.email(n) for n in members if n <= 50}
    assert {row["email"] for row in rows} == {sha256(e.encode()).hexdigest() for e in reachable}
    expect(button(page, f"Run {MARKUP}")).to_be_enabled()
    inspect(page, "audiences")

    link(page, MARKUP).click()
    expect(page.get_by_label("Value").first).to_have_value("anna\nSofia")
    expect(page.get_by_label("Destination")).to_be_disabled()
    expect(page.get_by_label("Starting")).to_have_value("2020-01-01T09:00")
    expect(page.locator("#count")).to_have_text(str(len(members)))
    expect(page.locator("#partial")).to_be_hidden()
    inspect(page, "audience")
    button(page, "Remove group").click()
    button(page, f"Run {MARKUP}").click()
    button(page.get_by_role("alertdialog", name="Save your changes first"), "OK").click()
    button(page, "Save audience").click()
    page.wait_for_url("/audiences")
    (export,) = team.call("GET", "/exports")["exports"].values()
    assert export["definition"]["filter"]["fields"] == ["marketing_consent"]
    assert export["definition"]["schedule"]["first_run"].startswith("2020-01-01T08:00")
    assert len(export["runs"]) == 1


def test_a_signal_and_a_sync_whose_column_staff_must_open(team):
    team.activate()
    page = team.open()
    page.goto("/signals/new")
    page.get_by_label("Name", exact=True).fill("Big orders")
    page.get_by_label("Event table").select_option("orders")
    page.get_by_label("Event name").fill("Purchase")
    page.get_by_label("Value field", exact=True).select_option("total")
    page.get_by_label("Currency").fill("eur")
    add_condition(page, "total", "is more than", "100")
    add_condition(page, "ordered_at", "is in the last").get_by_label("Days").fill("3")
    expect(page.locator("#count")).to_have_text("2")
    inspect(page, "signal-new")
    page.get_by_label("Name", exact=True).fill("Big")
    page.route("**/api/exports?*", lose_reply, times=1)
    button(page, "Save signal").click()
    expect(page.locator("#export-form .form-error")).to_contain_text("cannot be reached")
    page.get_by_label("Name", exact=True).fill("Big orders")
    button(page, "Save signal").click()
    page.wait_for_url("/signals")
    assert len(team.call("GET", "/exports")["exports"]) == 1
    button(page, "Run Big orders").click()
    values = [float(row["Conversion Value"]) for row in downloaded(page, "Big orders")]
    assert sorted(values) == [100.5, 101.5]

    page.goto("/profile-syncs/new")
    page.get_by_label("Destination").select_option("Enrichment providers")
    email = page.get_by_role("checkbox", name=re.compile("^e-?mail", re.I))
    expect(email).to_be_disabled()
    inspect(page, "sync-new")

    staff = team.open("staff", "kim@platform.example")
    staff.goto("/profile-syncs")
    for table in ("customers", "newsletter_subscribers"):
        button(staff, f"Open {table}.email to enrichment providers").click()
        expect(button(staff, f"Close {table}.email to enrichment providers")).to_be_visible()
    staff.get_by_text("Record of changes").click()
    expect(staff.get_by_text("kim@platform.example opened customers.email")).to_be_visible()
    inspect(staff, "syncs")

    page.reload()
    page.get_by_label("Name", exact=True).fill("Enrich")
    page.get_by_label("Destination").select_option("Enrichment providers")
    email.check()
    button(page, "Save profile sync").click()
    button(page, "Run Enrich").click()
    expect(page.get_by_text("Open it")).to_have_count(0)
    assert shop.email(7) in {row["email"] for row in downloaded(page, "Enrich")}

    viewer = team.open("viewer")
    viewer.goto("/profile-syncs")
    link(viewer, "Enrich").click()
    expect(viewer.get_by_label("Name", exact=True)).to_be_disabled()
    expect(viewer.get_by_role("button", name=re.compile("Run|Save|Delete"))).to_have_count(0)

    link(page, "Enrich").click()
    button(page, "Delete").click()
    button(page.get_by_role("dialog"), "Delete").click()
    expect(page.get_by_text("No profile syncs yet")).to_be_visible()
