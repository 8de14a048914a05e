"""SOURCE, TARGET and TYPE=VALUE, as typed on the command line."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onefold_common.contracts.profiles import Identifier
from onefold_common.errors import BadInput
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.protocol import Warehouse

_BIGQUERY = "bigquery://"


@contextmanager
def opened(
    source: str | None, target: str | None = None, memory_limit: str | None = None
) -> Iterator[Warehouse]:
    """Without a source, the target must exist. Ctrl-C stops the warehouse's work too."""
    for place in (source, target):
        if place is not None and not place.startswith(_BIGQUERY):
            _check_path(place)
    if target and not target.startswith(_BIGQUERY):
        _check_target(Path(target), must_exist=source is None)
    if (source or target or "").startswith(_BIGQUERY):
        from onefold_common.logging import configure_logging

        configure_logging("warning")
    if memory_limit:
        os.environ["ONEFOLD_MEMORY_LIMIT"] = memory_limit
    with open_warehouse(source, target) as warehouse:
        try:
            yield warehouse
        except KeyboardInterrupt:
            warehouse.cancel()
            raise


def parse_identifier(text: str) -> Identifier:
    name, equals, value = text.partition("=")
    if not (name and equals) or not text.isprintable():
        raise BadInput(
            "An identifier is written TYPE=VALUE.", "For example: email=anna@example.com"
        )
    return Identifier(type=name, value=value)


def _check_path(place: str) -> None:
    if not place:
        raise BadInput("SOURCE or TARGET is blank.")
    if "://" in place:
        raise BadInput(
            f"onefold cannot open {place.partition('://')[0]}:// addresses.",
            "Name a local path, or bigquery://PROJECT/DATASET.",
        )


def _check_target(path: Path, *, must_exist: bool) -> None:
    if path.suffix.lower() not in (".duckdb", ".ddb", ".db") or os.path.isdir(path):  # noqa: PTH112
        raise BadInput(
            f"{path} cannot be a TARGET.", "Name a .duckdb file, or bigquery://PROJECT/DATASET."
        )
    if must_exist and not os.path.exists(path):  # noqa: PTH110
        raise BadInput(f"There is no file at {path}.", "`onefold reconcile` makes one.")
