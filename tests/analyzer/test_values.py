"""What values alone can settle: times, phones, regions, and overlap between unequal tables."""

import duckdb
import pytest

from onefold_common.contracts.checks import blockers
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.sql import query, sql
from onefold_common.warehouse.times import as_timestamp
from tests.analyzer.scoring import draft_of, drafted, field, identifiers, table

WHO = "'p' || i % 50 || '@mail.example'"
WHEN = "TIMESTAMP '2026-01-13 14:30:00' + INTERVAL (i) DAY"


@pytest.fixture
def analysed(tmp_path):
    def analysed(**tables):
        with duckdb.connect(tmp_path / "source.duckdb") as database:
            for name, rows in tables.items():
                database.execute(f"CREATE OR REPLACE TABLE {name} AS {rows}")
        return drafted(tmp_path / "source.duckdb")

    return analysed


@pytest.mark.parametrize(
    "spelling",
    [
        f"epoch({WHEN})",
        f"epoch_ms({WHEN})",
        f"CAST(epoch_us({WHEN}) AS VARCHAR)",
        f"CAST(strftime({WHEN}, '%Y%m%d') AS INTEGER)",
        *(
            f"strftime({WHEN}, '{form}')"
            for form in (
                "%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y", "%-m/%-d/%Y %-I:%M %p", "%d.%m.%Y %H:%M:%S",
                "%Y/%m/%d", "%b %d, %Y", "%d %B %Y", "%d-%b-%Y", "%m/%d/%y",
            )
        ),
    ],
)  # fmt: skip
def test_the_engine_can_read_the_drafted_time_column(analysed, tmp_path, spelling):
    draft = analysed(log=f"SELECT {WHO} AS a, {spelling} AS b FROM range(200) AS t(i)")
    log = table(draft, "log")
    assert (log.type, log.time_column, log.doubtful) == ("event", "b", False)
    time = as_timestamp(sql("b"), field(draft, "log.b").data_type, log.time_format)
    with open_warehouse(str(tmp_path / "source.duckdb")) as warehouse:
        rows = warehouse.source.scan(warehouse.source.describe("log"))
        read = query(
            "SELECT COUNT(@t), MIN(CAST(CAST(@t AS DATE) AS STRING)) FROM @rows AS r",
            t=time,
            rows=rows,
        )
        ((count, first),) = warehouse.rows(read)
    assert (count, first) == (200, "2026-01-13")


@pytest.mark.parametrize("first_day", [46035, 2461054], ids=["spreadsheet", "Julian"])
def test_day_numbers_are_times_only_under_a_name_for_a_date(analysed, tmp_path, first_day):
    days = f"{first_day} + i"
    draft = analysed(
        sales=f"SELECT {WHO} AS a, {days} AS sold_date_sk FROM range(200) AS t(i)",
        pay=f"SELECT {WHO} AS a, {days} AS b FROM range(200) AS t(i)",
    )
    assert [t.time_column for t in draft.tables] == [None, "sold_date_sk"]
    first = query("SELECT CAST(DATE(@t) AS STRING)", t=as_timestamp(sql(str(first_day)), "integer"))
    with open_warehouse(str(tmp_path / "source.duckdb")) as warehouse:
        assert warehouse.rows(first) == [("2026-01-13",)]


@pytest.mark.parametrize(("in_ten", "kept"), [(10, True), (7, False)])
def test_a_recipient_must_be_the_buyer_on_nearly_every_row(analysed, in_ten, kept):
    whose = f"IF(HASH(i) % 10 < {in_ten}, i % 200, HASH(i, 1) % 200)"
    draft = analysed(
        customers="SELECT i + 1 AS id, i || 'p@mail.example' AS email FROM range(200) AS t(i)",
        orders=f"""SELECT i % 200 + 1 AS customer_id, {whose} || 'p@mail.example' AS recipient,
                          {WHEN} AS created_at FROM range(2000) AS t(i)""",
    )
    assert ("orders.recipient" in identifiers(draft)["email"]) == kept


