"""Controls that an ordinary onboarding never touches."""

import json
import re

from playwright.sync_api import expect

from tests.web import shop
from tests.web.inspection import inspect
from tests.web.team import button, link, named, region, saved


def add_field(page, dialog, name, table, column, rule):
    button(page, "Add field").click()
    dialog.get_by_role("textbox", name="Name").fill(name)
    dialog.get_by_role("combobox", name="Table").select_option(table)
    dialog.get_by_role("combobox", name="Column").select_option(column)
    dialog.get_by_role("combobox", name="disagree").select_option(rule)
    button(dialog, "Add field").click()


def test_a_key_inside_a_column_a_phone_region_and_a_new_profile_field(team):
    with (team.folder / "app_events.jsonl").open("w") as file:
        for n in range(30):
            params = [{"key": "basket", "value": {"string_value": f"b{n}"}}]
            row = {"time": shop.days_ago(n), "user_id": shop.code(1 + n), "params": params}
            print(json.dumps(row), file=file)
    team.analyse()
    page = team.open()
    page.goto("/wizard/2")
    button(page, "Add identifier").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox", name="Table").select_option("app_events")
    dialog.get_by_role("combobox", name=re.compile("^Column")).select_option("params")
    dialog.get_by_role("textbox", name="Key").fill("basket")
    dialog.get_by_role("combobox", name="Type").select_option("ga_client_id")
    button(dialog, "Add identifier").click()
    expect(page.get_by_label("type of app_events.params.basket")).to_have_value("ga_client_id")

    page.get_by_label("Format of customer_code").select_option("phone")
    page.get_by_label("Country of phone numbers").select_option(label="Italy")
    link(page, "Next").click()
    add_field(page, dialog, "home_town", "newsletter_subscribers", "city", "earliest")
    page.get_by_label("More for home_town").click()
    button(page.locator(".menu[open]"), "Label and visibility").click()
    dialog.get_by_role("textbox", name="Label").fill("First known city")
    dialog.get_by_role("switch").uncheck()
    button(dialog, "Save changes").click()
    expect(page.get_by_role("rowheader", name="First known city")).to_contain_text("Hidden")
    saved(page)

    draft = team.draft()
    added = named(draft["user_model"], "home_town")
    assert (added["sources"], added["rule"]) == (["newsletter_subscribers.city"], "earliest")
    assert draft["default_phone_region"] == "IT"


def test_a_corrected_discovery_a_discarded_role_a_schedule_and_signing_out(team):
    team.activate()
    rows = [{"buyer": shop.code(n), "made_at": shop.days_ago(n), "desk": "A"} for n in range(1, 51)]
    shop.write_table(team.folder, "refunds", rows[:25])
    shop.write_table(team.folder, "returns", rows[25:])
    page = team.open()
    page.goto("/datasource")
    page.get_by_label("Role of email").select_option("object")
    expect(page.get_by_text("1 unsaved change")).to_be_visible()
    button(page, "Discard").click()
    expect(page.get_by_label("Role of email")).to_have_value("email")

    button(page, "Discover New Tables").click()
    page.get_by_label("Add returns").uncheck()
    page.get_by_role("radiogroup", name="Type of refunds").get_by_label("User").check()
    button(page, "Next").click()
    page.locator("[data-of-table=refunds]").get_by_text("ordinary columns").click()
    page.get_by_label("Identifier type of refunds.desk").select_option("ga_client_id")
    button(page, "Next").click()
    expect(region(page, "Confirm").get_by_text("returns")).to_be_hidden()
    button(page, "Add to datasource").click()
    expect(page.get_by_text("Added. The next update loads the history")).to_be_visible()
    tables = team.call("GET", "/registry")["configuration"]["tables"]
    assert named(tables, "refunds")["type"] == "user"
    assert named(named(tables, "refunds")["fields"], "desk")["identifier_type"] == "ga_client_id"
    assert "returns" not in [table["name"] for table in tables]

    link(page, "Home").click()
    button(page, "Schedule").click()
    page.get_by_label("Time", exact=True).fill("04:30")
    page.get_by_label("Time zone").select_option("Europe/Rome")
    button(page, "Save schedule").click()
    expect(page.get_by_text("Schedule saved")).to_be_visible()
    assert team.call("GET", "/runs")["nightly"] == {"at": "04:30:00", "time_zone": "Europe/Rome"}

    page.get_by_label("Settings", exact=True).click()
    button(page, "Sign out").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Please sign in")


def test_junk_guards_and_limits_and_a_profile_field_from_events(team):
    team.analyse()
    page = team.open()
    dialog = page.get_by_role("dialog")
    page.goto("/wizard/2")
    page.get_by_label("More for email").click()
    button(page.locator(".menu[open]"), "Junk and guards").click()
    dialog.get_by_role("textbox", name="Junk values").fill("o'neil&<co>@x.it\n\ntill@x.it")
    button(dialog, "Save rules").click()
    expect(region(page, "Identifier types")).to_contain_text("2 junk entries")
    link(page, "Next").click()
    add_field(page, dialog, "spent", "orders", "total", "sum")
    expect(page.get_by_label("Rule of spent")).to_be_visible()
    team.call("POST", "/activate")
    team.reach("history_loading")

    page.goto("/datasource")
    button(page, "Junk and guards of email").click()
    junk = dialog.get_by_role("textbox", name="Junk values")
    expect(junk).to_have_value("o'neil&<co>@x.it\ntill@x.it")
    dialog.get_by_text("When a value counts as shared").click()
    dialog.get_by_label("Most other ids or emails").fill("20")
    inspect(page, "junk-and-guards")
    button(dialog, "Save rules").click()
    expect(region(page, "Identifier roles")).to_contain_text("Own guards")
    button(page, "Change limits").click()
    dialog.get_by_label("Ids and emails").fill("30")
    button(dialog, "Save limits").click()
    expect(region(page, "Identifier roles")).to_contain_text("at most 30 ids")

    team.call("POST", "/runs")
    team.reach("live")
    assert team.call("GET", "/status")["counts"]["known"] == shop.KNOWN - 9  # the counter's ten
    third = team.call("POST", "/profiles/lookup", type="customer_code", value=shop.code(3))
    assert third["fields"]["spent"] == sum(9.5 + number for number in (2, 42, 82))
