"""Nothing leaves a policy tag or a row policy behind."""

import pytest

from onefold_common.errors import BadInput, UnreadableTable
from onefold_common.warehouse.protocol import Layout

TAG = {"policyTags": {"names": ["projects/p/locations/eu/taxonomies/1/policyTags/2"]}}


@pytest.fixture
def crm(bigquery):
    fields = [
        {"name": "id", "type": "INTEGER"},
        {"name": "tax_code", "type": "STRING", **TAG},
        {"name": "health", "type": "RECORD", "fields": [{"name": "note", "type": "STRING", **TAG}]},
        {"name": "pay", "type": "STRING", "dataPolicies": [{"name": "masked"}]},
    ]
    bigquery.create(
        "crm", "SELECT 1, 'SECRET', STRUCT('SECRET' AS note), 'SECRET'", schema={"fields": fields}
    )
    return bigquery.name("crm")


def test_protected_columns_are_named_and_never_read(crm, warehouse):
    table = warehouse.source.describe("crm")
    assert table.withheld == ("tax_code", "health", "pay")
    assert warehouse.rows(warehouse.source.scan(table)) == [(1,)]


def test_a_tag_on_one_shard_withholds_the_column_of_all(bigquery, warehouse):
    for day, tag in [("20260101", TAG), ("20260102", {})]:
        fields = [{"name": "n", "type": "INTEGER"}, {"name": "email", "type": "STRING", **tag}]
        bigquery.create(f"events_{day}", "SELECT 1, 'SECRET'", schema={"fields": fields})
    assert warehouse.rows(warehouse.source.scan(warehouse.source.describe("events"))) == [
        (1,),
        (1,),
    ]


def test_a_view_is_no_way_round_a_tag(bigquery, crm, warehouse):
    bigquery.create_view("inner_view", f"SELECT UPPER(c.tax_code) AS code FROM {crm} AS c")
    bigquery.create_view("outer_view", f"SELECT v.code FROM {bigquery.name('inner_view')} AS v")
    with pytest.raises(UnreadableTable, match="policy tag"):
        warehouse.source.describe("outer_view")


def test_a_view_whose_tables_cannot_be_checked_is_refused(bigquery, stand_in, warehouse):
    bigquery.create_dataset("private")
    bigquery.create("people", "SELECT 1 AS id", dataset="private")
    bigquery.create_view("shared", f"SELECT p.id FROM {bigquery.name('people', 'private')} AS p")
    stand_in.catalog.denied = {("bigquery.tables.get", "private")}
    with pytest.raises(UnreadableTable, match="metadataViewer"):
        warehouse.source.describe("shared")


@pytest.mark.parametrize("name", ["orders", "order_view"])
def test_a_table_under_a_row_policy_is_refused_even_through_a_view(bigquery, warehouse, name):
    bigquery.create("orders", "SELECT 1 AS id")
    bigquery.create_view("order_view", f"SELECT o.id FROM {bigquery.name('orders')} AS o")
    bigquery.stored("orders").row_secured = True
    with pytest.raises(UnreadableTable, match="row access policy"):
        warehouse.source.describe(name)


def test_a_row_policy_added_during_a_run_stops_the_copy(bigquery, warehouse):
    bigquery.create("orders", "SELECT 1 AS id")
    rows = warehouse.source.scan(warehouse.source.describe("orders"))
    bigquery.stored("orders").row_secured = True
    warehouse.prepare()
    with pytest.raises(BadInput, match="row access policy"):
        warehouse.append_all([(warehouse.internal("copy"), rows, Layout())])
    assert warehouse.columns(warehouse.internal("copy")) is None


def test_lost_access_makes_a_table_unreadable_and_not_empty(bigquery, stand_in, warehouse):
    bigquery.create("orders", "SELECT 1 AS id")
    stand_in.catalog.denied = {"bigquery.tables.getData"}
    with pytest.raises(UnreadableTable, match=r"orders cannot be read.*dataViewer"):
        warehouse.source.describe("orders")
