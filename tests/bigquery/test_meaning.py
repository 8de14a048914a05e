"""The emulator is DuckDB underneath, so agreeing with it says little about what a function
means. Here Google's reference implementation computes the expressions that read values."""

import pytest

from onefold_common.contracts.columns import Column
from onefold_common.identifiers.normalise import comparable, normalised
from onefold_common.warehouse.bigquery.nodes import render
from onefold_common.warehouse.fields import as_text, find_field
from onefold_common.warehouse.flags import as_flag
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.sql import query, sql
from onefold_common.warehouse.times import as_micros
from tests.support.bigquery.analyser import evaluate

DIGEST = "B4C9A289323B21A01C3E940F150EB9B8C542587F1ABFD8F0E1CC1FFC5E475514"
JUNK = ["", " ", "NULL", "undefined", "[object Object]", "0", "-1", "\tn/a\n", "\u00a0x1\u00a0"]
TEXT = sql("text")


def assert_same(texts, *expressions):
    statement = query(
        "SELECT @expressions FROM UNNEST([@texts]) AS text ORDER BY text",
        expressions=expressions,
        texts=texts,
    )
    with open_warehouse(None) as duckdb:
        expected = duckdb.rows(statement)
    assert any(row[0] is not None for row in expected)
    found = evaluate(render(statement))
    rows = zip(sorted(texts), found, expected, strict=True)
    differing = [row for row in rows if row[1] != row[2]]
    assert not differing, "\n".join(map(str, differing))


@pytest.mark.parametrize(
    ("format", "texts"),
    [
        ("text", [" 123", "0123", "aB1", "6F9619FF-8B86-D011-B42D-00C04FC964FF", "名前", "123.0"]),
        ("email", [" Anna@Mail.IT ", "a+x@x.it", "MÜLLER@Straße.de", "İ@x.tr",
                   "ΟΔΟΣ@x.gr", "no-at", DIGEST]),
        ("phone", ["+39 333 123 4567", "333-123-4567", "0039 06 1234 5678", "+1 (415) 555-2671 x2",
                   "+44 (0)20 7946 0000", "12", "٣٣٣١٢٣٤٥٦٧", DIGEST]),
        ("salesforce_id", ["0035g00000AbCdE", "0035g00000AbCdEAAV", "0035G00000ABCDEAAV"]),
        ("ga_client_id", ["GA1.2.123456789.1700000000", "123456789.1700000000"]),
    ],
)  # fmt: skip
def test_identifiers_are_normalised_alike(format, texts):
    normal = normalised(TEXT, format, "IT")
    assert_same(texts + JUNK, normal, comparable(normal, format))


def test_times_are_read_alike():
    texts = [
        "2026-01-02", "2026-01-02T03:04:05Z", "2026-01-02 03:04:05.678+02:00", "2026-01-02T03:04",
        "2026-01-02 03:04:05 UTC", "2026-01-02T03:04:05.123456789Z", "2026-01-02T03:04:05+0100",
        "2026/01/02", "2026-01-02 03:04+01:00",
        "20260102", "20261340", "20260102030405", "1767323045", "1767323045.5",
        "1767323045000", "1767323045000000", "1767323045000000000", "99999999999999999999", "soon",
    ]  # fmt: skip
    assert_same(texts + JUNK, as_micros(TEXT, "string"))
    assert_same(["02/01/2026", "31/02/2026", "2/1/2026"], as_micros(TEXT, "string", "%d/%m/%Y"))


def test_numbers_and_flags_are_read_alike():
    numbers = ["123", "123.50", "-0.0", "0.1", "1000000000000000", "9007199254740993"]
    typed = [
        as_text(sql("CAST(text AS FLOAT64)"), "float"),
        as_text(sql("CAST(text AS NUMERIC)"), "decimal"),
    ]
    assert_same(numbers[:-2], *typed)
    assert_same(numbers, typed[0])
    assert_same(["Yes", " 0", "SÌ", "maybe"], as_flag(TEXT))


@pytest.mark.parametrize("key", ["id", "user.id", "e-mail", "first name", "l'id", "名前"])
def test_a_path_into_json_finds_the_same_value(key):
    document = """{"id": 7, "user": {"id": "u1"}, "e-mail": "a", "first name": "b",
                   "l'id": 1, "名前": "c"}"""
    value = find_field([Column(name="text", type="json")], f"text.{key}").value()
    assert_same([document, "{}"], value)
