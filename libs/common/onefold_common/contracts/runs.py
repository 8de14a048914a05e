"""What a reconciliation reports. Counts and names only."""

from datetime import datetime
from typing import Literal

from onefold_common.contracts.base import Contract

RunKind = Literal["first", "history", "update", "rebuild"]
SetAsideReason = Literal[
    "many_strong_values", "many_devices", "shared_login", "many_people", "contested",
    "oversized", "blocked",
]  # fmt: skip


class Counts(Contract):
    profiles: int = 0
    known: int = 0
    anonymous: int = 0
    rows: int = 0


class RunProgress(Contract):
    step: str
    done: int
    total: int
    counts: Counts | None = None  # set once something has been published


class SourceProblem(Contract):
    """A difference between the configuration and the live dataset."""

    table: str
    field: str | None = None
    kind: Literal["missing_table", "unreadable", "missing_column", "changed_type"]
    detail: str
    remedy: str


class TableRun(Contract):
    name: str
    rows: int  # in `<name>_bpp` after the run
    rows_read: int


class RunReport(Contract):
    number: int
    kind: RunKind
    started_at: datetime
    seconds: float
    changed: bool
    history_loaded: bool
    counts: Counts
    tables: tuple[TableRun, ...]
    merges: int = 0
    splits: int = 0
    set_aside: int = 0
    erased: int = 0
    bytes_billed: int = 0
    problems: tuple[SourceProblem, ...] = ()  # these tables kept their last good state


class SetAsideCount(Contract):
    identifier_type: str
    reason: SetAsideReason
    values: int


class Preview(Contract):
    """A read-only trial of a configuration on a sample."""

    sampled_rows: int
    total_rows: int | None
    counts: Counts  # within the sample
    largest_profile: int  # identifiers
    set_aside: tuple[SetAsideCount, ...]
    estimated_bytes: int | None  # that a full reconciliation would read
    skipped_tables: tuple[str, ...] = ()
