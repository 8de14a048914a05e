"""Rule 5: a row belongs to the profile of its strongest usable identifier."""

from sqlglot import exp

from onefold_common.profiles.links import Links
from onefold_common.warehouse.sql import query, sql, union_all

_STAMPED = """
    SELECT l.* EXCEPT (strongest), i.bpp_user_id
    FROM (SELECT *, COALESCE(@usable) AS strongest FROM @links WHERE source IN (@sources)) AS l
    LEFT JOIN @identifiers AS i ON i.node = l.strongest"""

_STAMPED_BY_KEY = """
    SELECT l.*, k.bpp_user_id FROM @links AS l LEFT JOIN (
        SELECT m.key, i.bpp_user_id FROM @mentions AS m JOIN @identifiers AS i ON i.node = m.node
        WHERE m.source IN (@sources) AND i.bpp_user_id IS NOT NULL
        QUALIFY ROW_NUMBER() OVER (PARTITION BY m.key ORDER BY m.turn) = 1
    ) AS k ON k.key = l.key
    WHERE l.source IN (@sources)"""


def stamped(
    links: Links, identifiers: exp.Query, nameless: exp.Query, in_pairs: dict[int, bool]
) -> exp.Query:
    """The links of the sources in `in_pairs`, each with its `bpp_user_id`."""
    branches = []
    if sources := [source for source, paired in in_pairs.items() if not paired]:
        usable = [
            sql(f"IF(node_{slot} IN (@nameless), NULL, node_{slot})", nameless=nameless)
            for slot in range(links.width)
        ]
        branches.append(
            query(
                _STAMPED,
                usable=usable,
                links=links.relation,
                identifiers=identifiers,
                sources=sources,
            )
        )
    if sources := [source for source, paired in in_pairs.items() if paired]:
        branches.append(
            query(
                _STAMPED_BY_KEY,
                links=links.relation,
                mentions=links.in_turn(),
                identifiers=identifiers,
                sources=sources,
            )
        )
    return union_all(branches)
