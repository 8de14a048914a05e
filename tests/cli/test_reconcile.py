import json
from pathlib import Path

import pytest

from onefold.sample_shop import write_sample_shop
from tests.cli.conftest import configuration, select
from tests.local.reading import write_parquet

RECONCILE = ("reconcile", "shop", "--out", "t.duckdb")
CONFIGURED = (*RECONCILE, "--config", "config.json")


def rewrite_configuration(change):
    document = configuration()
    change(document)
    Path("config.json").write_text(json.dumps(document))


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(onefold, arguments, cause):
    before = files()
    result = onefold(*arguments)
    assert (result.status, result.out) == (2, "")
    (message,) = [line for line in result.err.splitlines() if not line.startswith("[")]
    assert cause in message
    assert files() == before


def test_the_draft_is_a_configuration(onefold, shop):
    assert "ordered_at" in onefold("analyze", "shop").out
    Path("config.json").write_text(onefold("analyze", "shop", "--json").out, "utf-8")
    assert onefold(*CONFIGURED, "--json").json()["counts"]["known"] == 3


def test_first_then_history_then_nothing_then_full(onefold, shop):
    first = onefold(*CONFIGURED, "--first", "--as-of", "2026-03-04")
    assert "Older events are not loaded yet" in first.out
    assert select("t.duckdb", "SELECT list(number ORDER BY number) FROM orders_bpp") == [
        (["B", "C", "D"],)
    ]
    assert onefold(*RECONCILE, "--json").json()["kind"] == "history"
    stamps = select("t.duckdb", "SELECT bpp_user_id FROM orders_bpp ORDER BY number")
    assert stamps[0] == stamps[1] != stamps[2]
    assert onefold(*RECONCILE).out.startswith("Nothing new.")
    assert onefold(*RECONCILE, "--full", "--json").json()["tables"][1]["rows_read"] == 4
    assert select("t.duckdb", "SELECT bpp_user_id FROM orders_bpp ORDER BY number") == stamps


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reconcile nowhere --out t.duckdb", "no folder or file at nowhere"),
        ("analyze nowhere", "no folder or file at nowhere"),
        ("reconcile empty --out t.duckdb", "holds no tables"),
        ("analyze shop/crm.csv", "name the folder"),
        ("analyze s3://bucket/shop", "cannot open s3://"),
        ("analyze broken", "b.parquet is not a whole Parquet file"),
        ("reconcile catalogue --out t.duckdb", "seems to identify a person"),
        ("reconcile shop", "--out"),
        ("reconcile shop --out t.duckdb --fast", "--fast"),
        ("reconcile shop --out shop/crm.csv", "cannot be a TARGET"),
        ("reconcile shop --out nowhere/t.duckdb", "does not exist"),
        ("reconcile shop --out text.duckdb", "not a DuckDB file"),
        ("reconcile shop --out bigquery://p/d", "both be local"),
        ("reconcile shop --out t.duckdb --as-of 01/02/2026", "--as-of is not a time"),
        ("reconcile shop --out t.duckdb --first --full", "exclude each other"),
        ("reconcile shop --out t.duckdb --config nowhere.json", "No such file"),
        ("reconcile shop --out t.duckdb --config shop", "Is a directory"),
        ("reconcile shop --out t.duckdb --memory-limit plenty", "not a size"),
        ("analyze shop --memory-limit plenty", "not a size"),
        ("explain t.duckdb email=a@example.com", "no file at t.duckdb"),
        ("erase t.duckdb email=a@example.com", "no file at t.duckdb"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_trace(onefold, shop, arguments, cause):
    for folder in ("empty", "broken", "catalogue"):
        Path(folder).mkdir()
    Path("broken/b.parquet").write_text("PAR1")
    Path("catalogue/colours.csv").write_text("colour,shade\nred,dark\nred,light\n")
    Path("text.duckdb").write_text("not a database")
    assert_refused(onefold, arguments.split(), cause)


def test_a_broken_file_is_reported_by_analyze_and_stops_an_unreviewed_draft(onefold, shop):
    (shop / "blank.csv").write_text("")
    (shop / "visits.csv").write_text("email,at\na@example.com,2026-01-01\n1,2,3\n4,5\n")
    result = onefold("analyze", "shop", "--json")
    assert len(result.json()["tables"]) == 4
    assert "visits.csv, line 3" in result.err
    assert_refused(onefold, RECONCILE, "visits.csv, line 3")
    (shop / "visits.csv").unlink()
    result = onefold(*RECONCILE)
    assert result.status == 0
    assert "blank.csv is empty" in result.err


def test_dates_that_read_either_way_are_kept_as_written_and_pointed_out(onefold, shop):
    rows = [f"{('luca', 'mei')[n % 2]}@example.com,0{n}/0{n + 1}/2026\n" for n in range(1, 9)]
    (shop / "orders.csv").write_text("buyer,ordered_at\n" + "".join(rows))
    assert "read either way" in onefold(*RECONCILE).err
    assert select("t.duckdb", "SELECT min(ordered_at) FROM orders_bpp") == [("01/02/2026",)]


def test_a_damaged_page_of_events_leaves_no_target(onefold, shop):
    orders = shop / "orders.parquet"
    write_parquet(orders, f"FROM '{shop}/orders.csv'")
    (shop / "orders.csv").unlink()
    orders.write_bytes(b"PAR1" + b"\xff" * 40 + orders.read_bytes()[44:])
    assert_refused(onefold, (*CONFIGURED, "--first", "--as-of", "2026-03-04"), "table orders")
    assert_refused(onefold, RECONCILE, "table orders")


def test_a_missing_column_is_refused_for_a_new_target(onefold, shop):
    rewrite_configuration(lambda c: c["tables"][0]["fields"][0].update(name="kode"))
    assert_refused(onefold, CONFIGURED, "has no column kode")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: c["tables"].pop(), "orders cannot be removed"),
        (lambda c: c["tables"][0]["fields"].pop(), "crm.email cannot be removed"),
        (lambda c: c["identifier_types"][0].update(format="phone"), "cannot change its format"),
        (
            lambda c: c["tables"][0]["fields"].append({"name": "tel", "identifier_type": "code"}),
            "has no column tel",
        ),
    ],
)
def test_an_existing_target_only_grows(onefold, target, change, cause):
    rewrite_configuration(change)
    assert_refused(onefold, CONFIGURED, cause)


