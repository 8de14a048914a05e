from datetime import UTC, datetime

import pytest

from onefold_common.errors import BadInput, UnreadableTable
from tests.local.reading import describe, opened, read, spoil, write, write_parquet

WRITERS = {
    "parquet": lambda path, n: write_parquet(path, f"SELECT {n}::BIGINT AS id"),
    "csv": lambda path, n: write(path, f"id\n{n}\n"),
    "jsonl": lambda path, n: write(path, f'{{"id": {n}}}\n'),
}


def tables(path, root=None):
    with opened(path, root) as warehouse:
        return warehouse.source.tables()


def test_files_folders_and_shards_are_tables(tmp_path):
    names = """crm.csv orders/2026/a.csv orders/b.csv orders/_SUCCESS orders/.b.csv.crc README.md
        events_20260101.csv events_intraday_20260101.csv events_intraday_20260102/part.csv
        ga/e_20260101.csv ga/e_intraday_20260101.csv .hidden.csv ~$crm.csv docs/notes.txt"""
    for n, name in enumerate(names.split()):
        write(tmp_path / name, f"id\n{n}\n")
    found = {name: [row["id"] for row in read(tmp_path, name)] for name in tables(tmp_path)}
    assert found == {"crm": [0], "events": [6, 8], "ga": [9], "orders": [1, 2]}


@pytest.mark.parametrize("suffix", WRITERS)
def test_odd_file_names_are_plain_names(tmp_path, suffix):
    names = ["a*", "a?", "ab", "a[b]", 'it\'s "x"', "{a,b}", "città %20", "k=v"]
    folder = tmp_path / "[data]" / "year=2026"
    for n, name in enumerate(names):
        WRITERS[suffix](tmp_path / "plain", n)
        write(folder / f"{name}.{suffix}", (tmp_path / "plain").read_bytes())
    assert [read(folder, name) for name in names] == [[{"id": n}] for n in range(len(names))]


@pytest.mark.parametrize("suffix", WRITERS)
def test_an_unchanged_file_is_never_opened_again(tmp_path, suffix):
    old, gone, new, newer = (tmp_path / f"t_2026010{day}.{suffix}" for day in (1, 2, 3, 4))
    WRITERS[suffix](old, 1)
    WRITERS[suffix](gone, 2)
    known = describe(tmp_path, "t")
    spoil(old)
    assert describe(tmp_path, "t", known) == known

    gone.unlink()
    WRITERS[suffix](new, 3)
    WRITERS[suffix](newer, 4)
    assert describe(tmp_path, "t", known).parts[0] == known.parts[0]
    assert describe(tmp_path, "t", known).rows == 3
    loads = {newer.name: 2**60, new.name: 7}
    assert read(tmp_path, "t", known, loads) == [{"id": 3, "load": 7}, {"id": 4, "load": 2**60}]
    assert read(tmp_path, "t", known, {}) == []


def test_a_rewritten_file_gets_a_new_version(tmp_path):
    write(tmp_path / "t.csv", "id,gone\n1,x\n")
    known = describe(tmp_path, "t")
    write(tmp_path / "t.csv", "id\n2\n")
    assert describe(tmp_path, "t", known).parts != known.parts
    assert read(tmp_path, "t", known) == [{"id": 2}]


def test_parquet_files_may_differ_in_columns(tmp_path):
    write_parquet(tmp_path / "t/a.parquet", "SELECT 1 AS id, {'os': 'x'} AS device, 'a' AS old")
    known = describe(tmp_path, "t")
    write_parquet(tmp_path / "t/b.parquet", "SELECT {'kind': 'y'} AS device, 5000000000 AS ID")
    first = {"id": 1, "device": {"os": "x", "kind": None}, "old": "a"}
    second = {"id": 5_000_000_000, "device": {"os": None, "kind": "y"}, "old": None}
    assert read(tmp_path, "t") == read(tmp_path, "t", known) == [first, second]
    assert read(tmp_path, "t", known, {"t/b.parquet": 1}) == [second | {"load": 1}]


