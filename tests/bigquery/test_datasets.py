"""Listing datasets, checking permissions, and making the two output datasets."""

import pytest
import yaml

from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery import roles
from onefold_common.warehouse.bigquery.datasets import list_datasets, locate
from onefold_common.warehouse.bigquery.opening import open_bigquery
from onefold_common.warehouse.bigquery.permissions import check_permissions, require
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import query
from tests.support.processes import ROOT


def missing(project):
    found = check_permissions(project.access, project.dataset)
    return {(each.name, each.role) for each in found if each.granted is False}


def test_datasets_are_listed_across_pages_without_onefolds_own(bigquery, stand_in, warehouse):
    names = [f"shop_{number}" for number in range(5)]
    for name in names:
        bigquery.create_dataset(name)
    warehouse.prepare()
    stand_in.page_size = 2
    assert list_datasets(bigquery.access) == [bigquery.dataset, *names]
    assert locate(bigquery.access, bigquery.dataset) == "EU"


def test_tables_and_rows_are_read_across_pages(bigquery, stand_in, warehouse):
    for name in "abc":
        bigquery.create(name, "SELECT 1 AS id")
    stand_in.page_size = 2
    assert warehouse.source.tables() == ["a", "b", "c"]
    numbers = query("SELECT n FROM UNNEST([1, 2, 3, 4, 5]) AS n ORDER BY n")
    assert warehouse.rows(numbers) == [(1,), (2,), (3,), (4,), (5,)]


def test_the_permission_check_runs_no_job_and_writes_nothing(bigquery, stand_in):
    bigquery.create("crm", "SELECT 1 AS id")
    before = len(stand_in.jobs), set(stand_in.catalog.datasets), set(stand_in.catalog.tables)
    found = check_permissions(bigquery.access, bigquery.dataset)
    assert {each.granted for each in found} == {True}
    assert (
        len(stand_in.jobs),
        set(stand_in.catalog.datasets),
        set(stand_in.catalog.tables),
    ) == before


def test_every_missing_permission_is_named_at_once_with_its_role(bigquery, stand_in):
    bigquery.create("crm", "SELECT 1 AS id")
    stand_in.catalog.denied = {roles.RUN_JOBS, roles.CREATE_DATASETS, "bigquery.tables.getData"}
    assert missing(bigquery) == {
        ("bigquery.jobs.create", "roles/bigquery.jobUser"),
        ("bigquery.datasets.create", "roles/bigquery.user"),
        ("bigquery.tables.getData", "roles/bigquery.dataViewer"),
    }
    with pytest.raises(BadInput, match=r"jobs\.create.*getData.*jobUser.*dataViewer"):
        require(check_permissions(bigquery.access, bigquery.dataset))


def test_output_datasets_that_exist_need_an_editor_and_no_creator(bigquery, stand_in):
    bigquery.create_dataset(bigquery.target)
    bigquery.create_dataset(f"{bigquery.target}_internal")
    bigquery.create("older", "SELECT 1 AS id", dataset=bigquery.target)
    lacking = ["bigquery.tables.create", "bigquery.tables.updateData"]
    stand_in.catalog.denied = {
        roles.CREATE_DATASETS,
        *((name, bigquery.target) for name in lacking),
    }
    assert missing(bigquery) == {(name, "roles/bigquery.dataEditor") for name in lacking}


def test_what_google_cannot_say_is_unknown_and_not_missing(bigquery, stand_in):
    stand_in.fail("test_permissions", "accessNotConfigured")
    found = check_permissions(bigquery.access, bigquery.dataset)
    assert (found[-1].name, found[-1].granted) == (roles.CREATE_DATASETS, None)
    require(found)


def test_the_shipped_roles_hold_the_permissions_that_are_checked():
    files = (ROOT / "deploy" / "bigquery").glob("*.yaml")
    shipped = {
        name for file in files for name in yaml.safe_load(file.read_text())["includedPermissions"]
    }
    assert shipped == set(roles.ROLES)


def test_output_datasets_lie_with_the_source_and_the_views_are_authorised(cloud):
    for _ in range(2):
        with cloud.open() as warehouse:
            warehouse.prepare()
    external, internal = map(cloud.client.get_dataset, (cloud.target, f"{cloud.target}_internal"))
    assert (external.location, internal.location) == ("EU", "EU")
    assert [entry.dataset for entry in internal.access_entries if entry.dataset] == [
        external.reference
    ]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"location": "US"}, "across locations"), ({"defaultTableExpirationMs": "3600000"}, "expire")],
)
def test_an_unfit_output_dataset_is_refused_before_anything_is_made(
    bigquery, stand_in, warehouse, settings, cause
):
    bigquery.create_dataset(f"{bigquery.target}_internal", **settings)
    with pytest.raises(BadInput, match=cause):
        check_permissions(bigquery.access, bigquery.dataset)
    with pytest.raises(BadInput, match=cause):
        warehouse.prepare()
    assert len(stand_in.catalog.datasets) == 2


def test_the_source_cannot_be_the_target(bigquery):
    with (
        pytest.raises(BadInput, match="never writes there"),
        open_bigquery(bigquery.access, bigquery.dataset, bigquery.dataset),
    ):
        pass


def test_a_table_of_a_newer_format_is_refused(bigquery, warehouse):
    warehouse.prepare()
    bigquery.create(
        "later", "SELECT 1 AS id", dataset=bigquery.target, labels={"onefold_format": "2"}
    )
    with pytest.raises(BadInput, match="newer onefold"):
        warehouse.append_all([(warehouse.external("later"), query("SELECT 2 AS id"), Layout())])


def test_a_name_that_bigquery_forbids_is_refused_by_name(warehouse):
    warehouse.prepare()
    with pytest.raises(BadInput, match=r"no \( in the name spend \(EUR\)"):
        warehouse.define_views([(warehouse.external("users"), query("SELECT 1 AS `spend (EUR)`"))])


def test_the_target_is_readable_once_the_source_is_gone(cloud):
    with cloud.open() as warehouse:
        warehouse.prepare()
        warehouse.append_all([(warehouse.internal("kept"), query("SELECT 1 AS id"), Layout())])
    cloud.client.delete_dataset(cloud.dataset)
    with cloud.open() as warehouse:
        assert warehouse.rows(query("SELECT k.id FROM @t AS k", t=warehouse.internal("kept"))) == [
            (1,)
        ]
        with pytest.raises(BadInput, match="no dataset"):
            warehouse.source.tables()