def test_a_new_table_is_not_passed_over_in_silence(onefold, shop, target):
    (shop / "orders_2.csv").write_text((shop / "orders.csv").read_text())
    assert "does not list orders_2" in onefold(*RECONCILE).err
    result = onefold(*CONFIGURED)
    assert "Not used: orders_2." in result.out
    assert "warning" not in result.err


def test_another_source_altogether_is_refused(onefold, target):
    Path("other").mkdir()
    Path("other/colours.csv").write_text("colour\nred\n")
    assert_refused(onefold, ("reconcile", "other", "--out", target), "holds none of the tables")


def test_a_changed_role_applies(onefold, shop, target):
    with (shop / "orders.csv").open("a") as orders:
        orders.write("E,luca@example.com,c-1,2026-03-04 10:00:00\n")
    assert onefold(*RECONCILE, "--json").json()["counts"]["known"] == 3
    rewrite_configuration(lambda c: c["identifier_types"][2].update(role="person"))
    assert onefold(*CONFIGURED, "--json").json()["merges"] == 1


def test_a_table_that_breaks_keeps_its_rows_and_catches_up(onefold, shop, target):
    crm = (shop / "crm.csv").read_text("utf-8")
    (shop / "crm.csv").write_text("")
    with (shop / "orders.csv").open("a") as orders:
        orders.write("E,,c-9,2026-03-04 10:00:00\n")
    result = onefold(*RECONCILE, "--json")
    assert [table["rows"] for table in result.json()["tables"]] == [3, 5]
    assert "crm.csv is empty" in result.err

    (shop / "crm.csv").write_text(crm + "C4,,Pisa,soon\n", "utf-8")
    report = onefold(*RECONCILE, "--json").json()
    assert (report["tables"][0]["rows"], report["problems"]) == (4, [])


def test_the_sample_shop_needs_no_configuration(onefold, tmp_path):
    write_sample_shop(tmp_path / "shop")
    target = tmp_path / "t.duckdb"
    report = onefold("reconcile", tmp_path / "shop", "--out", target, "--first", "--json").json()
    assert len(report["tables"]) == 4
    assert all(table["rows"] > 500 for table in report["tables"])
    listed = onefold("set-aside", target, "--json").json()["set_aside"]
    assert {"till@shop.example", "+442896496000"} <= {each["value"] for each in listed}
    assert select(target, "SELECT count(DISTINCT bpp_user_id) FROM crm_contacts_bpp")[0][0] >= 3000


def test_identifiers_that_look_like_one_number_stay_apart(onefold, shop):
    rewrite_configuration(lambda c: c["tables"][0]["fields"][0].update(name="member"))
    (shop / "crm.csv").unlink()
    (shop / "crm").mkdir()
    for people, member in enumerate(("12", "12.1", "12.10"), 3):  # the orders hold two more
        (shop / f"crm/{member}.csv").write_text(f"member,email,updated_at\n{member},,\n")
        assert onefold(*CONFIGURED, "--json").json()["counts"]["known"] == people


@pytest.mark.parametrize("name", ["bpp_internal", "temp", "shop"])
def test_a_target_may_have_any_name(onefold, shop, name):
    target = f"{name}.duckdb"
    assert onefold("reconcile", "shop", "--out", target, "--config", "config.json").status == 0
    assert onefold("erase", target, "code=C1").status == 0
    assert select(target, "SELECT count(*) FROM orders_bpp") == [(2,)]
    Path(target).rename("t.duckdb")
    assert onefold(*RECONCILE).out.startswith("Nothing new.")


def test_a_target_renamed_after_its_own_schema_is_refused(onefold, target):
    Path(target).rename("bpp_internal.duckdb")
    assert_refused(onefold, ("explain", "bpp_internal.duckdb", "code=C1"), "Rename the file")


def test_a_junk_pattern_that_is_no_regular_expression_is_named(onefold, shop):
    rewrite_configuration(lambda c: c["identifier_types"][0].update(junk_patterns=["(?<=a)b"]))
    refused = onefold(*CONFIGURED)
    assert refused.status == 2
    assert "Junk pattern 1 of code" in refused.err
