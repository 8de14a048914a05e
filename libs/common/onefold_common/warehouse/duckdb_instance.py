"""Empty DuckDB instances, set up for onefold. This module is quick to import."""

from concurrent.futures import Future, ThreadPoolExecutor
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

_started: list[Future[duckdb.DuckDBPyConnection]] = []


def start_ahead() -> None:
    """Start the next instance on another core, while the caller imports the rest of onefold."""
    _started.append(ThreadPoolExecutor(1).submit(_start))


def new_instance() -> duckdb.DuckDBPyConnection:
    return _started.pop().result() if _started else _start()


def _start() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=_CONFIG).execute(_SETTINGS)
