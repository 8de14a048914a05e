"""Taking erased people out of what the gate wrote earlier."""

from typing import Any

from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.exports.destinations import Recipe
from onefold_common.profiles.tables import MERGES_VIEW, USERS_VIEW
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import column, query, sql, union_all
from onefold_export_gate.outputs import contacts
from onefold_export_gate.outputs.storage import is_hash

_GONE = """
    SELECT bpp_user_id FROM @table
    EXCEPT DISTINCT SELECT bpp_user_id FROM @users
    EXCEPT DISTINCT SELECT m.retired_id FROM @merges AS m JOIN @users AS u USING (bpp_user_id)"""

# Someone who was exported as part of another's profile, and split off before being erased.
_HOLDING_LOST_HASH = """
    SELECT held.bpp_user_id FROM @held AS held LEFT JOIN @current AS present USING (digest)
    WHERE held.digest IS NOT NULL AND present.digest IS NULL"""


def forget_profiles(warehouse: Warehouse, table: exp.Table) -> None:
    """Remove the rows of every profile that is gone, or that went out with a hash that is."""
    columns = warehouse.columns(table)
    if columns is None:
        return
    users, merges = warehouse.external(USERS_VIEW), warehouse.external(MERGES_VIEW)
    gone = query(_GONE, table=table, users=users, merges=merges)
    reasons = [query("SELECT bpp_user_id FROM @gone", gone=gone)]
    reasons += [_lost_hashes(warehouse, table, each) for each in columns if is_hash(each.name)]
    doomed = warehouse.store("doomed", union_all(reasons))
    remove = sql("bpp_user_id IN (SELECT bpp_user_id FROM @doomed)", doomed=doomed)
    warehouse.publish([Change(table, remove)])
    warehouse.discard(doomed)


def _lost_hashes(warehouse: Warehouse, table: exp.Table, hashed: Column) -> exp.Query:
    kind: Any
    kind, _, rule = hashed.name.partition("_")
    made_by: dict[str, Any] = {kind: rule}
    held = "SELECT bpp_user_id, @column AS digest FROM @table"
    if hashed.repeated:
        held = "SELECT bpp_user_id, digest FROM @table CROSS JOIN UNNEST(@column) AS digest"
    return query(
        _HOLDING_LOST_HASH,
        held=query(held, table=table, column=column(hashed.name)),
        current=contacts.hashes(warehouse, Recipe({kind: ""}, **made_by)),
    )
