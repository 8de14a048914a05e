"""A month in the life of one customer, all of it in the browser."""

import json
import re

from playwright.sync_api import expect

from tests.web import shop
from tests.web.team import button, count, link, named, region


def open_manager(page):
    page.get_by_label("Settings", exact=True).click()
    page.locator(".menu[open]").get_by_text("Datasource Manager").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Datasource Manager")


def update(team, page):
    """Runs an update from the home page, and gives its row of the run history."""
    team.wait_until_idle()
    runs = len(team.call("GET", "/runs")["runs"])
    link(page, "Home").click()
    button(page, "Update now").click()
    expect(page.get_by_text("Update started")).to_be_visible()
    team.server.wait_until(lambda: len(team.call("GET", "/runs")["runs"]) > runs)
    team.wait_until_idle()
    page.reload()
    return region(page, "Run history").get_by_role("row").nth(1)


def look_up(page, kind, value):
    link(page, "Profiles").click()
    page.get_by_label("Identifier type").select_option(kind)
    page.get_by_label("Value").fill(value)
    button(page, "Look up").click()
    expect(page.locator("#profile .card").first).to_be_visible()
    return page.locator("#profile")


def profile_id(page, customer):
    return look_up(page, "customer_code", shop.code(customer)).locator("#profile-id").inner_text()


def define_an_audience_while_loading(team, page):
    with team.work_held():
        page.goto("/wizard/5")
        button(page, "Activate").click()
        link(page, "Start using the platform").click()
        link(page, "Audiences").click()
        link(page, "New audience").click()
        page.get_by_label("Name", exact=True).fill("Romans")
        button(page, "Add condition").click()
        page.get_by_label("Field", exact=True).select_option(label="City")
        page.get_by_label("Value", exact=True).fill("Roma")
        expect(page.locator("#count")).to_have_text("15")
        expect(page.locator("#partial")).to_be_visible()
        page.get_by_role("combobox", name="Runs").select_option(label="Once")
        page.get_by_label("Starting").fill("2020-01-01T00:00")
        button(page, "Save audience").click()
        expect(button(page, "Run Romans")).to_be_disabled()
        expect(page.locator("main")).to_contain_text(
            "Available when the first reconciliation finishes"
        )
    with page.expect_download() as download:
        link(page, "Download run 1 of Romans").click()
    sent = download.value.path().read_text()
    assert len(sent.splitlines()) == 1 + 12  # the heading, and all but three with the shared email
    assert "@" not in sent
    expect(button(page, "Run Romans")).to_be_enabled()


def add_a_table_and_a_column(team, page):
    before = profile_id(page, 5)
    tickets = [
        {"contact_email": shop.email(2 + n % 20), "topic": "Help", "opened_at": shop.days_ago(n)}
        for n in range(40)
    ]
    shop.write_table(team.folder, "support_tickets", tickets)
    shop.write_table(team.folder, "orders", [row | {"coupon": "SPRING"} for row in shop.orders()])
    open_manager(page)
    button(page, "Discover New Tables").click()
    expect(region(page, "What to add")).to_contain_text("orders 1 new column")
    button(page, "Next").click()
    expect(page.get_by_label("type of support_tickets.contact_email")).to_have_value("email")
    button(page, "Next").click()
    button(page, "Add to datasource").click()
    expect(region(page, "Platform Generated Tables")).to_contain_text("support_tickets_bpp")

    link(page, "orders").click()
    page.get_by_label("Label of coupon").fill("Voucher")
    page.get_by_label("Search fields").fill("total")
    expect(page.get_by_role("rowheader")).to_have_count(1)
    page.get_by_label("Show total").uncheck()
    button(page, "Save changes").click()
    expect(page.get_by_text("Changes saved")).to_be_visible()
    orders = named(team.call("GET", "/registry")["configuration"]["tables"], "orders")
    assert named(orders["fields"], "coupon")["label"] == "Voucher"
    assert not named(orders["fields"], "total")["visible"]

    update(team, page)
    covered = re.compile(r"support_tickets\s*40 rows\s*100%")
    expect(region(page, "Coverage by table")).to_contain_text(covered)
    assert profile_id(page, 5) == before


def break_a_source_and_mend_it(team, page):
    (team.folder / "customers.csv").unlink()
    open_manager(page)
    button(page, "Schema Integrity Check").click()
    warning, details = button(page, "Problem with customers"), page.get_by_role("tooltip")
    expect(warning).to_be_visible()
    for show in (warning.hover, warning.focus):
        page.mouse.move(0, 0)
        expect(details).to_be_hidden()
        show()
        expect(details).to_contain_text("last good state")
    expect(update(team, page)).to_contain_text("1 table not updated")
    expect(count(page, "Known")).to_contain_text(f"Known {shop.KNOWN} ")

    newcomer = shop.customers()[0] | {"customer_code": shop.code(99), "email": "new@mail.example"}
    shop.write_table(team.folder, "customers", [*shop.customers(), newcomer])
    update(team, page)
    expect(count(page, "Known")).to_contain_text(f"Known {shop.KNOWN + 1} ")
    open_manager(page)
    expect(region(page, "Source Tables")).to_contain_text("Everything matches")


