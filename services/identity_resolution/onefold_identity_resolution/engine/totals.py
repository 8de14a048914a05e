"""The target as it will be once a publication is through, and its counts."""

from sqlglot import exp

from onefold_common.contracts.runs import Counts
from onefold_common.profiles import tables
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, union_all
from onefold_identity_resolution.engine.profiles import Resolved

_TOTALS = """
    SELECT 'rows' AS what, source AS which, CAST(SUM(row_count) AS INT64) AS total FROM @links
    WHERE leads GROUP BY source
    UNION ALL SELECT 'anonymous', kind, COUNT(*)
    FROM (SELECT IF(is_anonymous, 1, 0) AS kind FROM @profiles) GROUP BY kind
    UNION ALL SELECT 'set aside', 0, COUNT(*) FROM @notes WHERE reason IS NOT NULL"""

_SUCCESSION = """
    SELECT 'merges', 0, COUNT(*) FROM @retired WHERE bpp_user_id IS NOT NULL
    UNION ALL SELECT 'splits', 0, COUNT(*) FROM @heirs WHERE splits"""


def all_profiles(warehouse: Warehouse, before: Ledger, resolved: Resolved | None) -> exp.Query:
    """(bpp_user_id, is_anonymous)."""
    change = (resolved.old_profiles, resolved.profiles) if resolved else None
    return _after("bpp_user_id, is_anonymous", warehouse.internal(before.users_table), change)


def with_totals(
    warehouse: Warehouse, ledger: Ledger, before: Ledger | None, resolved: Resolved | None
) -> tuple[Ledger, int, int]:
    """The ledger with its counts brought up to date; the merges; the splits."""
    if resolved is None:
        return ledger, 0, 0
    counts = [
        query(
            _TOTALS,
            links=_after(
                "source, leads, row_count",
                warehouse.internal(tables.LINKS),
                (resolved.old_links, resolved.links.select()),
            ),
            profiles=all_profiles(warehouse, before or ledger, resolved),
            notes=_after(
                "reason",
                warehouse.internal(tables.NOTES),
                (resolved.old_notes, resolved.notes),
            ),
        )
    ]
    if succession := resolved.succession:
        counts.append(query(_SUCCESSION, retired=succession.retired, heirs=succession.heirs))
    totals = {(what, which): total for what, which, total in warehouse.rows(union_all(counts))}
    stored = {
        name: table.but(rows=totals.get(("rows", table.number), 0))
        for name, table in ledger.tables.items()
    }
    known, anonymous = (totals.get(("anonymous", kind), 0) for kind in (0, 1))
    rows = sum(table.rows for table in stored.values())
    update = {
        "tables": stored,
        "counts": Counts(profiles=known + anonymous, known=known, anonymous=anonymous, rows=rows),
        "set_aside": totals["set aside", 0],
    }
    merges, splits = (totals.get((what, 0), 0) for what in ("merges", "splits"))
    return ledger.model_copy(update=update), merges, splits


def _after(columns: str, table: exp.Table, change: tuple[exp.Expr, exp.Query] | None) -> exp.Query:
    """Some columns of a table, as if the rows that match a test were replaced by new ones."""
    if change is None:
        return query(f"SELECT {columns} FROM @table AS t", table=table)
    goes, rows = change
    new = query(f"SELECT {columns} FROM @rows", rows=rows)
    if goes == exp.true():
        return new
    stays = query(f"SELECT {columns} FROM @table AS t WHERE NOT @goes", table=table, goes=goes)
    return union_all([new, stays])
