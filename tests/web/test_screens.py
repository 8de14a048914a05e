"""The screens of an ordinary visit. Other tests inspect those of failures as they meet them."""

from playwright.sync_api import expect

from tests.web import shop
from tests.web.inspection import inspect
from tests.web.team import button, link, region


def test_the_screens_up_to_activation(team):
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


def test_the_screens_after_activation(team):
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
    button(page, "Show an example").click()
    expect(region(page, "Profile")).to_contain_text("Known person")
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
