"""Stored values at the edge of their types, as identifiers and as times."""

import pytest

from onefold_common.warehouse.fields import find_field
from onefold_common.warehouse.sql import query
from onefold_common.warehouse.times import as_micros
from tests.local.reading import opened, write_parquet


def converted(folder, value, convert, path="v"):
    write_parquet(folder / "t.parquet", f"SELECT {value} AS v")
    with opened(folder) as warehouse:
        table = warehouse.source.describe("t")
        result = convert(find_field(table.columns, path))
        rows = warehouse.source.scan(table)
        return warehouse.rows(query("SELECT @result FROM @rows AS t", result=result, rows=rows))[0][
            0
        ]


@pytest.mark.parametrize(
    ("value", "path", "text"),
    [
        ("16777215::FLOAT", "v", "16777215"),
        ("16777217::FLOAT", "v", None),
        ("16777217::DOUBLE", "v", "16777217"),
        ("[5::FLOAT, 16777217::FLOAT]", "v", ["5"]),
        ("[{key: 'id', value: {float_value: 16777217::FLOAT}}]", "v.id", None),
    ],
)
def test_a_float_that_stands_for_several_integers_is_no_identifier(tmp_path, value, path, text):
    assert converted(tmp_path, value, lambda field: field.text(), path) == text


@pytest.mark.parametrize(
    ("value", "micros"),
    [
        ("1767225599.75::DOUBLE", 1767225599_750000),
        ("1767225599.75::DECIMAL(12, 2)", 1767225599_750000),
        ("'1767225599.75'", 1767225599_750000),
        ("1767225599999.75::DOUBLE", 1767225599_999000),
        ("'1767225599999999999'", 1767225599_999999),
        ("20251231.75::DOUBLE", 1767139200_000000),
        ("46023", 1767225600_000000),
        ("46023.0006944444::DOUBLE", 1767225660_000000),
        ("'46023.5'", 1767268800_000000),
        ("2026", None),
        ("'nan'::DOUBLE", None),
        ("DATE '2026-01-01'", 1767225600_000000),
        ("DATE '300000-01-01'", None),
        ("DATE '-infinity'", None),
    ],
)
def test_times(tmp_path, value, micros):
    assert converted(tmp_path, value, lambda field: as_micros(field.value(), field.type)) == micros
