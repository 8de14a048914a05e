import gzip
from datetime import UTC, date, datetime

import pytest

from onefold_common.errors import NotATable, UnreadableTable
from tests.local.reading import describe, read, write

CLEAN = 'id,name,born,spent\n1,"Rossi, Anna",1990-03-25,1234.5\n2,Zoë,1985-11-02,\n'
ROWS = [
    {"id": 1, "name": "Rossi, Anna", "born": date(1990, 3, 25), "spent": 1234.5},
    {"id": 2, "name": "Zoë", "born": date(1985, 11, 2), "spent": None},
]
SEMICOLONS = "id;name;born;spent\r\n1;Rossi, Anna;25.03.1990;1.234,5\r\n2;Zoë;02.11.1985;\r\n"
SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "pipes": SEMICOLONS.replace(";", "|"),
    "excel's separator line": "sep=;\r\n" + SEMICOLONS,
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "rows of spaces": CLEAN.replace("\n", "\n  \n,\n"),
    "empty rows first": "\n,,,\n" + CLEAN,
    "title": "Customers, by name\n\n" + CLEAN,
    "title in cells": "Customers;;;\r\nExported:;today;;\r\n;;;\r\n" + SEMICOLONS,
    "remarks": "Customers,as of,2026-01-01,\nOwner:,Anna,Rossi,\n" + CLEAN,
    "title over two lines": '"Customers\nof the shop",,,\n' + CLEAN,
    "separator after each row": CLEAN.replace("\n", ",\n"),
    "spaces": 'id, name, born, spent\n1, "Rossi, Anna", 1990-03-25, 1234.5\n2, Zoë, 1985-11-02, \n',
    "header repeated": CLEAN.replace("\n2", "\nid,name,born,spent\n2"),
    "month first": CLEAN.replace("1990-03-25", "3/25/1990").replace("1985-11-02", "11/2/1985"),
    "day first": CLEAN.replace("1990-03-25", "25/03/1990").replace("1985-11-02", "02/11/1985"),
    "month named": CLEAN.replace("1990-03-25", "25-Mar-1990").replace(
        "1985-11-02", '"November 2, 1985"'
    ),
    "thousands": CLEAN.replace("1234.5", '"1,234.50"'),
    "database nulls": CLEAN.replace("02,\n", "02,\\N\n"),
}


def column_of(folder, cells, name="value"):
    write(folder / "t.csv", f"n;{name}\n" + "".join(f"{n};{c}\n" for n, c in enumerate(cells)))
    return [row[name] for row in read(folder, "t")]


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, way):
    write(tmp_path / "t.csv", SAVED[way])
    assert read(tmp_path, "t") == ROWS
    assert describe(tmp_path, "t").rows == 2


@pytest.mark.parametrize("name", ["T.CSV", "T.tsv", "T.csv.gz", "T.CSV.GZ"])
def test_extensions(tmp_path, name):
    write(tmp_path / name, gzip.compress(CLEAN.encode()) if name.lower().endswith("gz") else CLEAN)
    assert read(tmp_path, "T") == ROWS


@pytest.mark.parametrize(
    "cells",
    [
        ["00184", "20121"],
        ["+393471234567", "+393471234568"],
        ["12345678901234567890", "12345678901234567891"],
        ["9007199254740993", "1.5"],
        ["123.4560", "98.76"],
        ["7.1", "7.9", "7.10"],
        ["NA", "NA"],
        ["1228490152.1700114420", "811377042.1700150273"],
        ["1228490.1700114421", "9811377.17001502731"],
        ["12E345", "1e5"],
        ["01/02/2026", "03/04/2026"],
        ["13/02/2026", "02/13/2026"],
        ["1,234", "5,678"],
        ["2026-02-30", "2026-01-01"],
        ["25/03/55", "02/11/04"],
        ["1.2.10", "1.3.11"],
        ["0x10", "1_000"],
    ],
)
def test_what_a_type_would_change_stays_text(tmp_path, cells):
    assert column_of(tmp_path, cells) == cells


