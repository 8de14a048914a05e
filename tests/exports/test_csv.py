import csv
import io
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onefold_gateway.exports.csv_file import lines


def cells(*row, delimiter=","):
    text = io.StringIO(lines([row]).decode(), newline="")
    return [cell for line in csv.reader(text, delimiter=delimiter) for cell in line]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "text",
    [
        "=1+1",
        "+1+1",
        "-2+3",
        "@SUM(A1)",
        "\t=1",
        "\r=1",
        "  =1",
        "＝1",
        "a;=1",
        "a\t=1",
        'a;"=1"',
        "a\n=1",
        ["a;=1"],
    ],
)
def test_text_cannot_become_a_formula_whatever_the_list_separator(text, delimiter):
    for cell in cells("first", text, delimiter=delimiter):
        assert not cell.lstrip().startswith(("=", "+", "-", "@", "＝"))


def test_everything_else_is_written_as_it_is():
    moment = datetime(2026, 1, 31, 10, tzinfo=UTC)
    row = ('O"Neil, Ann', "a-b@x.it", -5, Decimal("-1E+2"), True, None, moment, ["é", "b"], [])
    assert cells(*row) == [
        *('O"Neil, Ann', "a-b@x.it", "-5", "-100", "true", "", "2026-01-31T10:00:00+00:00"),
        *('["é","b"]', ""),
    ]


TEXT = st.none() | st.text(st.sampled_from('a1é ",;\t\r\n\0=-＝'), max_size=4)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.tuples(TEXT, TEXT), max_size=4))
def test_a_row_reads_back_as_written_whichever_rows_surround_it(rows):
    assert lines(rows) == b"".join(lines([row]) for row in rows)
    read = list(csv.reader(io.StringIO(lines(rows).decode(), newline="")))
    assert [[cell.replace("'", "") for cell in row] for row in read] == [
        [text or "" for text in row] for row in rows
    ]
    assert not any(cell.lstrip(" \0").startswith(("=", "-", "＝")) for row in read for cell in row)
