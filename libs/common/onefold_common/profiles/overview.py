"""A target in figures: its profiles by size, and how much of each table belongs to one."""

from onefold_common.contracts.profiles import Overview, TableCoverage
from onefold_common.contracts.runs import Counts
from onefold_common.profiles.lookup import Lookup
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

_SIZES = """
    SELECT size, COUNT(*), COUNTIF(known)
    FROM (SELECT COUNT(*) AS size, LOGICAL_OR(type IN (@personal)) AS known
          FROM @identifiers GROUP BY bpp_user_id)
    GROUP BY size ORDER BY size"""
_COVERED = """
    SELECT l.source, SUM(l.row_count), SUM(IF(u.is_anonymous, 0, l.row_count))
    FROM @links AS l JOIN @users AS u ON u.bpp_user_id = l.bpp_user_id
    WHERE l.leads GROUP BY l.source"""


def read_overview(warehouse: Warehouse) -> Overview:
    lookup = Lookup(warehouse)
    held = lookup.identifiers(sql("bpp_user_id IS NOT NULL"))
    sizes = warehouse.rows(query(_SIZES, identifiers=held, personal=lookup.kinds.personal))
    users = warehouse.internal(lookup.ledger.users_table)
    covered = warehouse.rows(query(_COVERED, links=lookup.links.relation, users=users))
    by_source = {source: counts for source, *counts in covered}
    coverage = []
    for name, stored in lookup.ledger.tables.items():
        stamped, known = by_source.get(stored.number, (0, 0))
        coverage.append(
            TableCoverage(
                name=name, rows=stored.rows, with_profile=stamped, with_known_profile=known
            )
        )
    profiles, known = (sum(row[column] for row in sizes) for column in (1, 2))
    rows = sum(table.rows for table in coverage)
    return Overview(
        counts=Counts(profiles=profiles, known=known, anonymous=profiles - known, rows=rows),
        profile_sizes={size: count for size, count, _ in sizes},
        coverage=tuple(coverage),
    )
