"""Each identifier's profile. For nearly all it is that of their links; the rest have a note."""

from sqlglot import exp

from onefold_common.profiles.links import Links
from onefold_common.profiles.tables import NOTES
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query

_IDENTIFIERS = """
    SELECT node, type, bpp_user_id, component, reason FROM @notes WHERE @wanted
    UNION ALL
    SELECT node, type, bpp_user_id, NULL, NULL FROM (SELECT * FROM @mentions WHERE @wanted)
    WHERE node NOT IN (SELECT n.node FROM @notes AS n)"""


def identifiers(warehouse: Warehouse, published: Links, wanted: exp.Expr) -> exp.Query:
    """(node, type, bpp_user_id, component, reason), with repeats. `wanted` tests the first three.

    `published` may be any part of the links table that mentions all that are wanted.
    """
    return query(
        _IDENTIFIERS,
        notes=warehouse.internal(NOTES),
        mentions=published.mentions("type", "bpp_user_id"),
        wanted=wanted,
    )