def test_columns_named_like_duckdbs_own(tmp_path):
    for n in (1, 2):
        write_parquet(
            tmp_path / f"t/{n}.parquet", f"SELECT {n + 10} AS file_index, 'x' AS filename"
        )
    assert read(tmp_path, "t", loads={"t/1.parquet": 5, "t/2.parquet": 6}) == [
        {"file_index": 11, "filename": "x", "load": 5},
        {"file_index": 12, "filename": "x", "load": 6},
    ]


@pytest.mark.parametrize("suffix", WRITERS)
def test_hive_folders_are_columns(tmp_path, suffix):
    WRITERS[suffix](tmp_path / f"t/year=2025/shop=007/id=9/0.{suffix}", 1)
    known = describe(tmp_path, "t")
    WRITERS[suffix](tmp_path / f"t/year=2026/shop=a%2Fb/0.{suffix}", 2)
    WRITERS[suffix](tmp_path / f"t/year=__HIVE_DEFAULT_PARTITION__/0.{suffix}", 3)
    assert read(tmp_path, "t", known) == [
        {"id": 1, "year": 2025, "shop": "007"},
        {"id": 2, "year": 2026, "shop": "a/b"},
        {"id": 3, "year": None, "shop": None},
    ]


def test_recent_parts_include_old_ones_with_undated_rows(tmp_path):
    for day, times in {"01": "2026-01-01", "02": "2026-01-02\n2,", "20": "2026-01-20"}.items():
        write(tmp_path / f"t_202601{day}.csv", f"id,at\n1,{times}\n")
    with opened(tmp_path) as warehouse:
        table = warehouse.source.describe("t")
        parts = warehouse.source.parts_since(table, "at", datetime(2026, 1, 15, tzinfo=UTC))
    assert [part.name for part in parts] == ["t_20260102.csv", "t_20260120.csv"]


def test_links_out_of_the_root_are_not_followed(tmp_path):
    root = tmp_path / "root"
    write(tmp_path / "outside/other.csv", "id\n1\n")
    write(root / "shop/own/a.csv", "id\n2\n")
    (root / "shop/file.csv").symlink_to(tmp_path / "outside/other.csv")
    (root / "shop/folder").symlink_to(tmp_path / "outside")
    (root / "shop/own/loop").symlink_to(root / "shop")
    (root / "door").symlink_to(tmp_path / "outside")
    assert tables(root / "shop", root) == ["own"]
    assert tables(root / "shop") == ["file", "folder", "own"]
    assert read(root / "shop", "own") == [{"id": 2}]
    for path in (root / "door", root / ".." / "outside"):
        with pytest.raises(BadInput, match="outside the folder"):
            tables(path, root)


def test_a_table_that_cannot_be_read_says_why(tmp_path):
    write_parquet(tmp_path / "cut/a.parquet", "SELECT 1 AS id")
    write(tmp_path / "cut/b.parquet", (tmp_path / "cut/a.parquet").read_bytes()[:-9])
    write(tmp_path / "twice.csv", "id\n1\n")
    write(tmp_path / "twice.jsonl", '{"id": 1}\n')
    write(tmp_path / "cut\\a.csv", "id\n1\n")
    write(tmp_path / "book.xlsx", "PK")
    write(tmp_path / "twice.xlsx", "PK")
    (tmp_path / "dangling.csv").symlink_to(tmp_path / "nowhere")
    for name, cause in {
        "cut": "cut/b.parquet is not a whole Parquet file",
        "twice": "in different formats",
        "dangling": "No such file",
        "cut\\a": "has a backslash",
        "book": "does not read the format of book.xlsx",
        "absent": "no table absent",
    }.items():
        with pytest.raises(UnreadableTable, match=cause):
            describe(tmp_path, name)


@pytest.mark.parametrize("name", ["nowhere", "empty", "notes.txt", "text.duckdb"])
def test_messages_keep_the_root_to_themselves(tmp_path, name):
    (tmp_path / "empty").mkdir()
    for file in ("notes.txt", "text.duckdb"):
        write(tmp_path / file, "text")
    with pytest.raises(BadInput, match=name) as raised:
        tables(tmp_path / name, tmp_path)
    assert str(tmp_path) not in str(raised.value)
