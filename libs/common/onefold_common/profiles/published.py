"""Reading profiles while runs publish new ones."""

from collections.abc import Callable
from typing import TypeVar

from onefold_common.errors import OnefoldError, Outage
from onefold_common.messaging.effects import Refused
from onefold_common.profiles.state import read_ledger
from onefold_common.warehouse.protocol import Warehouse

T = TypeVar("T")

ATTEMPTS = 4


def published_revision(warehouse: Warehouse, datasource: str) -> int:
    """Until a datasource's first run publishes, the target may hold an earlier one's profiles."""
    ledger = read_ledger(warehouse)
    if ledger is None or ledger.datasource != datasource:
        raise Refused("conflict", "No profiles are loaded yet.", "Wait for the first ones.")
    return ledger.revision


def from_one_state(warehouse: Warehouse, datasource: str, read: Callable[[Warehouse], T]) -> T:
    """An answer takes several queries, so it is read again if a run published in between."""
    for _ in range(ATTEMPTS):
        revision = published_revision(warehouse, datasource)
        try:
            answer = read(warehouse)
        except OnefoldError:
            if published_revision(warehouse, datasource) == revision:
                raise
        else:
            if published_revision(warehouse, datasource) == revision:
                return answer
    raise Outage("The profiles kept changing while they were read.", "Try again.")