def test_an_id_with_a_dot_is_no_number(tmp_path):
    assert column_of(tmp_path, ["123.4560", "987.6541"], "clientId") == ["123.4560", "987.6541"]
    assert column_of(tmp_path, ["123.0", "7.0"], "customer_id") == [123, 7]
    assert column_of(tmp_path, ["1", "1.000"], "Kunden-Nr") == ["1", "1.000"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["9007199254740993", "1767225619000000"], [9007199254740993, 1767225619000000]),
        (["0.30000000000000004", "1e-05", "-.5"], [0.30000000000000004, 1e-05, -0.5]),
        (["45.4640", "9.1895"], [45.464, 9.1895]),
        (["12.500000000000000000", "3"], [12.5, 3]),
        (["12,5", "1 234,50", "20\u00a0000"], [12.5, 1234.5, 20000]),
        (["12.5", "12.50", "3"], [12.5, 12.5, 3]),
        (["0.125", "12.50"], [0.125, 12.5]),
        (["7", "NA", "#N/A"], [7, None, None]),
        (["25/01/2026", "n/a"], [date(2026, 1, 25), None]),
        (["May 3, 2026 6:05:09pm"], [datetime(2026, 5, 3, 18, 5, 9)]),
        (["25.01.2026 18:05:09.5"], [datetime(2026, 1, 25, 18, 5, 9, 500000)]),
        (["TRUE", " false"], [True, False]),
        (["1/25/2026 6:05 PM", "2026-01-02"], [datetime(2026, 1, 25, 18, 5), datetime(2026, 1, 2)]),
        (["1/25/26 18:05", "2/3/26"], [datetime(2026, 1, 25, 18, 5), datetime(2026, 2, 3)]),
        (["25.01.26", "3/2/2026"], [date(2026, 1, 25), date(2026, 2, 3)]),
        (["25-JAN-26"], [date(2026, 1, 25)]),
        (["25.01.2026 18:05:09"], [datetime(2026, 1, 25, 18, 5, 9)]),
        (
            ["2026-01-25T18:05+01:00", "2026-01-25 18:05:00 +0100", "2026-01-25 17:05:00 UTC"],
            [datetime(2026, 1, 25, 17, 5, tzinfo=UTC)] * 3,
        ),
    ],
)
def test_types(tmp_path, cells, values):
    assert column_of(tmp_path, cells) == values


def test_another_column_settles_the_order_of_day_and_month(tmp_path):
    write(tmp_path / "t.csv", "joined,left\n01/02/2026,25/02/2026\n")
    assert read(tmp_path, "t") == [{"joined": date(2026, 2, 1), "left": date(2026, 2, 25)}]


@pytest.mark.parametrize(
    ("usual", "late", "first", "last"),
    [
        ("7", "A-7", "7", "A-7"),
        ("7", "007", "7", "007"),
        ("7", "7.5", 7.0, 7.5),
        ("", "7", None, 7),
        ("2026-01-02", "soon", "2026-01-02", "soon"),
        ("01/02/2026", "01/25/2026", date(2026, 1, 2), date(2026, 1, 25)),
    ],
)
def test_a_value_late_in_the_file_counts(tmp_path, usual, late, first, last):
    values = column_of(tmp_path, [usual] * 30_000 + [late])
    assert (len(values), values[0], values[-1]) == (30_001, first, last)


def test_a_new_file_widens_a_type_and_adds_a_column(tmp_path):
    write(tmp_path / "t/a.csv", "id,code\n1,7\n")
    known = describe(tmp_path, "t")
    write(tmp_path / "t/b.csv", "CODE;note;id\nA7;hi;2\n")
    assert read(tmp_path, "t", known) == [
        {"id": 1, "code": "7", "note": None},
        {"id": 2, "code": "A7", "note": "hi"},
    ]


def test_a_new_file_keeps_the_order_of_day_and_month(tmp_path):
    write(tmp_path / "t/a.csv", "id,day\n1,25/01/2026\n")
    known = describe(tmp_path, "t")
    write(tmp_path / "t/b.csv", "id,day\n2,01/02/2026\n")
    assert read(tmp_path, "t", known)[1]["day"] == date(2026, 2, 1)


