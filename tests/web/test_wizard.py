"""Editing a draft: what is saved, what survives, and who may."""

import re
import signal

import pytest
from playwright.sync_api import expect

from tests.web import shop
from tests.web.inspection import inspect
from tests.web.team import button, link, named, region, saved


@pytest.fixture
def page(team):
    team.analyse()
    return team.open()


def field(team, table, name):
    return named(named(team.draft()["tables"], table)["fields"], name)


def choose(page, row, action):
    page.get_by_label(f"More for {row}", exact=True).click()
    button(page.locator(".menu[open]"), action).click()
    return page.get_by_role("dialog")


def test_edits_and_the_step_survive_a_reload_a_restart_and_another_browser(team, page):
    page.get_by_role("link", name="Event Mapping").click()
    page.get_by_label("Label of orders.total").fill("Basket value")
    saved(page)
    page.reload()
    expect(page.get_by_label("Label of orders.total")).to_have_value("Basket value")

    team.server.stop(signal.SIGKILL)
    page.get_by_label("Show web_events.page").uncheck()
    expect(page.locator("#save-state")).to_contain_text("Not saved yet")
    team.server.start()
    saved(page)

    elsewhere = team.open()
    expect(elsewhere.get_by_label("Label of orders.total")).to_have_value("Basket value")
    expect(elsewhere.get_by_label("Show web_events.page")).not_to_be_checked()

    button(page, "Start over").click()
    button(page.get_by_role("dialog"), "Start over").click()
    expect(page.get_by_label(team.name)).to_be_checked()
    assert team.api.get("/draft").status_code == 404


def test_a_second_editor_is_told_instead_of_overwriting(team, page):
    page.goto("/wizard/4")
    label = page.get_by_label("Label of orders.total")
    label.fill("")  # begins an edit that cannot be saved yet

    other = team.open(name="alex@corner-shop.example")
    other.goto("/wizard/4")
    other.get_by_label("Label of orders.total").fill("Revenue")
    other.get_by_label("Label of web_events.page").fill("Address")
    saved(other)
    expect(page.get_by_label("Label of web_events.page")).to_have_value("Address")

    page.keyboard.type("Spend")
    expect(page.get_by_role("alertdialog")).to_contain_text("alex@corner-shop.example has changed")
    inspect(page, "conflict")
    button(page, "OK").click()
    expect(label).to_have_value("Revenue")
    assert field(team, "orders", "total")["label"] == "Revenue"

    label.fill("Spend")
    link(page, "Next").click()
    page.wait_for_url("/wizard/5")
    assert field(team, "orders", "total")["label"] == "Spend"


def test_a_viewer_sees_everything_and_can_change_nothing(team):
    team.analyse()
    page = team.open("viewer")
    changers = "[data-edit]:is(input, select, form):not(:disabled), [data-open], [data-move]"

    def assert_read_only(path, text):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(text)
        expect(page.locator(f"{changers}, main [data-api]")).to_have_count(0)

    for step, text in enumerate(("products", "buyer", "first_name", "total", "Summary"), 1):
        assert_read_only(f"/wizard/{step}", text)
    expect(button(page, "Activate")).to_have_count(0)
    assert team.call("GET", "/draft")["step"] == 1

    team.call("POST", "/activate")
    team.reach("history_loading")
    assert_read_only("/", shop.COUNTER_EMAIL)
    assert_read_only("/datasource", "Suggested by onefold")
    assert_read_only("/datasource/fields?table=orders", "total")


def test_a_blocker_stops_activation_and_leads_to_its_step(team, page):
    page.get_by_label("Time column of orders").select_option("")
    expect(page.locator("#step-bar")).to_contain_text("orders has no time column")
    page.get_by_role("link", name="Review & Activate").click()
    expect(button(page, "Activate")).to_be_disabled()
    inspect(page, "blockers")

    link(region(page, "Blockers"), "Go to Classify Tables").click()
    expect(page.get_by_role("rowheader")).to_have_count(1)
    page.get_by_label("Time column of orders").select_option("ordered_at")
    page.get_by_role("link", name="Review & Activate").click()
    expect(button(page, "Activate")).to_be_enabled()


