"""Which files of a folder make which table, from names and metadata alone."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import unquote

from onefold_common.contracts.columns import Part
from onefold_common.errors import BadInput, NotATable, UnreadableTable
from onefold_common.warehouse.shards import fold_shards, superseded

DATABASE_SUFFIXES = (".duckdb", ".ddb", ".db")

FileFormat = Literal["CSV", "Parquet", "JSON Lines"]
_FORMATS: dict[str, FileFormat] = {
    "csv": "CSV", "tsv": "CSV", "parquet": "Parquet", "pq": "Parquet",
    "jsonl": "JSON Lines", "ndjson": "JSON Lines", "json": "JSON Lines",
}  # fmt: skip
_DATA_FILE = re.compile(
    rf"(?P<stem>.+?)(?:\.snappy|\.zstd|\.gz)?\.(?P<suffix>{'|'.join(_FORMATS)})(?P<gzip>\.gz)?",
    re.IGNORECASE | re.DOTALL,
)
_FOREIGN_FILE = re.compile(r"(?P<stem>.+)\.(xlsx?|xls[mb]|ods|avro|orc|feather)", re.IGNORECASE)
# Hidden files, a spreadsheet's lock files, and what archivers and Spark leave beside the data.
_NOT_DATA = (".", "~$", "__MACOSX", "_temporary", "_delta_log", "_committed", "_started")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    path: Path
    name: str  # relative to the source's folder
    stem: str
    format: FileFormat
    gzipped: bool
    size: int
    modified: int

    @property
    def part(self) -> Part:
        return Part(name=self.name, version=f"{self.size}-{self.modified}")

    @property
    def pattern(self) -> str:
        """DuckDB reads every path as a glob: this one matches the file alone."""
        return re.sub(r"[*?\[]", r"[\g<0>]", str(self.path))

    @property
    def folder_keys(self) -> dict[str, str | None]:
        """The `key=value` folders above the file, as Hive and Spark write them."""
        pairs = (folder.partition("=") for folder in self.name.split("/")[1:-1])
        return {
            unquote(key): None if value in (_HIVE_NULL, "NULL") else unquote(value)
            for key, equals, value in pairs
            if key and equals
        }


def inside(path: Path, root: Path | None) -> bool:
    return root is None or Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def list_tables(folder: Path, root: Path | None) -> dict[str, list[File] | UnreadableTable]:
    """Each table's files, or why they cannot be listed: that must never pass for an empty table."""
    found: dict[str, list[File]] = defaultdict(list)
    failures: dict[str, str] = {}
    foreign: dict[str, str] = {}
    try:
        entries = _entries(folder, root)
    except OSError as error:
        raise BadInput(f"The folder {folder.name} cannot be read: {error.strerror}.") from None
    for entry in entries:
        if match := _FOREIGN_FILE.fullmatch(entry.name):
            foreign[_shown(match["stem"])] = _shown(entry.name)
        data_file = _DATA_FILE.fullmatch(entry.name)
        name = _shown(data_file["stem"] if data_file else entry.name)
        try:
            if files := list(_files(entry, "", root, {folder})):
                found[name] += _each_day_once(files)
        except OSError as error:
            failures[name] = f"{_shown(entry.name)} cannot be read: {error.strerror}."
    tables: dict[str, list[File] | UnreadableTable] = {}
    for table, names in fold_shards([*found, *failures]).items():
        files = [file for name in names for file in found.get(name, ())]
        cause = next((failures[name] for name in names if name in failures), None)
        tables[table] = UnreadableTable(table, cause) if cause else _fault(table, files) or files
    for name, file_name in foreign.items():
        if name not in found and name not in tables:
            cause = f"onefold does not read the format of {file_name}."
            tables[name] = NotATable(name, cause, "Save it as CSV or Parquet.")
    return tables


def _shown(name: str) -> str:
    return name.encode(errors="replace").decode()


def _fault(table: str, files: list[File]) -> UnreadableTable | None:
    for file in files:
        path = str(file.path)
        # DuckDB would take a backslash for a slash, and open another file.
        if path != _shown(path) or (os.sep == "/" and "\\" in path):
            cause = f"The path of {_shown(file.name)} has a backslash, or is not UTF-8."
            return UnreadableTable(table, cause, "Rename it.")
        if file.format != files[0].format:
            cause = f"{files[0].name} and {file.name} both belong to {table}, in different formats."
            return UnreadableTable(table, cause, "Keep one format for each table.")
    return None


def _entries(folder: Path, root: Path | None) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted(
            (
                entry
                for entry in entries
                if not entry.name.startswith(_NOT_DATA)
                and (not entry.is_symlink() or inside(Path(entry), root))
            ),
            key=lambda entry: entry.name,
        )


def _files(
    entry: os.DirEntry[str], prefix: str, root: Path | None, above: set[Path]
) -> Iterator[File]:
    if entry.is_dir():
        folder = Path(entry).resolve()
        if folder not in above:  # a link back up would never end
            for child in _entries(folder, root):
                yield from _files(child, f"{prefix}{entry.name}/", root, above | {folder})
    elif match := _DATA_FILE.fullmatch(entry.name):
        status = entry.stat()
        if entry.is_file():
            yield File(
                path=Path(entry),
                name=prefix + entry.name,
                stem=match["stem"],
                format=_FORMATS[match["suffix"].lower()],
                gzipped=bool(match["gzip"]),
                size=status.st_size,
                modified=status.st_mtime_ns,
            )


def _each_day_once(files: list[File]) -> list[File]:
    """A shard inside a table's folder is a file, or a folder of them."""
    names = [{file.stem, *file.name.split("/")[1:-1]} for file in files]
    stale = superseded(set().union(*names))
    return [file for file, own in zip(files, names, strict=True) if not own & stale]
