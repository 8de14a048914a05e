"""What is read back from a target. These hold data values: they never take the bus or Redis."""

from datetime import datetime
from typing import Any, Literal

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Role
from onefold_common.contracts.runs import Counts, SetAsideReason

Verdict = Literal["block", "trust", "clear", "erase"]


class Identifier(Contract):
    type: str
    value: str


class ProfileIdentifier(Identifier):
    role: Role
    set_aside: SetAsideReason | None = None


class Link(Contract):
    """Two identifiers that were seen on one row."""

    left: Identifier
    right: Identifier
    table: str
    columns: tuple[str, str]
    rows: int
    first_seen: datetime | None
    last_seen: datetime | None


class Profile(Contract):
    id: str
    is_anonymous: bool
    fields: dict[str, Any]
    identifiers: tuple[ProfileIdentifier, ...]
    links: tuple[Link, ...]


class SetAside(Identifier):
    reason: SetAsideReason
    explanation: str
    rows: int
    seen_with: int  # other identifiers


class Overrule(Identifier):
    verdict: Literal["block", "trust"]


class TableCoverage(Contract):
    name: str
    rows: int
    with_profile: int
    with_known_profile: int


class Overview(Contract):
    counts: Counts
    profile_sizes: dict[int, int]  # identifiers in a profile -> profiles
    coverage: tuple[TableCoverage, ...]