@pytest.mark.parametrize(
    ("text", "row"),
    [
        (",email\n0,a@x.it\n", {"unnamed_column_1": 0, "email": "a@x.it"}),
        ("a,A,a\n1,2,3\n", {"a": 1, "A_2": 2, "a_3": 3}),
        ("email\na@x.it\n\n", {"email": "a@x.it"}),
        ('name\n"Rossi, Anna"\n', {"name": "Rossi, Anna"}),
        ("Readers\n\nid,email\n1,a@x.it\n", {"id": 1, "email": "a@x.it"}),
        ("a,b,c,d\n1,,,\n", {"a": 1, "b": None, "c": None, "d": None}),
        ("a,b\n1,x;y;z\n", {"a": 1, "b": "x;y;z"}),
        ('"it\'s ""b""",file_index\n5" disk,#2\n', {'it\'s "b"': '5" disk', "file_index": "#2"}),
    ],
)
def test_headers(tmp_path, text, row):
    write(tmp_path / "t.csv", text)
    assert read(tmp_path, "t") == [row]


def test_a_header_alone_is_a_table_without_rows(tmp_path):
    write(tmp_path / "t.csv", "id,email\n")
    assert [column.name for column in describe(tmp_path, "t").columns] == ["id", "email"]
    assert read(tmp_path, "t") == []


def test_an_empty_file_is_no_table_but_may_be_a_day_of_one(tmp_path):
    write(tmp_path / "t_20260101.csv", "")
    with pytest.raises(NotATable):
        describe(tmp_path, "t")
    write(tmp_path / "t_20260102.csv", "id\n1\n")
    assert read(tmp_path, "t") == [{"id": 1}]
    assert read(tmp_path, "t", loads={"t_20260101.csv": 1}) == []


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (b"secret,b,c\n", "line 502, does not have the header's 2 cells, but 3"),
        (b"secret\n", "line 502, does not have the header's 2 cells, but 1"),
        (b'1,"secret\n', "line 502, has a stray quote"),
        (b'1,"secret" agent\n', "line 502, has a stray quote"),
        ("1,secret caffè\n".encode("latin-1"), "line 502, is not UTF-8"),
    ],
)
def test_a_fault_is_named_by_file_and_line_and_not_quoted(tmp_path, fault, cause):
    good = b"id,name\n" + b"1,x\n" * 500
    write(tmp_path / "t/a.csv", good)
    write(tmp_path / "t/b.csv", good + fault + b"2,y\n")
    with pytest.raises(UnreadableTable, match=f"t/b.csv, {cause}") as raised:
        describe(tmp_path, "t")
    assert "secret" not in str(raised.value)
    assert raised.value.__cause__ is None


def test_an_untidy_old_file_hides_no_fault_in_a_new_one(tmp_path):
    write(tmp_path / "t/a.csv", "id,name\r\n1,x\n \n")
    known = describe(tmp_path, "t")
    write(tmp_path / "t/b.csv", "id,name\n2,y,z\n3,y\n")
    with pytest.raises(UnreadableTable, match="line 2, does not have"):
        describe(tmp_path, "t", known)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", CLEAN.encode("utf-16"), "is not UTF-8"),
        ("t.csv.gz", gzip.compress(CLEAN.encode() * 5000)[:-40], "is not a whole gzip file"),
        ("t.csv", b"1,anna@x.it\n2,luca@x.it\n", "begins with values"),
    ],
)
def test_other_faults(tmp_path, name, content, cause):
    write(tmp_path / name, content)
    with pytest.raises(UnreadableTable, match=cause):
        describe(tmp_path, "t")


def test_a_last_row_past_the_limit_is_refused_not_dropped(tmp_path):
    write(tmp_path / "t.csv", "id,note\n" + "1,x\n" * 300 + "2," + "x" * 40_000_000 + "\n")
    with pytest.raises(UnreadableTable, match="line 302, is longer than 16 MiB"):
        describe(tmp_path, "t")
