"""Names, labels, values and a language model's replies stay text, whatever they hold."""

import json

import pytest
from playwright.sync_api import expect

from tests.analyzer.language_model import language_model
from tests.web import shop
from tests.web.team import button, link, named, new_server, region, saved

TABLE = """orders <i class=planted>"it's" &amp; {{7}} #1 50%"""
COLUMN = "<u class=planted>note</u>"
VALUE = """'><s class="planted">Ann</s>"""
REPLY = '<b class="planted">Sum</b>'
LABEL = '"><em class=planted>'


def reply_in_markup(columns):
    wording = {"label": REPLY, "description": f"{REPLY} of it."}
    return json.dumps({"columns": [{"id": column["id"], **wording} for column in columns]})


@pytest.fixture
def server(tmp_path):
    with (
        language_model(reply_in_markup) as model,
        new_server(tmp_path, llm_base_url=model.url, llm_model="any") as server,
    ):
        yield server


def assert_shows(page, text):
    expect(page.locator("main")).to_contain_text(text)
    expect(page.locator(".planted")).to_have_count(0)


def test_markup_is_shown_as_it_was_written(team):
    (team.folder / "orders.csv").unlink()
    shop.write_table(team.folder, TABLE, [row | {COLUMN: "gift"} for row in shop.orders()])
    customers = [row | {"first_name": VALUE} for row in shop.customers()]
    customers[4]["customer_code"] = VALUE
    shop.write_table(team.folder, "customers", customers)
    team.analyse()

    page = team.open(name=LABEL)
    page.get_by_label(f"Time column of {TABLE}").select_option("")
    assert_shows(page, f"{TABLE} has no time column")
    page.goto("/wizard/5")
    link(region(page, "Blockers"), "Go to Classify Tables").click()
    page.get_by_label(f"Time column of {TABLE}").select_option("ordered_at")
    link(page, "Next").click()
    assert_shows(page, f"{TABLE}.buyer")
    link(page, "Next").click()
    assert_shows(page, REPLY)
    link(page, "Next").click()
    assert_shows(page, COLUMN)
    label = page.get_by_label(f"Label of {TABLE}.{COLUMN}")
    assert label.input_value().startswith(REPLY)
    label.fill(LABEL)
    saved(page)
    assert named(named(team.draft()["tables"], TABLE)["fields"], COLUMN)["label"] == LABEL

    link(page, "Next").click()
    button(page, "Activate").click()
    link(page, "Start using the platform").click()
    assert_shows(page, TABLE)
    expect(region(page, "Run history")).to_be_visible()
    link(page, "Profiles").click()
    page.get_by_label("Identifier type").select_option("customer_code")
    page.get_by_label("Value").fill(VALUE)
    button(page, "Look up").click()
    assert_shows(page, VALUE)
    button(page, "Erase this person").click()
    button(page, "Erase for good").click()
    assert_shows(page, "The erasure is recorded")

    page.goto("/datasource")
    link(page, TABLE).click()
    expect(page.get_by_label(f"Label of {COLUMN}")).to_have_value(LABEL)
    assert_shows(page, TABLE)
    page.goto("/datasource/versions")
    assert_shows(page, LABEL)