def test_ids_with_a_dot_link_and_names_with_punctuation_read_well(analysed):
    member = "(10 + i % 200 // 20) || '.' || (1 + i % 20)"
    draft = analysed(
        members=f"""SELECT {member} AS "Member No.", i || 'p@mail.example' AS "E-mail Address"
                    FROM range(200) AS t(i)""",
        repairs=f"SELECT {member} AS member, {WHEN} AS t FROM range(500) AS t(i)",
    )
    assert {"members.Member No.", "repairs.member"} in identifiers(draft).values()
    evidence = field(draft, "repairs.member").evidence
    assert "100% of its values also occur in members.Member No." in evidence
    assert field(draft, "members.E-mail Address").label == "Email address"


def test_dates_that_could_be_read_either_way_are_pointed_out(analysed):
    dates = "(1 + i % 12) || '/' || (1 + i % 7) || '/2026'"
    log = table(analysed(log=f"SELECT {WHO} AS a, {dates} AS b FROM range(200) AS t(i)"), "log")
    assert log.doubtful and "either way" in log.evidence[0]


@pytest.mark.parametrize(
    ("numbers", "beside", "region"),
    [
        ("'0' || (6 + i % 2) || ' 8' || (1000000 + i * 7919)", "'France'", "FR"),
        ("'07911 ' || (100000 + i * 797)", "'United Kingdom'", "GB"),
        ("'(212) 736-' || (1000 + i)", "''", "US"),
        ("612000000 + i * 7919", "'España'", "ES"),
        ("612000000 + i * 7919", "'Nederland'", "NL"),
        ("'+49 171 ' || (1000000 + i * 7919)", "''", "DE"),
        ("['+49 171 ', '+39 347 ', '+1 212 '][1 + i % 3] || (7000000 + i)", "''", None),
        ("612000000 + i * 7919", "''", None),  # as good in one country as in another
    ],
)
def test_the_phone_region_is_inferred_only_where_it_can_be(analysed, numbers, beside, region):
    draft = analysed(users=f"SELECT {numbers} AS phone, {beside} AS country FROM range(99) AS t(i)")
    assert identifiers(draft) == {"phone": {"users.phone"}}
    assert draft.default_phone_region == region


def test_hashed_and_bare_phone_numbers_are_known_by_their_plain_form(analysed):
    number = "(3470000000 + i % 50 * 7919)"
    draft = analysed(
        users=f"SELECT '+39 ' || {number} AS a FROM range(50) AS t(i)",
        calls=f"SELECT {number} AS b, {WHEN} AS t FROM range(200) AS t(i)",
        clicks=f"SELECT sha256('39' || {number}) AS c, {WHEN} AS t FROM range(200) AS t(i)",
    )
    assert identifiers(draft) == {"phone": {"users.a", "calls.b", "clicks.c"}}


def test_ten_rows_are_found_at_the_far_end_of_a_table_many_samples_long(analysed):
    draft = analysed(
        events="""SELECT md5(i // 2 || '') AS x, 1767225600 + i AS t
                  FROM range(1000000) AS t(i)""",
        members="""SELECT md5(499999 - i * 7 || '') AS y, i || 'p@mail.example' AS email
                   FROM range(10) AS t(i)""",
    )
    assert {"events.x", "members.y"} in identifiers(draft).values()


def test_a_placeholder_on_many_rows_leaves_an_identifier_and_marks_it(analysed):
    email = "CASE i % 10 WHEN 0 THEN 'n/a' WHEN 1 THEN 'desk@shop.example' ELSE i || 'p@x.it' END"
    draft = analysed(users=f"SELECT i + 1 AS id, {email} AS a FROM range(500) AS t(i)")
    assert identifiers(draft) == {"user_id": {"users.id"}, "email": {"users.a"}}
    assert field(draft, "users.a").looks_shared and not field(draft, "users.id").looks_shared


