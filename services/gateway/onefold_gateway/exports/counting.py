"""How many profiles or events pass a filter."""

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.envelope import now
from onefold_common.contracts.filters import Filter
from onefold_common.exports.filtering import matching
from onefold_common.exports.subject import Subject
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query

# A count follows every edit of a filter, so one must never cost much.
MAX_BYTES = 20 * 2**30


def count(
    warehouse: Warehouse, configuration: Configuration, table: str | None, rule: Filter
) -> tuple[int, int]:
    """The rows that pass, and all rows."""
    subject = Subject(warehouse, configuration, table)
    counts = query(
        "SELECT COUNTIF(@passes), COUNT(*) FROM @relation AS _subject",
        passes=matching(rule, subject, now()),
        relation=subject.relation,
    )
    ((passing, total),) = warehouse.rows(counts, max_bytes=MAX_BYTES)
    return passing or 0, total
