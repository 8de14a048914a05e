"""Profiles, chains, the overview and the preview."""

from datetime import UTC, datetime

import pytest

from onefold_common.contracts.profiles import Identifier
from onefold_common.errors import BadInput
from onefold_common.profiles.overview import read_overview
from onefold_common.profiles.reader import ProfileReader
from onefold_identity_resolution.engine.preview import preview
from tests.engine.workbench import SHOP, Workbench


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    bench = Workbench(tmp_path_factory.mktemp("reading"), SHOP)
    bench.write("crm", [{"id": "a", "code": "u1", "email": "Anna@x.it", "at": 0}])
    bench.write("events", [
        {"id": "b", "email": "anna@x.it", "cookie": "c1", "at": 1},
        {"id": "c", "email": "anna@x.it", "cookie": "c1", "at": 4},
        {"id": "d", "cookie": "c2", "at": 1},
        {"id": "e", "cookie": "kiosk", "at": 1},
        *({"id": f"k{n}", "code": f"k{n}", "cookie": "kiosk"} for n in range(6)),
    ])  # fmt: skip
    with bench.warehouse() as warehouse:
        bench.preview = preview(warehouse, SHOP)
    assert not bench.target.exists()
    bench.report = bench.reconcile()
    return bench


def typed(text):
    name, value = text.split("=")
    return Identifier(type=name, value=value)


def test_a_profile_is_found_by_any_spelling(bench):
    with bench.reader() as reader:
        profile = reader.profile(typed("email= ANNA@x.it"))
        assert reader.profile(typed("cookie=kiosk")) is reader.profile(typed("code=new")) is None
    assert (profile.id, profile.is_anonymous) == (str(bench.ids()["a"]), False)
    assert [found.value for found in profile.identifiers] == ["u1", "anna@x.it", "c1"]
    assert profile.fields["code"] == "u1"


def test_a_chain_names_each_links_table_columns_and_times(bench):
    with bench.reader() as reader:
        first, second = reader.chain(typed("cookie=c1"), typed("code=u1"))
        assert reader.chain(typed("cookie=c2"), typed("code=u1")) is None
    assert (first.table, first.columns, first.rows) == ("events", ("cookie", "email"), 2)
    assert (first.first_seen, first.last_seen) == tuple(
        datetime(2026, 1, d, tzinfo=UTC) for d in (2, 5)
    )
    assert (second.table, second.right.value) == ("crm", "u1")


@pytest.mark.parametrize("text", ["email=nobody", "code=null", "shoe=42", "code=a\0b"])
def test_what_is_no_identifier_is_refused_without_being_repeated(bench, text):
    with bench.reader() as reader, pytest.raises(BadInput) as refusal:
        reader.profile(typed(text))
    assert text.split("=")[1] not in str(refusal.value)


def test_the_overview_and_the_list_of_what_was_set_aside(bench):
    with bench.warehouse() as warehouse:
        overview, reader = read_overview(warehouse), ProfileReader(warehouse)
        (kiosk,), example = reader.set_aside(), reader.example()
    assert len(example.identifiers) == 3
    assert overview.counts == bench.report.counts
    assert overview.profile_sizes == {1: 7, 3: 1}
    events = overview.coverage[1]
    assert (events.rows, events.with_profile, events.with_known_profile) == (10, 9, 8)
    assert (kiosk.value, kiosk.reason, kiosk.rows, kiosk.seen_with) == (
        "kiosk",
        "many_people",
        7,
        6,
    )


def test_a_preview_of_a_small_source_foretells_the_run(bench):
    assert bench.preview.counts == bench.report.counts
    assert bench.preview.largest_profile == 3
    assert [(s.identifier_type, s.reason, s.values) for s in bench.preview.set_aside] == [
        ("cookie", "many_people", 1)
    ]
