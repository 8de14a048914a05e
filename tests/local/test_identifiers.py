"""A type that is guessed from text never makes one value of two identifiers."""

import json

import pytest

from tests.local.reading import describe, read, write

NUMBERS = [
    ["12.1", "12.10"],
    ["1e+5", "100000.5"],
    ["1.5e+3", "15e+2"],
    ["123456789.1700000000", "123456789.17"],
    ["123456789.1700000011", "123456789.1700000012"],
    ["0.1", "0.10000000000000001"],
    ["9007199254740993", "9007199254740992.0"],
    ["12345678901234567890123", "12345678901234567890124"],
]
OTHERS = [
    ["12,1", "12,10"],
    ["1,234.5", "1234.5"],
    ["+39347", "39347"],
    ["TRUE", "true"],
    ["2026-01-02", "2026-1-2"],
    ["25.01.26", "25.01.2026"],
    ["2026-01-02 10:00:00Z", "2026-01-02 11:00:00+01"],
]


@pytest.mark.parametrize("cells", NUMBERS + OTHERS)
def test_in_csv(tmp_path, cells):
    write(tmp_path / "t.csv", "n;member\n" + "".join(f"{n};{c}\n" for n, c in enumerate(cells)))
    assert [row["member"] for row in read(tmp_path, "t", identifiers=["Member"])] == cells


@pytest.mark.parametrize("cells", NUMBERS)
def test_as_json_numbers_at_any_depth(tmp_path, cells):
    line = r'{"n": %d, "member": %s, "of": [{"id": %s, "x": 1.50, "s": "\"1.0\\"}], "y": 2.50}'
    for n, cell in enumerate(cells):
        write(tmp_path / f"t/{n}.jsonl", line % (n, cell, cell))
    loads = {"t/0.jsonl": 5, "t/1.jsonl": 6}
    assert read(tmp_path, "t", loads=loads, identifiers=["member", "of.id"]) == [
        {"n": n, "member": c, "of": [{"id": c, "x": 1.5, "s": '"1.0\\'}], "y": 2.5, "load": 5 + n}
        for n, c in enumerate(cells)
    ]


def test_as_json_numbers_in_lists_in_maps_and_under_escaped_keys(tmp_path):
    write(
        tmp_path / "t.jsonl",
        '{"n": 1, "ids": [7, 7.10]}\n{"n": 2, "n\\u00ba" : 7.10}\n'
        '{"n": 3, "map": {"": 0, "id": 7.10}}\n{"n": 4, "map": {"id": 7}}\n',
    )
    rows = read(tmp_path, "t", identifiers=["ids", "nº", "map.id"])
    assert (rows[0]["ids"], rows[1]["nº"]) == (["7", "7.10"], "7.10")
    assert [json.loads(row["map"])["id"] for row in rows[2:]] == ["7.10", 7]


def test_as_json_strings_and_beside_them(tmp_path):
    write(tmp_path / "t.jsonl", '{"a": "2026-01-02", "b": "x"}\n{"a": "2026-1-2", "b": 1.10}\n')
    assert read(tmp_path, "t", identifiers=["a", "b"]) == [
        {"a": "2026-01-02", "b": "x"},
        {"a": "2026-1-2", "b": "1.10"},
    ]


@pytest.mark.parametrize(("suffix", "text"), [("csv", "member\n%s\n"), ("jsonl", '{"member": %s}')])
def test_in_later_files(tmp_path, suffix, text):
    known = None
    for cell, data_type in (("12", "integer"), ("13.10", "string")):
        write(tmp_path / f"t/{cell}.{suffix}", text % cell)
        known = describe(tmp_path, "t", known, ["member"])
        assert known.columns[0].type == data_type
    write(tmp_path / f"t/last.{suffix}", text % "13.1")
    rows = read(tmp_path, "t", known, identifiers=["member"])
    assert [row["member"] for row in rows] == ["12", "13.1", "13.10"]


@pytest.mark.parametrize("cell", ["123", "123.0", "123,0"])
def test_a_whole_number_stays_a_number(tmp_path, cell):
    write(tmp_path / "t.csv", f"n;member\n1;{cell}\n")
    assert read(tmp_path, "t", identifiers=["member"]) == [{"n": 1, "member": 123}]


def test_a_column_that_becomes_an_identifier_is_read_anew(tmp_path):
    write(tmp_path / "t.csv", "member,price\n12.10,1.50\n")
    known = describe(tmp_path, "t")
    assert read(tmp_path, "t", known, identifiers=["member"]) == [{"member": "12.10", "price": 1.5}]
