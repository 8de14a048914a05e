"""A DuckDB target file, shared by a process's threads and waited for between processes."""

import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from onefold_common.errors import BadInput, Outage
from onefold_common.warehouse.duckdb_dialect import literal, quoted
from onefold_common.warehouse.duckdb_errors import explained
from onefold_common.warehouse.duckdb_instance import new_instance
from onefold_common.warehouse.duckdb_packs import PIECE, forget_unused_values
from onefold_common.warehouse.duckdb_session import Session

LOCK_WAIT_SECONDS = 60.0

_TARGET = '"bpp/target"'  # no file, and no schema of onefold's, is named like this
_SCHEMAS = ("bpp_internal", "bpp_internal_tables")

# DuckDB appends a table of less than a row group three times over, and on one thread.
_SMALL_ROW_GROUP = 32_768
_FOR_MANY_ROWS = (
    "common_subplan,compressed_materialization,join_filter_pushdown,late_materialization,"
    "statistics_propagation,join_order,join_elimination,projection_pullup,self_join_aggregate"
)  # on few, these optimisers take more time than they save

_QUIET = "SET enable_progress_bar = false"
_LIMIT = "ONEFOLD_MEMORY_LIMIT"


@dataclass
class TargetFile:
    writer: threading.Lock = field(default_factory=threading.Lock)
    written: bool = False
    schema: str = _SCHEMAS[0]  # of onefold's own tables
    _door: threading.Lock = field(default_factory=threading.Lock)
    _users: int = 0
    _instance: duckdb.DuckDBPyConnection | None = None  # while it has users
    _opening: ExitStack = field(default_factory=ExitStack)

    @property
    def purge_mark(self) -> str:
        return f"{self.schema}.purge_due"


_files: dict[Path, TargetFile] = {}


@contextmanager
def connected(
    path: Path | None, *, small: bool = False
) -> Iterator[tuple[duckdb.DuckDBPyConnection, TargetFile]]:
    """A connection to the file, or to memory. A new file that nobody wrote to is not left.

    `small` says that a new file will receive few rows.
    """
    if path is None:
        with tempfile.TemporaryDirectory(prefix="onefold-") as spill, _instance(spill) as instance:
            yield instance, TargetFile()
        return
    path = path.resolve()
    file = _files.setdefault(path, TargetFile())
    with file._door:
        if file._instance is None:
            file._instance = file._opening.enter_context(_opened(path, file, small))
        connection = file._instance.cursor()
        file._users += 1
    try:
        yield connection.execute(f"{_QUIET}; USE {_TARGET}"), file
    finally:
        with file._door:
            file._users -= 1
            connection.close()
            if not file._users:
                file._instance = None
                file._opening.close()


@contextmanager
def _instance(spill: str) -> Iterator[duckdb.DuckDBPyConnection]:
    with new_instance() as instance:
        instance.execute(f"{_QUIET}; SET temp_directory = {literal(spill)}")
        if limit := os.environ.get(_LIMIT):
            _limit_memory(instance, limit)
        yield instance


def _limit_memory(instance: duckdb.DuckDBPyConnection, limit: str) -> None:
    try:
        instance.execute(f"SET memory_limit = {literal(limit)}")
    except duckdb.ParserException:
        raise BadInput(f"{_LIMIT} is not a size.", "Write it like 2GiB.") from None
    except duckdb.Error as error:
        raise explained(error) from None


@contextmanager
def _opened(path: Path, file: TargetFile, small: bool) -> Iterator[duckdb.DuckDBPyConnection]:
    spill = Path(f"{path}.tmp")
    with _instance(str(spill)) as instance:
        made = _wait_for(instance, path, small)
        try:
            instance.execute(f"USE {_TARGET}")
            file.schema = _own_schema(instance, path, is_new=made)
            if made:  # no row is deleted yet, so merging row groups would gain nothing
                instance.execute("SET max_vacuum_tasks = 0")
            if made and small:
                instance.execute(f"SET disabled_optimizers = '{_FOR_MANY_ROWS}'")
            yield instance
            _leave(instance, path, file, made)
        finally:
            with suppress(duckdb.Error):  # what was committed is safe, in the file or its log
                instance.execute(f"USE memory; DETACH {_TARGET}")
            if spill.exists():  # only closing removes it
                instance.close()


