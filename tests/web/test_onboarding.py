"""From the first visit to a finished reconciliation."""

import re

from playwright.sync_api import expect

from tests.web import shop
from tests.web.inspection import inspect
from tests.web.team import button, count, link, named, region

RECENT_STRANGERS = 10


def heading(page):
    return page.get_by_role("heading", level=1)


def test_by_mouse(team):
    page = team.open()
    expect(page.get_by_text("onefold has every permission it needs")).to_be_visible()
    expect(region(page, "Status of your data")).to_have_text("")
    with team.work_held():
        button(page, "Connect").click()
        expect(page.get_by_text(re.compile(r"[1-5] of 5 tables"))).to_be_visible()
    for step in ("Classify Tables", "User Identifiers", "User Model", "Event Mapping"):
        expect(heading(page)).to_have_text(step)
        link(page, "Next").click()

    button(page, "Preview the outcome").click()
    expected = f"Expected profiles {shop.KNOWN + shop.STRANGERS} "
    expect(region(page, "Preview")).to_contain_text(expected)
    assert not list(team.server.data_dir.glob(f"warehouses/{team.name}.*"))

    with team.work_held():
        button(page, "Activate").click()
        expect(heading(page)).to_have_text("Onboarding Completed")
        link(page, "Start using the platform").click()
        expect(page.get_by_text("Your data is loading")).to_be_visible()
        expect(count(page, "Profiles")).to_contain_text(f"Partial {shop.KNOWN} ")
    expect(page.get_by_text("Event history is still loading")).to_be_visible()
    expect(count(page, "Profiles")).to_contain_text(f"Profiles {shop.KNOWN + RECENT_STRANGERS} ")
    expect(page.get_by_text("Partial")).to_have_count(0)

    button(page, "Load now").click()
    expect(count(page, "Anonymous")).to_contain_text(f"Anonymous {shop.STRANGERS} ")
    expect(region(page, "Status of your data")).to_have_text("")
    expect(region(page, "Coverage by table")).to_contain_text(re.compile(r"orders\s*120 rows"))
    expect(region(page, "Run history").get_by_role("rowheader")).to_contain_text(
        ["History load", "First reconciliation"]
    )


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(200):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"Tab never reaches {target}")


def press(page, target, key="Enter"):
    tab_to(page, target)
    page.keyboard.press(key)


def test_by_keyboard_alone(team):
    page = team.open()
    expect(page.get_by_label(team.name)).to_be_checked()
    press(page, button(page, "Connect"))

    subscribers = page.get_by_role("radiogroup", name="Type of newsletter_subscribers")
    press(page, subscribers.get_by_label("User"), "ArrowRight")
    expect(page.get_by_text("3 event")).to_be_visible()
    expect(subscribers.get_by_label("Event")).to_be_focused()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_text("2 event")).to_be_visible()
    press(page, link(page, "Next"))

    press(page, page.get_by_label("More for ga_client_id"))
    press(page, button(page.locator(".menu[open]"), "Rename"))
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type("cookie\n")
    expect(page.get_by_label("Role of cookie")).to_have_value("device")
    press(page, link(page, "Next"))

    move_up = button(page, "Move newsletter_subscribers.city up")
    press(page, move_up)
    expect(move_up).to_be_disabled()
    expect(move_up).to_be_focused()
    assert named(team.draft()["user_model"], "city")["sources"][0] == "newsletter_subscribers.city"
    press(page, link(page, "Next"))

    expect(heading(page)).to_have_text("Event Mapping")
    press(page, link(page, "Next"))
    press(page, button(page, "Activate"))
    press(page, link(page, "Start using the platform"))
    expect(count(page, "Profiles")).to_contain_text(f"Profiles {shop.KNOWN + RECENT_STRANGERS} ")


def test_a_failed_analysis_names_its_cause_and_can_be_retried(team):
    aside = team.folder.parent.with_name("aside")
    team.folder.rename(aside)
    team.folder.mkdir()
    page = team.open()
    expect(page.get_by_label(team.name)).to_be_checked()
    button(page, "Connect").click()
    expect(heading(page)).to_have_text("The analysis stopped")
    expect(page.get_by_role("alert").first).to_contain_text("no table", ignore_case=True)
    inspect(page, "analysis-failed")

    aside.replace(team.folder)
    button(page, "Retry").click()
    expect(heading(page)).to_have_text("Classify Tables")


def test_connections_are_created_refused_with_a_reason_and_deleted(team):
    page = team.open()
    button(page, "New connection").click()
    form = page.get_by_role("dialog", name="New connection")
    form.get_by_label("Name").fill("Exports")
    key = {"name": "key.json", "mimeType": "application/json", "buffer": b'{"type": "other"}'}
    form.get_by_label("Key file").set_input_files(key)
    button(form, "Create connection").click()
    expect(form.get_by_role("alert")).to_contain_text("service-account key")

    form.get_by_label("Kind").select_option("local")
    form.get_by_label("Folder or DuckDB file").fill("misspelt")
    button(form, "Create connection").click()
    expect(form.get_by_role("alert")).to_contain_text("no such folder")
    form.get_by_label("Folder or DuckDB file").fill(team.name)
    button(form, "Create connection").click()
    expect(page.get_by_role("radio", name="Exports")).to_be_checked()

    link(page, "Manage").click()
    button(page, "Edit Exports").click()
    page.get_by_role("dialog").get_by_label("Name").fill("Old exports")
    button(page, "Save connection").click()
    button(page, "Delete Old exports").click()
    button(page, "Delete connection").click()
    expect(page.get_by_text("Old exports")).to_have_count(0)
    assert [each["id"] for each in team.call("GET", "/connections")["connections"]] == ["local"]


def test_a_failed_first_run_names_its_cause_and_can_be_retried(team):
    team.analyse()
    page = team.open()
    page.goto("/wizard/5")
    (team.folder / "customers.csv").unlink()
    button(page, "Activate").click()
    status = region(page, "Status of your data")
    expect(status.get_by_role("alert")).to_contain_text("customers")
    inspect(page, "run-failed")

    shop.write_table(team.folder, "customers", shop.customers())
    button(status, "Retry").click()
    expect(status).to_contain_text("Event history is still loading")
    expect(status.get_by_role("alert")).to_have_count(0)
