"""What a run reads, and what it does when the source changes or breaks."""

from datetime import UTC, datetime

import duckdb
import pytest

from onefold_common.errors import BadInput
from onefold_common.identifiers import numbering
from onefold_common.profiles.integrity import check_source
from tests.engine.workbench import SAME_NAMES, SHOP, TYPES, Workbench, configure


@pytest.fixture
def shop(tmp_path):
    bench = Workbench(tmp_path, SHOP)
    bench.write("crm", [{"id": "account", "code": "u1", "email": "e@x.it", "at": 0}])
    bench.write("events/1", [{"id": "day1", "cookie": "c1", "at": 1}])
    bench.write("events/9", [{"id": "day9", "cookie": "c1", "email": "e@x.it", "at": 9}])
    return bench


def rows_read(report):
    return {table.name: table.rows_read for table in report.tables}


def test_the_first_run_reads_seven_days_and_the_undated_and_the_next_the_rest(shop):
    shop.write("events/x", [{"id": "undated", "code": "u1"}, {"id": "old", "code": "u2", "at": 2}])
    progress = []
    as_of = datetime(2026, 1, 11, tzinfo=UTC)
    report = shop.reconcile(first=True, as_of=as_of, on_progress=progress.append)
    assert (report.kind, report.history_loaded) == ("first", False)
    assert shop.groups() == "account day9 undated"
    assert [step.counts.rows for step in progress if step.counts][:1] == [1]
    assert [step.done for step in progress] == list(range(progress[0].total))

    report = shop.reconcile()
    assert (report.kind, report.history_loaded) == ("history", True)
    assert shop.groups() == "account day1 day9 undated | old"
    assert not shop.reconcile(first=True, as_of=as_of).changed


def test_an_update_reads_only_what_changed_and_restamps_earlier_rows(shop):
    late = shop.source / "events/9.parquet"
    waiting = late.rename(shop.source.parent / "waiting")
    shop.reconcile()
    assert shop.groups() == "account | day1"
    waiting.rename(late)
    assert rows_read(shop.reconcile()) == {"crm": 0, "events": 1}
    assert shop.groups() == "account day1 day9"
    assert not shop.reconcile().changed


def test_an_upgrade_that_reads_phone_numbers_otherwise_links_them_again(bench, monkeypatch):
    rows = [{"id": "a", "phone": "+44 7400 123456"}, {"id": "b", "phone": "0044 7400 123456"}]
    bench.write("events", rows)
    with monkeypatch.context() as older:
        older.setattr(numbering, "possible_numbers", lambda: r"\+39\d{10}")
        bench.reconcile()
        assert bench.groups() == "-a | -b"
        assert not bench.reconcile().changed
    assert rows_read(bench.reconcile()) == {"events": 0}
    assert bench.groups() == "a b"
    assert not bench.reconcile().changed


def test_daily_and_intraday_shards_give_each_day_once(bench):
    def day(number):
        return [{"id": f"d{number}", "cookie": f"c{number}", "at": number}]

    for shard, number in [("", 1), ("intraday_", 1), ("", 3), ("fresh_", 3), ("intraday_", 2)]:
        bench.write(f"events_{shard}2026010{number}", day(number))
    bench.reconcile()
    before = bench.ids()
    assert bench.groups() == "d1 | d2 | d3"
    bench.remove("events_intraday_20260101")
    bench.write("events_20260102", [*day(2), {"id": "no consent", "at": 2}])
    bench.reconcile()
    assert bench.ids() == before | {"no consent": None}


def test_identical_rows_are_all_kept(bench):
    row = {"id": "twin", "cookie": "c", "at": 1}
    for twins in (2, 3, 1):
        bench.write("events", [row] * twins)
        assert bench.reconcile().counts.rows == twins
        assert bench.select("SELECT count(bpp_user_id) FROM events_bpp") == [(twins,)]


def test_identifiers_are_found_in_arrays_parameters_and_json(tmp_path):
    paths = {"contacts.email": "email", "params.uid": "code", "payload.device.id": "cookie"}
    bench = Workbench(tmp_path, configure({"events": ("event", paths)}))

    def param(text=None, number=None):
        return [{"key": "other", "value": {"int_value": 7}},
                {"key": "uid", "value": {"string_value": text, "int_value": number}}]  # fmt: skip

    rows = [
        {
            "id": "text",
            "params": param(text="123"),
            "contacts": [{"email": "a@x.it"}, {"email": "b@x.it"}],
        },
        {"id": "number", "params": param(number=123), "payload": {"device": {"id": "c"}}},
        {"id": "second", "contacts": [{"email": None}, {"email": "B@x.it"}]},
        {"id": "json", "payload": {"device": {"id": "c"}}, "params": param()},
        {"id": "nobody", "contacts": [], "params": param()},
    ]
    value = {"string_value": "VARCHAR", "int_value": "BIGINT"}
    params = [{"key": "VARCHAR", "value": value}]
    bench.write("events", rows, contacts=[{"email": "VARCHAR"}], params=params, payload="JSON")
    bench.reconcile()
    assert bench.groups() == "json number second text | -nobody"
    carried = "SELECT contacts[2].email, payload ->> '$.device.id' FROM events_bpp WHERE id = '{}'"
    assert bench.select(carried.format("text")) == [("b@x.it", None)]
    assert bench.select(carried.format("json")) == [(None, "c")]


def damage_a_page(bench):
    """The footer stays sound, so the fault shows only while the rows are read."""
    bench.write("crm", [{"id": f"r{n}", "code": f"code number {n}"} for n in range(2000)])
    data = bytearray((bench.source / "crm.parquet").read_bytes())
    data[4:200] = b"\xff" * 196
    (bench.source / "crm.parquet").write_bytes(data)


