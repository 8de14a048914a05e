"""Rule 4: a group over a limit is resolved again with fewer kinds of link."""

from sqlglot import exp

from onefold_common.contracts.configuration import ProfileLimits
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.components import components
from onefold_identity_resolution.engine.graph import Graph, HashCollision
from onefold_identity_resolution.engine.grouping import Grouping

_PROFILES = """
    SELECT label, LOGICAL_OR(type IN (@personal)) AS known,
           COUNTIF(type IN (@strong)) > 0 AS has_strong,
           COUNTIF(type IN (@strong)) > @max_strong
               OR COUNTIF(type IN (@devices)) > @max_devices AS oversized
    FROM @members GROUP BY label"""

_FAULTS = """
    SELECT (SELECT COUNT(*) FROM @nodes WHERE collides), (SELECT COUNT(*) FROM @oversized)"""

_OVERSIZED = "SELECT label FROM @profiles WHERE oversized AND label IS NOT NULL"

_KEPT_EDGES = """
    SELECT a, b FROM @pairs
    WHERE a_type IN (@kept) AND b_type IN (@kept)
      AND a IN (SELECT node FROM @members WHERE label IN (@oversized))"""

_RELABELLED = """
    SELECT m.node, m.type, IF(m.label IN (@oversized), COALESCE(k.label, m.node), m.label) AS label
    FROM @members AS m LEFT JOIN @labels AS k ON k.node = m.node"""

_REPORTED = """
    WITH cut AS (SELECT node FROM @members WHERE label IN (@oversized) AND type NOT IN (@kept))
    SELECT node, 'oversized' AS reason FROM cut
    UNION ALL SELECT node, reason FROM @aside WHERE node NOT IN (SELECT node FROM cut)"""


def within_limits(
    graph: Graph, grouping: Grouping, limits: ProfileLimits
) -> tuple[Grouping, exp.Query]:
    """The grouping again, and its profiles: (label, known, has_strong)."""
    warehouse, kinds = graph.warehouse, graph.kinds
    fallbacks = iter([kinds.strong, kinds.accounts, kinds.where(lambda _: False)])
    while True:
        profiles = warehouse.step(
            "profiles",
            query(
                _PROFILES,
                members=grouping.members,
                personal=kinds.personal,
                strong=kinds.strong,
                devices=kinds.devices,
                max_strong=limits.max_strong_identifiers,
                max_devices=limits.max_devices,
            ),
        )
        over = {"members": grouping.members, "oversized": query(_OVERSIZED, profiles=profiles)}
        ((collides, oversized),) = warehouse.rows(query(_FAULTS, nodes=graph.nodes, **over))
        if collides:
            raise HashCollision
        if not oversized:
            text = "SELECT label, known, has_strong FROM @profiles WHERE label IS NOT NULL"
            return grouping, query(text, profiles=profiles)
        kept = next(fallbacks)
        edges = warehouse.store("kept", query(_KEPT_EDGES, pairs=grouping.pairs, kept=kept, **over))
        members, aside = warehouse.store_all({
            "members": query(_RELABELLED, labels=components(warehouse, edges).labels, **over),
            "aside": query(_REPORTED, aside=grouping.aside, kept=kept, **over),
        }).values()  # fmt: skip
        grouping = grouping._replace(members=members, aside=aside)