def test_an_empty_table_is_reported_and_drafted_from_its_names(analysed):
    draft = analysed(
        customers="SELECT i + 1 AS id FROM range(20) AS t(i)",
        orders="SELECT 1 AS customer_id, 'x' AS email, now() AS created_at LIMIT 0",
    )
    assert "empty" in table(draft, "orders").skipped and not blockers(draft)
    assert identifiers(draft) == {
        "customer_id": {"customers.id", "orders.customer_id"},
        "email": {"orders.email"},
    }


def test_onefolds_own_output_is_never_an_input(analysed):
    users = f"SELECT {WHO} AS email FROM range(50) AS t(i)"
    draft = analysed(users=users, users_bpp=users, bpp_users=users)
    assert [used.name for used in draft.used_tables] == ["users"]


def test_with_no_customers_the_staff_are_the_people(tmp_path):
    draft = draft_of(
        """
employees 100 user
  emp_no:seq(10001) first_name:first hire_date:date
absences 400 event
  emp_no:ref(employees.emp_no) from_date:date
""",
        tmp_path,
    )
    assert identifiers(draft) == {"emp_no": {"employees.emp_no", "absences.emp_no"}}


def test_hashes_of_row_numbers_overlap_by_accident_as_row_numbers_do(analysed):
    draft = analysed(
        dim_customer="SELECT md5(i || '') AS customer_key FROM range(300) AS t(i)",
        dim_flight=f"SELECT md5(i || '') AS flight_key, {WHEN} AS leaves FROM range(200) AS t(i)",
        bookings=f"""SELECT md5(i % 300 || '') AS customer_key, md5(i % 90 || '') AS route_key,
                            {WHEN} AS booked_at FROM range(900) AS t(i)""",
    )
    assert identifiers(draft) == {
        "customer_key": {"dim_customer.customer_key", "bookings.customer_key"}
    }


def test_addresses_hashed_in_another_way_are_a_type_of_their_own(analysed):
    draft = analysed(
        users=f"SELECT {WHO} AS email, md5({WHO}) AS email_md5 FROM range(50) AS t(i)",
        opens=f"SELECT md5({WHO}) AS hashed_email, {WHEN} AS t FROM range(200) AS t(i)",
    )
    assert {"users.email_md5", "opens.hashed_email"} in identifiers(draft).values()
    assert {(kind.role, kind.format) for kind in draft.identifier_types} == {
        ("email", "email"),
        ("email", "text"),
    }


def test_any_name_and_any_type_can_be_analysed(analysed):
    draft = analysed(
        odd="""SELECT i || '@x.it' AS "e.'mail`", 'nan'::DOUBLE AS "value", NULL AS a,
                      i::HUGEINT << 99 AS field, INTERVAL 1 DAY AS _row, [[1, 2], [3]] AS "?",
                      MAP {'a': 1} AS "名前", repeat('x', 9999) AS b, 'infinity'::TIMESTAMP AS c,
                      '[1, {"": 2}]'::JSON AS d
               FROM range(50) AS t(i)"""
    )
    assert identifiers(draft)["email"] == {"odd.e.'mail`"} and not blockers(draft)
    assert len(table(draft, "odd").fields) == 10


def test_epochs_that_recur_on_a_busy_site_are_no_device(analysed):
    draft = analysed(
        t0="SELECT 'C' || 7919 * i AS a, i || 'p@mail.example' AS b FROM range(200) AS t(i)",
        t1="""SELECT IF(i % 3 = 0, 'C' || 7919 * (i % 200), NULL) AS a,
                     (1767225600 + i // 2 * 60) * 1000000 AS b FROM range(2000) AS t(i)""",
    )
    assert table(draft, "t1").time_column == "b"
    assert field(draft, "t1.b").identifier_type is None
