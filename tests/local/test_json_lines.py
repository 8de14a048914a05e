import gzip
import json
from datetime import UTC, datetime

import pytest

from onefold_common.errors import UnreadableTable
from tests.local.reading import describe, opened, read, write


def write_rows(path, *rows):
    write(path, "".join(json.dumps(row) + "\n" for row in rows))


def test_strings_stay_strings_and_nesting_survives(tmp_path):
    row = {
        "id": 1,
        "zip": "00184",
        "cid": "123.4560",
        "day": "01-02-2026",
        "user": {"e mail": "a@x.it", "it's": [{"n": 1}]},
    }
    write_rows(tmp_path / "t.jsonl", row | {"at": "2026-01-02T03:04:05Z"})
    assert read(tmp_path, "t") == [row | {"at": datetime(2026, 1, 2, 3, 4, 5, tzinfo=UTC)}]


def test_late_keys_and_types_lose_nothing(tmp_path):
    rows = [{"n": n, "code": 7, "big": 1, "user": {"id": 1}} for n in range(30_000)]
    late = {"n": 30_000, "code": "A7", "big": 2**70, "user": {"id": "x", "tag": "t"}, "new": True}
    write_rows(tmp_path / "t.jsonl", *rows, late)
    found = read(tmp_path, "t")
    assert len(found) == 30_001
    assert found[0] == {
        "n": 0,
        "code": "7",
        "big": "1",
        "user": {"id": "1", "tag": None},
        "new": None,
    }
    assert found[-1] == late | {"big": str(2**70)}


def test_an_object_used_as_a_map_stays_json(tmp_path):
    write_rows(tmp_path / "t.jsonl", *({"n": n, "seen": {f"key{n}": n}} for n in range(300)))
    assert describe(tmp_path, "t").columns[1].type == "json"
    assert json.loads(read(tmp_path, "t")[299]["seen"]) == {"key299": 299}


@pytest.mark.parametrize("later", ["t/a.jsonl", "t/b.jsonl"])
def test_an_object_can_be_entered_though_other_rows_hold_something_else(tmp_path, later):
    write_rows(tmp_path / "t/a.jsonl", {"n": 1, "user": {"id": "u1"}})
    known = describe(tmp_path, "t")
    with (tmp_path / later).open("a") as file:
        file.write('{"n": 2, "user": []}\n{"n": 3, "user": ""}\n')
    assert describe(tmp_path, "t", known).columns[1].type == "json"
    assert [json.loads(row["user"]) for row in read(tmp_path, "t", known)] == [{"id": "u1"}, [], ""]


def test_no_value_becomes_a_name(tmp_path):
    write_rows(tmp_path / "t.jsonl", {"n": 1, "opened": {"anna@x.it": 2}})
    assert "anna" not in describe(tmp_path, "t").model_dump_json()
    assert json.loads(read(tmp_path, "t")[0]["opened"]) == {"anna@x.it": 2}


def test_a_broken_array_is_named(tmp_path):
    write(tmp_path / "t/a.json", '[{"id": 1}]')
    write(tmp_path / "t/b.json", '[{"id": 1} {"id": 2}]')
    with pytest.raises(UnreadableTable, match=r"t/b\.json is not a valid JSON array"):
        describe(tmp_path, "t")


def test_a_new_file_adds_to_the_structure(tmp_path):
    write_rows(tmp_path / "t/a.jsonl", {"n": 1, "user": {"a": 1}, "note": None})
    known = describe(tmp_path, "t")
    write(tmp_path / "t/b.ndjson.gz", gzip.compress(b'{"n": 2.5, "user": {"b": "x"}, "note": [1]}'))
    write(tmp_path / "t/c.jsonl", "\n")
    assert read(tmp_path, "t", known) == [
        {"n": 1, "user": {"a": 1, "b": None}, "note": None},
        {"n": 2.5, "user": {"a": None, "b": "x"}, "note": [1]},
    ]


def test_json_files_are_tables_only_if_they_hold_rows(tmp_path):
    write_rows(tmp_path / "lines.json", {"id": 1}, {"id": 2})
    write(tmp_path / "array.json", json.dumps([{"id": 1}, {"id": 2}], indent=2))
    write(tmp_path / "config.json", json.dumps({"tables": []}, indent=2))
    write(tmp_path / "being_written.json", "")
    with opened(tmp_path) as warehouse:
        assert warehouse.source.tables() == ["array", "lines"]
    assert read(tmp_path, "array") == read(tmp_path, "lines") == [{"id": 1}, {"id": 2}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"id": "secret', "line 3, is not valid JSON"),
        ('"secret"', "line 3, is not a JSON object"),
        ('{"id": "secret", "id": 2}', "line 3, has a key twice"),
        pytest.param('{"a":' * 3000 + "1" + "}" * 3000, "nested too deeply", id="deep"),
        ('{"secret@x.it": 1}', "looks like a value"),
        (r'{"id": "secret \ud83d"}', "line 3, holds half of an escaped character"),
        ('{"ID": "secret"}', "two that differ only in case"),
    ],
)
def test_faults(tmp_path, line, cause):
    write(tmp_path / "t.jsonl", f'{{"id": 1}}\n\n{line}\n{{"id": 2}}\n')
    with pytest.raises(UnreadableTable, match=cause) as raised:
        describe(tmp_path, "t")
    assert "secret" not in str(raised.value)