def change_a_role_and_see_profiles_split(team, page):
    assert profile_id(page, 1) == profile_id(page, 2)
    for role, mark in (("device", "Set by you"), ("email", "Suggested by onefold")):
        open_manager(page)
        page.get_by_label("Role of email").select_option(role)
        button(page, "Save roles").click()
        expect(page.locator("tr", has=page.get_by_label("Role of email"))).to_contain_text(mark)
        figure = "Splits" if role == "device" else "Merges"
        expect(update(team, page).locator(f"[data-label={figure}]")).to_have_text("1")
        assert (profile_id(page, 1) == profile_id(page, 2)) == (role == "email")


def block_a_value_and_undo_it(team, page):
    link(page, "Home").click()
    button(page, f"Block {shop.COUNTER_EMAIL}").click()
    expect(region(page, "Set aside")).to_contain_text("Blocked by you")
    link(region(page, "Set aside"), "See all").click()
    button(page, f"Undo {shop.COUNTER_EMAIL}").click()
    button(page, f"Trust {shop.COUNTER_EMAIL}").click()
    button(page, "Trust value").click()
    expect(region(page, "Your decisions")).to_contain_text("Trusted")
    assert profile_id(page, 51) == profile_id(page, 60)


def edit_the_user_model(team, page):
    expect(look_up(page, "email", shop.email(4))).to_contain_text("Roma")
    open_manager(page)
    page.get_by_label("More for city").click()
    button(page.locator(".menu[open]"), "Drop").click()
    button(page, "Drop field").click()
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Romans")
    button(page, "Cancel").click()
    page.get_by_label("Rule of city").select_option("earliest")
    expect(page.get_by_text("The oldest row wins")).to_be_visible()
    person = {"type": "email", "value": shop.email(4)}
    team.server.wait_until(
        lambda: team.call("POST", "/profiles/lookup", **person)["fields"]["city"] == "Napoli"
    )
    expect(look_up(page, "email", shop.email(4))).to_contain_text("Napoli")


def download_and_upload_the_configuration(team, page):
    open_manager(page)
    with page.expect_download() as download:
        link(page, "Download").click()
    configuration = json.loads(download.value.path().read_text())
    named(configuration["user_model"], "first_name")["label"] = "Given name"
    smaller = configuration | {"tables": [named(configuration["tables"], "customers")]}
    button(page, "Upload").click()
    dialog = page.get_by_role("dialog")
    for document, answer in ((smaller, "orders"), (configuration, None)):
        content = json.dumps(document).encode()
        file = {"name": "c.json", "mimeType": "application/json", "buffer": content}
        dialog.get_by_label("Configuration file").set_input_files(file)
        button(dialog, "Upload").click()
        if answer:
            expect(dialog.get_by_role("alert")).to_contain_text(answer)
    expect(region(page, "Unified User Model")).to_contain_text("Given name")
    page.get_by_role("link", name="Version").click()
    expect(page.get_by_role("row", name="Current")).to_contain_text("sam@corner-shop.example")


def erase_a_person(team, page):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    expect(look_up(page, "email", shop.email(7))).to_contain_text(shop.cookie(6))
    button(page, "Erase this person").click()
    button(page, "Erase for good").click()
    expect(page.locator("#profile")).to_contain_text("The erasure is recorded")
    link(page, "run history").click()
    expect(page.get_by_text("1 person erased")).to_be_visible()
    expect(look_up(page, "customer_code", shop.code(7))).to_contain_text("Nobody has that")
    assert "person7" not in " ".join([*addresses, team.server.output()])


def start_over(team, page):
    open_manager(page)
    button(page, "Start over").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Type START OVER").fill("yes")
    button(dialog, "Start over").click()
    expect(dialog.get_by_role("alert")).to_contain_text("START OVER")
    dialog.get_by_label("Type START OVER").fill("START OVER")
    button(dialog, "Start over").click()

    expect(page.get_by_label(team.name)).to_be_checked()
    button(page, "Connect").click()
    page.get_by_role("link", name="Review & Activate").click()
    button(page, "Activate").click()
    link(page, "Start using the platform").click()
    expect(page.get_by_text("Event history is still loading")).to_be_visible()
    expect(look_up(page, "email", shop.email(7))).to_contain_text("Nobody has that")
    expect(look_up(page, "email", shop.email(8))).to_contain_text("Known person")


def test_a_month(team):
    team.analyse()
    page = team.open()
    for episode in (
        define_an_audience_while_loading,
        add_a_table_and_a_column,
        break_a_source_and_mend_it,
        change_a_role_and_see_profiles_split,
        block_a_value_and_undo_it,
        edit_the_user_model,
        download_and_upload_the_configuration,
        erase_a_person,
        start_over,
    ):
        episode(team, page)
