"""Empty DuckDB instances, set up for onefold. This module is quick to import."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import duckdb

_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "preserve_insertion_order": False,
    "enable_external_file_cache": False,  # each source file is read once
    "write_buffer_row_group_count": 1,
    # Memory handed back between two steps has to be faulted in again by the next.
    "allocator_flush_threshold": "4GiB",
    "allocator_bulk_deallocation_flush_threshold": "4GiB",
    "checkpoint_threshold": "1B",  # closing would write the log's rows a second time
    "python_enable_replacements": False,
}
# These codecs are slow to try, and seldom chosen. DuckDB ignores that setting at start-up.
_SETTINGS = """
    SET GLOBAL TimeZone = 'UTC';
    SET disabled_compression_methods = 'fsst,zstd,rle,alprd,roaring'"""

# Touches most of the code that a run needs, which is slow the first time.
_REHEARSAL = """
    CREATE TEMP TABLE rehearsal AS
    SELECT n, count_if(regexp_matches(sha256(y.n::TEXT), 'a.b')), row_number() OVER (ORDER BY n)
    FROM range(9) AS x(n) LEFT JOIN range(9) AS y(n) USING (n) GROUP BY n;
    DROP TABLE rehearsal; FROM duckdb_tables(), duckdb_views() LIMIT 1"""

_ahead: list[Future[duckdb.DuckDBPyConnection]] = []
_until_exit: list[duckdb.DuckDBPyConnection] = []


def start_ahead() -> None:
    """For a short command: its instance starts on another core, and only the exit frees it."""
    _ahead.append(ThreadPoolExecutor(1).submit(lambda: _start().execute(_REHEARSAL)))


@contextmanager
def new_instance() -> Iterator[duckdb.DuckDBPyConnection]:
    if _ahead:
        _until_exit.append(_ahead.pop().result())
        yield _until_exit[-1]
    else:
        with _start() as instance:
            yield instance


def _start() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=_CONFIG).execute(_SETTINGS)