def test_identifiers_and_the_user_model_are_edited(team, page):
    link(page, "Next").click()
    drawing = region(page, "How your tables connect").get_by_role("img")
    button(page, "New type").click()
    page.get_by_role("dialog").get_by_label("Name").fill("order")
    page.get_by_role("dialog").get_by_label("Role").select_option("object")
    button(page, "Create type").click()
    expect(page.get_by_label("Role of order")).to_have_value("object")
    button(page, "Add identifier").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("combobox", name="Table").select_option("orders")
    dialog.get_by_role("combobox", name=re.compile("^Column")).select_option("order_number")
    dialog.get_by_role("combobox", name="Type").select_option("order")
    button(dialog, "Add identifier").click()
    expect(drawing).to_have_accessible_name(re.compile(r"order connects orders\."))

    choose(page, "order", "Merge into another").get_by_role("combobox").select_option("email")
    button(page, "Merge").click()
    expect(drawing).to_have_accessible_name(re.compile(r"email connects [^.]*orders"))
    page.get_by_label("Identifier type of orders.order_number").select_option("")
    expect(drawing).not_to_have_accessible_name(re.compile(r"email connects [^.]*orders"))

    link(page, "Next").click()
    page.get_by_label("Rule of city").select_option("most_frequent")
    expect(page.get_by_text("The value that occurs most often wins")).to_be_visible()
    button(page, "Remove customers.city").click()
    expect(page.get_by_text("customers.city")).to_have_count(0)
    dialog = choose(page, "city", "Add a source")
    dialog.get_by_role("combobox", name="Column").select_option("first_name")
    button(dialog, "Add source").click()
    expect(button(page, "Move customers.first_name up")).to_be_visible()
    choose(page, "city", "Rename").get_by_label("New name").fill("email")
    button(page.get_by_role("dialog"), "Rename").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("email")
    button(page, "Cancel").click()
    button(choose(page, "updated_at", "Drop"), "Drop field").click()
    expect(page.get_by_label("Rule of updated_at")).to_have_count(0)

    city = named(team.draft()["user_model"], "city")
    assert city["sources"] == ["newsletter_subscribers.city", "customers.first_name"]
    assert city["rule"] == "most_frequent"


def test_a_bulk_edit_reaches_every_match_and_nothing_else(team):
    extras = {f"utm_{number}": "x" for number in range(70)}
    shop.write_table(team.folder, "orders", [row | extras for row in shop.orders()])
    team.analyse()
    page = team.open()
    page.goto("/wizard/4")
    page.get_by_label("Search fields").fill("orders utm")
    expect(page.get_by_text("1–50 of 70 fields")).to_be_visible()
    link(page, "Next page").click()
    expect(page.get_by_text("51–70 of 70 fields")).to_be_visible()

    page.get_by_label("Select every row on this page").check()
    expect(page.get_by_text("20 selected")).to_be_visible()
    page.get_by_label("All 70 that match").check()
    button(page, "Hide").click()
    expect(page.get_by_label("Show orders.utm_69")).not_to_be_checked()
    fields = [each for table in team.draft()["tables"] for each in table["fields"]]
    assert {each["name"] for each in fields if not each["visible"]} == set(extras)


def test_dates_that_could_be_read_two_ways_are_settled_by_a_person(team):
    orders = [row | {"ordered_at": f"0{1 + n % 9}/02/2020"} for n, row in enumerate(shop.orders())]
    shop.write_table(team.folder, "orders", orders)
    team.analyse()
    page = team.open()
    first = page.get_by_role("rowheader").first
    expect(first).to_contain_text(re.compile("orders.*Check this", re.DOTALL))
    inspect(page, "doubts")
    page.get_by_label("How times are written in orders").select_option("Written as 12/31/2026")
    expect(first).not_to_contain_text("Check this")
    expect(first).to_contain_text("orders")
    assert named(team.draft()["tables"], "orders")["time_format"] == "%m/%d/%Y"