def _own_schema(connection: duckdb.DuckDBPyConnection, path: Path, *, is_new: bool) -> str:
    """A reader's database is named after its file, and hides a schema of the same name."""
    listing = "SELECT schema_name FROM duckdb_schemas() WHERE database_name = current_database()"
    present = [] if is_new else connection.execute(listing).fetchall()
    hidden = path.name.lstrip(".").partition(".")[0].lower()
    schema = min(_SCHEMAS, key=lambda name: ((name,) not in present, name == hidden))
    if schema == hidden:
        raise BadInput(f"{path.name} is named like a schema inside it.", "Rename the file.")
    return schema


def _wait_for(instance: duckdb.DuckDBPyConnection, path: Path, small: bool) -> bool:
    """Attach the file. Returns whether it had to be made."""
    if path.is_file() and not path.stat().st_size:  # as `mktemp` leaves it
        path.unlink(missing_ok=True)
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            made = not path.exists() and _create(instance, path)
            options = "TYPE duckdb" + f", ROW_GROUP_SIZE {_SMALL_ROW_GROUP}" * (made and small)
            instance.execute(f"ATTACH {literal(path)} AS {_TARGET} ({options})")
            return made
        except (duckdb.Error, OSError) as error:
            if "Could not set lock" not in str(error):
                raise _unusable(path, error) from None
            if time.monotonic() > deadline:
                raise Outage(
                    f"Another program has {path.name} open.", "Close it, or let it finish."
                ) from None
            time.sleep(0.02)


def _create(connection: duckdb.DuckDBPyConnection, path: Path) -> bool:
    """Put an empty database there in one step: a kill must not leave half a header."""
    with tempfile.TemporaryDirectory(prefix=".onefold-", dir=path.parent) as folder:
        empty = Path(folder, "empty.duckdb")
        connection.execute(f"ATTACH {literal(empty)} AS blank; DETACH blank")
        try:
            path.hardlink_to(empty)
        except FileExistsError:
            return False
        except OSError:  # a file system without hard links
            empty.rename(path)
    return True


def _unusable(path: Path, error: Exception) -> BadInput:
    if not path.parent.is_dir():
        return BadInput(f"The folder {path.parent} does not exist.")
    if not path.exists() or not os.access(path, os.R_OK | os.W_OK):
        return BadInput(f"{path} cannot be written.", "Check its permissions.")
    return BadInput(f"{path} is not a DuckDB file that this version can open.")


def _leave(connection: duckdb.DuckDBPyConnection, path: Path, file: TargetFile, made: bool) -> None:
    """The last user's duties, done while the file is still locked."""
    written, file.written = file.written, False
    if not (made or written):
        return
    relations = connection.execute(
        """SELECT schema_name || '.' || table_name FROM duckdb_tables()
           WHERE database_name = current_database()"""
    ).fetchall()
    if made and not relations:
        path.unlink()
    elif (file.purge_mark,) in relations:
        for schema, _, name in (relation.partition(".") for (relation,) in relations):
            if schema == file.schema and PIECE.fullmatch(name):
                forget_unused_values(Session(connection), f"{schema}.{quoted(name)}")
        _rewrite(connection, path, file.purge_mark)


def _rewrite(connection: duckdb.DuckDBPyConnection, path: Path, mark: str) -> None:
    """DuckDB only marks deleted rows. Their bytes go when the file is written anew."""
    clean = path.with_name(f"{path.name}.rewriting")
    clean.unlink(missing_ok=True)
    connection.execute(f"""
        CHECKPOINT;
        ATTACH {literal(clean)} AS "bpp/clean";
        COPY FROM DATABASE {_TARGET} TO "bpp/clean";
        DROP TABLE "bpp/clean".{mark};
        DETACH "bpp/clean";""")
    clean.chmod(path.stat().st_mode)
    clean.replace(path)
