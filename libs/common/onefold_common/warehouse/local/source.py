"""Opens a local path as a source."""

import os
from itertools import accumulate
from pathlib import Path

import duckdb

from onefold_common.errors import BadInput
from onefold_common.warehouse.local.database import DatabaseSource
from onefold_common.warehouse.local.folder import FolderSource
from onefold_common.warehouse.local.listing import DATABASE_SUFFIXES, inside
from onefold_common.warehouse.protocol import Source

_SMALL_BYTES = 16 << 20


def is_small(path: Path) -> bool:
    """Never of a database, whose size says nothing of what its views cost."""
    sizes = (file.stat().st_size for file in path.rglob("*") if file.is_file())
    try:
        return path.is_dir() and all(size < _SMALL_BYTES for size in accumulate(sizes))
    except OSError:  # opening it will say why
        return False


def open_source(
    path: Path, connection: duckdb.DuckDBPyConnection, root: Path | None = None
) -> Source:
    """A source whose queries run on `connection`. With `root`, nothing outside it is read."""
    if not inside(path, root):
        raise BadInput("That path lies outside the folder that onefold may read.")
    shown = os.path.relpath(path, root) if root else path  # the root is the operator's business
    try:
        if path.is_dir():
            return FolderSource(path.resolve(), connection, root)
        path.stat()
    except FileNotFoundError:
        raise BadInput(f"There is no folder or file at {shown}.", "Check the path.") from None
    except OSError as error:
        raise BadInput(f"{shown} cannot be opened: {error.strerror}.") from None
    if path.suffix.lower() not in DATABASE_SUFFIXES:
        raise BadInput(
            f"{shown} is neither a folder nor a .duckdb file.",
            "To read CSV, Parquet or JSON Lines files, name the folder that holds them.",
        )
    return DatabaseSource(path.resolve(), connection, confined=root is not None)
