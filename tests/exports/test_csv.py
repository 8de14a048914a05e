import csv
import io
from datetime import UTC, datetime
from decimal import Decimal

import pytest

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
        *('["é", "b"]', ""),
    ]
