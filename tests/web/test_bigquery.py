"""Connecting to BigQuery, which the emulator stands in for."""

import json

import pytest
from playwright.sync_api import expect

from tests.bigquery.test_access import key  # noqa: F401
from tests.web import shop
from tests.web.inspection import inspect
from tests.web.team import button, link, new_server, region


@pytest.fixture
def server(tmp_path, bigquery):
    with new_server(tmp_path, bigquery_endpoint=bigquery.stand_in.url) as server:
        yield server


def test_a_missing_permission_is_named_with_its_role_until_it_is_granted(team, bigquery, key):  # noqa: F811
    rows = (f"SELECT '{shop.code(n)}' AS customer_code, '{shop.email(n)}' AS email" for n in (3, 4))
    bigquery.create("customers", " UNION ALL ".join(rows))
    bigquery.stand_in.catalog.denied.add("bigquery.jobs.create")

    page = team.open()
    button(page, "New connection").click()
    page.get_by_label("Name").fill("Warehouse")
    file = {"name": "key.json", "mimeType": "application/json", "buffer": json.dumps(key).encode()}
    page.get_by_label("Key file").set_input_files(file)
    page.get_by_label("Google Cloud project").fill(bigquery.access.project)
    button(page, "Create connection").click()

    missing = page.get_by_role("listitem").filter(has_text="Missing")
    expect(missing).to_contain_text("bigquery.jobs.create")
    expect(missing).to_contain_text("roles/bigquery.jobUser")
    inspect(page, "missing-permission")
    assert key["private_key"].splitlines()[1] not in page.content()
    button(page, "Connect").click()
    expect(page.get_by_role("alert")).to_contain_text("bigquery.jobs.create")

    bigquery.stand_in.catalog.denied.clear()
    button(page, "Check again").click()
    expect(missing).to_have_count(0)
    button(page, "Connect").click()
    page.get_by_role("link", name="Review & Activate").click()
    button(page, "Activate").click()
    link(page, "Start using the platform").click()
    expect(region(page, "Coverage by table")).to_contain_text("2 rows")

    link(page, "Profiles").click()
    button(page, "Show an example").click()
    expect(region(page, "Profile")).to_contain_text(shop.email(3))

    page.goto("/datasource")
    facts = region(page, "Datasource & BigQuery Connection").get_by_role("definition")
    names = [bigquery.dataset, "Warehouse", bigquery.access.project, bigquery.location]
    expect(facts).to_have_text([*names, bigquery.target, f"{bigquery.target}_internal"])
    team.wait_until_idle()
