"""Rule 1: a shared identifier identifies nobody."""

from sqlglot import exp

from onefold_common.contracts.configuration import IdentifierType
from onefold_common.profiles.kinds import Kinds
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.graph import Graph, both_ways

_STRONG_VALUES = {"email": 5, "person": 10}

# Only an identifier on enough rows can pass a limit, so few need exact counts.
_NEIGHBOURS = """
    SELECT DISTINCT node, type, other, other_type FROM @pairs
    WHERE type IN (@strong) AND node IN (
        SELECT node FROM @nodes
        WHERE type IN (@strong) AND mentions > @least_limit / @most_alike
          AND node NOT IN (SELECT node FROM @verdicts) AND node NOT IN (SELECT node FROM @walls))"""

_CROWDS = """
    SELECT node, type, devices,
           CASE WHEN strong_values > @max_strong THEN 'many_strong_values'
                WHEN devices > @max_devices THEN 'many_devices' END AS reason
    FROM (SELECT node, type,
                 MAX(IF(other_type IN (@strong) AND other_type <> type, n, 0)) AS strong_values,
                 SUM(IF(other_type IN (@devices), n, 0)) AS devices
          FROM (SELECT node, type, other_type, COUNT(*) AS n FROM @neighbours
                GROUP BY node, type, other_type)
          GROUP BY node, type)"""

# A device has a stranger if it has another email, or more person ids than it shares with this
# email. One already known to serve many people always has.
_SHARED = """
    WITH crowds AS (SELECT * FROM @crowds),
    used AS (
        SELECT node AS email, type, other AS device FROM @neighbours
        WHERE other_type IN (@devices) AND node IN (
            SELECT node FROM crowds
            WHERE reason IS NULL AND type IN (@emails) AND devices > @login_devices)),
    visitors AS (
        SELECT DISTINCT b AS device, a AS visitor, a_type IN (@emails) AS is_email FROM @pairs
        WHERE a_type IN (@strong) AND b IN (SELECT device FROM used)),
    totals AS (
        SELECT device, COUNTIF(is_email) AS emails, COUNTIF(NOT is_email) AS persons
        FROM visitors GROUP BY device),
    familiar AS (
        SELECT u.email, u.device, COUNT(*) AS persons
        FROM used AS u JOIN @neighbours AS n ON n.node = u.email
        JOIN visitors AS v ON v.device = u.device AND v.visitor = n.other
        WHERE NOT v.is_email GROUP BY u.email, u.device)
    SELECT node, reason FROM crowds WHERE reason IS NOT NULL
    UNION ALL
    SELECT email, 'shared_login'
    FROM (SELECT u.email, u.type, t.emails > 1 OR t.persons > COALESCE(f.persons, 0)
                     OR u.device IN (SELECT node FROM @walls) AS has_stranger
          FROM used AS u JOIN totals AS t ON t.device = u.device
          LEFT JOIN familiar AS f ON f.email = u.email AND f.device = u.device)
    GROUP BY email, type HAVING COUNTIF(has_stranger) > COUNT(*) * @login_share
    UNION ALL
    SELECT node, 'blocked' FROM @verdicts
    WHERE verdict = 'block' AND node NOT IN (SELECT node FROM @walls)
    UNION ALL
    SELECT node, reason FROM @walls"""


def shared_identifiers(graph: Graph, walls: exp.Table | exp.Query) -> exp.Table:
    """(node, reason) of what is shared or blocked. `walls` are known to be, and are not counted."""
    kinds = graph.kinds
    neighbours = graph.warehouse.step(
        "neighbours",
        query(
            _NEIGHBOURS,
            pairs=both_ways(graph.pairs),
            nodes=graph.nodes,
            strong=kinds.strong,
            most_alike=graph.most_alike,
            least_limit=kinds.pick(_least_limit),
            verdicts=graph.verdicts,
            walls=walls,
        ),
    )
    return graph.warehouse.store(
        "shared",
        query(
            _SHARED,
            crowds=crowds(kinds, neighbours),
            neighbours=neighbours,
            pairs=graph.pairs,
            verdicts=graph.verdicts,
            walls=walls,
            strong=kinds.strong,
            emails=kinds.emails,
            devices=kinds.devices,
            login_devices=kinds.pick(lambda kind: kind.guards.shared_login_devices),
            login_share=kinds.pick(lambda kind: kind.guards.shared_login_share),
        ),
    )


def crowds(kinds: Kinds, neighbours: exp.Table | exp.Query) -> exp.Query:
    """(node, type, devices, reason) from strong identifiers' distinct neighbours."""
    return query(
        _CROWDS,
        neighbours=neighbours,
        strong=kinds.strong,
        devices=kinds.devices,
        max_strong=kinds.pick(_max_strong_values),
        max_devices=kinds.pick(lambda kind: kind.guards.max_devices),
    )


def _max_strong_values(kind: IdentifierType) -> int:
    return kind.guards.max_strong_values or _STRONG_VALUES.get(kind.role, 0)


def _least_limit(kind: IdentifierType) -> int:
    return min(_max_strong_values(kind), kind.guards.max_devices, kind.guards.shared_login_devices)
