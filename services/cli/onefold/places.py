"""SOURCE, TARGET and TYPE=VALUE, as typed on the command line."""

import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from onefold_common.contracts.profiles import Identifier
from onefold_common.errors import BadInput
from onefold_common.warehouse.local.listing import DATABASE_SUFFIXES
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.protocol import Warehouse

_BIGQUERY = "bigquery://"
_MEMORY_LIMIT = "ONEFOLD_MEMORY_LIMIT"
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_CANCEL_SECONDS = 10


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
    limit = memory_limit or os.environ.get(_MEMORY_LIMIT)
    if limit and not re.fullmatch(r"\d+(\.\d+)? ?[MGT]i?B", limit, re.IGNORECASE | re.ASCII):
        raise BadInput("The memory limit is not a size.", "Write it like 500MB or 2GiB.")
    if memory_limit:
        os.environ[_MEMORY_LIMIT] = memory_limit
    with open_warehouse(source, target) as warehouse, _cancelled_by_signals(warehouse):
        yield warehouse


def parse_identifier(text: str) -> Identifier:
    name, equals, value = text.partition("=")
    if not (name and equals) or re.search("[\0\ud800-\udfff]", text):
        raise BadInput("An identifier is written TYPE=VALUE.", "For example: customer_code=C0042")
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
    if path.suffix.lower() not in DATABASE_SUFFIXES:
        raise BadInput(
            f"{path} cannot be a TARGET.", "Name a .duckdb file, or bigquery://PROJECT/DATASET."
        )
    if must_exist and not os.path.exists(path):  # noqa: PTH110
        raise BadInput(f"There is no file at {path}.", "`onefold reconcile` makes one.")


@contextmanager
def _cancelled_by_signals(warehouse: Warehouse) -> Iterator[None]:
    """An exception alone would leave the query running, and closing would wait for it."""
    cancelling = threading.Thread(target=warehouse.cancel, daemon=True)

    def interrupt(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        cancelling.start()  # in a thread, as this one may hold a lock that it needs
        cancelling.join(_CANCEL_SECONDS)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in _SIGNALS}
    try:
        yield
    except Exception:
        if cancelling.ident:  # DuckDB turns the interrupt into an error of its own
            raise KeyboardInterrupt from None
        raise
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
