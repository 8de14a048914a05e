"""Rule 5: a row belongs to the profile of its strongest usable identifier."""

from sqlglot import exp

from onefold_common.warehouse.sql import query, sql, union_all
from onefold_identity_resolution.engine.resolution import Resolution

_STAMPED = """
    SELECT l.* EXCEPT (strongest), p.bpp_user_id
    FROM (SELECT *, COALESCE(@usable) AS strongest FROM @links WHERE source IN (@sources)) AS l
    LEFT JOIN (SELECT node, label FROM @members WHERE node <> label) AS m ON m.node = l.strongest
    LEFT JOIN @ids AS p ON p.label = COALESCE(m.label, l.strongest)"""

_STAMPED_BY_KEY = """
    SELECT l.*, k.bpp_user_id FROM @links AS l LEFT JOIN (
        SELECT m.key, p.bpp_user_id FROM @mentions AS m JOIN @members AS i ON i.node = m.node
        JOIN @ids AS p ON p.label = i.label WHERE m.source IN (@sources)
        QUALIFY ROW_NUMBER() OVER (PARTITION BY m.key ORDER BY m.turn) = 1
    ) AS k ON k.key = l.key
    WHERE l.source IN (@sources)"""


def stamped(resolution: Resolution, ids: exp.Table, in_pairs: dict[int, bool]) -> exp.Query:
    """The links of the sources in `in_pairs`, each with its `bpp_user_id`."""
    links, nameless = resolution.graph.links, resolution.nameless
    known = {"links": links.relation, "members": resolution.members, "ids": ids}
    branches = []
    if sources := [source for source, paired in in_pairs.items() if not paired]:
        usable = [
            sql(f"IF(node_{slot} IN (@nameless), NULL, node_{slot})", nameless=nameless)
            for slot in range(links.width)
        ]
        branches.append(query(_STAMPED, usable=usable, sources=sources, **known))
    if sources := [source for source, paired in in_pairs.items() if paired]:
        branches.append(query(_STAMPED_BY_KEY, mentions=links.in_turn(), sources=sources, **known))
    return union_all(branches)
