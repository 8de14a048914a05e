"""A DuckDB target file, shared by a process's threads and waited for between processes."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from sqlglot import exp

from onefold_common.errors import BadInput, Outage

LOCK_WAIT_SECONDS = 60.0

# A database is named after its file, and no query can reach a schema of the same name.
_SCHEMA = """
    SELECT name, name = lower(current_database()) AS clashes
    FROM (VALUES ('bpp_internal'), ('bpp_internal_tables')) AS t(name)
    ORDER BY name NOT IN (SELECT schema_name FROM duckdb_schemas()
                          WHERE database_name = current_database()),
             clashes, name"""

_LIMIT = "ONEFOLD_MEMORY_LIMIT"
_CACHE_BYTES = 160 << 20
_MEMORY = """
    SELECT sum(IF(tag = 'BASE_TABLE', memory_usage_bytes, 0)), sum(memory_usage_bytes)
    FROM duckdb_memory()"""

_SESSION = """
    SET enable_progress_bar = false; SET TimeZone = 'UTC';
    SET disabled_compression_methods = 'fsst,zstd,rle,alprd'"""  # slow to try, and seldom chosen


@dataclass
class TargetFile:
    writer: threading.Lock = field(default_factory=threading.Lock)
    written: bool = False
    schema: str = "bpp_internal"  # of onefold's own tables
    _door: threading.Lock = field(default_factory=threading.Lock)
    _users: int = 0
    _made_here: bool = False

    @property
    def purge_mark(self) -> str:
        return f"{self.schema}.purge_due"

    def shed_cache(self, connection: duckdb.DuckDBPyConnection) -> None:
        """DuckDB keeps every block that it wrote or read until memory is full.

        Dropping them lets the next step reuse those pages instead of faulting in new ones.
        """
        ((cached, total),) = connection.execute(_MEMORY).fetchall()
        with self._door:  # the limit is shared, so nobody else may be at work
            if cached > _CACHE_BYTES and self._users == 1:
                with suppress(duckdb.OutOfMemoryException):
                    connection.execute(
                        f"SET memory_limit = '{total - cached + _CACHE_BYTES // 8}B'"
                    )
                if limit := os.environ.get(_LIMIT):
                    connection.execute("SET memory_limit = $limit", {"limit": limit})
                else:
                    connection.execute("RESET memory_limit")


_files: dict[Path, TargetFile] = {}


@contextmanager
def connected(path: Path | None) -> Iterator[tuple[duckdb.DuckDBPyConnection, TargetFile]]:
    """A connection to the file, or to memory. A new file that nobody wrote to is not left."""
    if path is None:
        with (
            tempfile.TemporaryDirectory(prefix="onefold-") as spill,
            _connect(":memory:", temp_directory=spill) as connection,
        ):
            yield connection, TargetFile()
        return
    path = path.resolve()
    file = _files.setdefault(path, TargetFile())
    with file._door:
        connection, made = _wait_for(path)
        file._made_here |= made
        file._users += 1
    try:
        (file.schema, clashes), _ = connection.execute(_SCHEMA).fetchall()
        if clashes:
            raise BadInput(f"{path.name} is named like a schema inside it.", "Rename the file.")
        yield connection, file
    finally:
        with file._door:
            file._users -= 1
            try:
                if not file._users:
                    _leave(connection, path, file)
            finally:
                connection.close()


def _connect(database: str, **options: str) -> duckdb.DuckDBPyConnection:
    if limit := os.environ.get(_LIMIT):
        options["memory_limit"] = limit
    connection = duckdb.connect(
        database,
        config={
            "autoinstall_known_extensions": False,
            "preserve_insertion_order": False,
            "enable_external_file_cache": False,  # each source file is read once
            "write_buffer_row_group_count": 1,
            # Memory handed back between two steps has to be faulted in again by the next.
            "allocator_flush_threshold": "4GiB",
            "allocator_bulk_deallocation_flush_threshold": "4GiB",
            "python_enable_replacements": False,
            **options,
        },
    )
    connection.execute(_SESSION)
    return connection


def _wait_for(path: Path) -> tuple[duckdb.DuckDBPyConnection, bool]:
    if path.is_file() and not path.stat().st_size:  # as `mktemp` leaves it
        path.unlink(missing_ok=True)
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            made = not path.exists() and _create(path)
            return _connect(str(path)), made
        except (duckdb.Error, OSError) as error:
            if "Could not set lock" not in str(error):
                raise _unusable(path, error) from None
            if time.monotonic() > deadline:
                raise Outage(
                    f"Another program has {path.name} open.", "Close it, or let it finish."
                ) from None
            time.sleep(0.02)


def _create(path: Path) -> bool:
    """Put an empty database there in one step: a kill must not leave half a header."""
    with tempfile.TemporaryDirectory(prefix=".onefold-", dir=path.parent) as folder:
        empty = Path(folder, "empty.duckdb")
        duckdb.connect(empty).close()
        try:
            path.hardlink_to(empty)
        except FileExistsError:
            return False
        except OSError:  # a file system without hard links
            empty.rename(path)
    return True


def _unusable(path: Path, error: Exception) -> BadInput:
    if "memory" in str(error).lower():
        return BadInput("ONEFOLD_MEMORY_LIMIT is not a size.", "Write it like 2GiB.")
    if not path.parent.is_dir():
        return BadInput(f"The folder {path.parent} does not exist.")
    if not path.exists() or not os.access(path, os.R_OK | os.W_OK):
        return BadInput(f"{path} cannot be written.", "Check its permissions.")
    return BadInput(f"{path} is not a DuckDB file that this version can open.")


def _leave(connection: duckdb.DuckDBPyConnection, path: Path, file: TargetFile) -> None:
    """The last user's duties, done while the file is still locked."""
    made_here, file._made_here = file._made_here, False
    written, file.written = file.written, False
    if not (made_here or written):
        return
    relations = connection.execute(
        """SELECT schema_name || '.' || table_name FROM duckdb_tables()
           WHERE database_name = current_database()"""
    ).fetchall()
    if made_here and not relations:
        path.unlink()
    elif (file.purge_mark,) in relations:
        _rewrite(connection, path, file.purge_mark)


def _rewrite(connection: duckdb.DuckDBPyConnection, path: Path, mark: str) -> None:
    """DuckDB only marks deleted rows. Their bytes go when the file is written anew."""
    clean = path.with_name(f"{path.name}.rewriting")
    clean.unlink(missing_ok=True)
    ((name,),) = connection.execute("SELECT current_database()").fetchall()
    # A database is named after its file, so no target's name holds a slash.
    connection.execute(f"""
        CHECKPOINT;
        ATTACH {exp.Literal.string(str(clean)).sql("duckdb")} AS "bpp/clean";
        COPY FROM DATABASE {exp.to_identifier(name, quoted=True).sql("duckdb")} TO "bpp/clean";
        DROP TABLE "bpp/clean".{mark};
        DETACH "bpp/clean";""")
    clean.chmod(path.stat().st_mode)
    clean.replace(path)