BREAKAGES = {
    "missing_table": lambda bench: bench.remove("crm"),
    "missing_column": lambda bench: bench.write("crm", [{"id": "account"}], email=None),
    "changed_type": lambda bench: bench.write("crm", [{"id": "account"}], code="BIGINT"),
    "unreadable": lambda bench: (bench.source / "crm.parquet").write_text("half a file"),
    "unreadable rows": damage_a_page,
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_table_keeps_its_last_good_state_and_catches_up(shop, breakage):
    shop.reconcile()
    BREAKAGES[breakage](shop)
    shop.write("events/10", [{"id": "day10", "code": "u1", "at": 10}])
    problems = shop.reconcile().problems
    assert [(p.table, p.kind) for p in problems] == [("crm", breakage.split()[0])]
    assert shop.groups() == "account day1 day10 day9"

    shop.write("crm", [{"id": "account", "code": "u1", "at": 11}])
    with shop.warehouse() as warehouse:
        assert check_source(warehouse, shop.configuration) == []
    assert shop.reconcile().problems == ()
    assert shop.groups() == "account day10 | day1 day9"


@pytest.mark.parametrize("breakage", ["missing_table", "missing_column", "unreadable rows"])
def test_a_first_run_on_a_broken_table_is_refused_and_leaves_nothing(shop, breakage):
    BREAKAGES[breakage](shop)
    with pytest.raises(BadInput, match="crm"):
        shop.reconcile()
    assert not shop.target.exists()


def test_a_first_reconciliation_does_not_pass_over_a_broken_event_table(shop):
    damage_a_page(shop)
    (shop.source / "crm.parquet").rename(shop.source / "events/2.parquet")
    shop.write("crm", [{"id": "account", "code": "u1"}])
    for _ in range(2):
        with pytest.raises(BadInput, match="events"):
            shop.reconcile(first=True, datasource="one")


def test_new_tables_columns_and_identifiers_join_without_a_rebuild(shop):
    shop.reconcile()
    before = shop.ids()
    shop.write("crm", [{"id": "account", "code": "u1", "email": "e@x.it", "card": 7}], card="INT")
    shop.write("events/10", [{"id": "day10", "cookie": "c1", "at": 10, "page": "/"}], page="TEXT")
    shop.write("till", [{"id": "receipt", "card": 7, "at": 3}], card="INT")
    tables = {
        "crm": ("user", SAME_NAMES | {"card": "card"}),
        "events": ("event", SAME_NAMES),
        "till": ("event", {"card": "card"}),
    }
    shop.configuration = configure(tables, TYPES | {"card": {"role": "person"}})
    assert rows_read(shop.reconcile()) == {"crm": 1, "events": 1, "till": 1}
    assert shop.ids() == dict.fromkeys([*before, "day10", "receipt"], before["account"])
    assert shop.select("SELECT id FROM events_bpp WHERE page = '/'") == [("day10",)]


def test_a_column_whose_type_grows_is_copied_anew(shop):
    for kind, points in [("INTEGER", 1), ("DOUBLE", 1.5)]:
        shop.write("crm", [{"id": "account", "code": "u1", "points": points}], points=kind)
        assert shop.reconcile().problems == ()
        assert shop.select("SELECT points FROM crm_bpp") == [(points,)]
        assert shop.select("SELECT max(points) FROM bpp_users") == [(points,)]
    assert len(shop.select("FROM duckdb_tables() WHERE table_name LIKE 'copy_%'")) == 2


def test_a_table_of_the_users_own_is_never_overwritten(shop):
    with duckdb.connect(shop.target) as db:
        db.execute("CREATE TABLE bpp_users AS SELECT 42 AS mine")
    many = 'SELECT range::TEXT AS id, range AS "at", id AS cookie FROM range(250000)'
    shop.write_query("events/many", many)
    before = shop.target.read_bytes()
    with pytest.raises(BadInput, match="bpp_users, which onefold did not make"):
        shop.reconcile()
    assert shop.target.read_bytes() == before


def test_columns_that_differ_in_the_case_of_an_accented_letter_stay_two(bench):
    bench.write("events/1", [{"id": "a", "É": "upper"}], É="VARCHAR")
    bench.reconcile()
    bench.write("events/2", [{"id": "b", "É": "upper", "é": "lower"}], É="VARCHAR", é="VARCHAR")
    for full in (False, True):
        bench.reconcile(full=full)
        rows = bench.select('SELECT "É", "é" FROM events_bpp ORDER BY id')
        assert rows == [("upper", None), ("upper", "lower")]


def test_tables_that_would_share_a_view_are_refused(tmp_path):
    bench = Workbench(tmp_path, configure(dict.fromkeys(("crm", "CRM"), ("user", SAME_NAMES))))
    for name in ("crm/1", "CRM"):
        bench.write(name, [{"id": name, "code": "u1"}])
    with pytest.raises(BadInput, match="differ only in letter case"):
        bench.reconcile()


@pytest.mark.parametrize(("version", "cause"), [(1, "unreleased"), (3, "newer")])
def test_another_format_is_refused(shop, version, cause):
    shop.reconcile()
    with duckdb.connect(shop.target) as db:
        old, new = (f'"format_version":{number}' for number in (2, version))
        db.execute("UPDATE bpp_internal.state SET text = replace(text, ?, ?)", [old, new])
    with pytest.raises(BadInput, match=cause):
        shop.reconcile()
