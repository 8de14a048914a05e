"""Rule 4: a group over a limit is resolved again with fewer kinds of link."""

from sqlglot import exp

from onefold_common.contracts.configuration import ProfileLimits
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.components import components
from onefold_identity_resolution.engine.graph import Graph, HashCollision
from onefold_identity_resolution.engine.grouping import Grouping

_PROFILES = """
    SELECT label, LOGICAL_OR(type IN (@personal)) AS known, LOGICAL_OR(collides) AS collides,
           COUNTIF(type IN (@strong)) > @max_strong
               OR COUNTIF(type IN (@devices)) > @max_devices AS oversized
    FROM @members GROUP BY label"""

_FAULTS = """
    SELECT COUNTIF(collides) > 0, COUNTIF(oversized AND label IS NOT NULL) > 0 FROM @profiles"""

_OVERSIZED = "SELECT label FROM @profiles WHERE oversized AND label IS NOT NULL"

_KEPT_EDGES = """
    SELECT a, b FROM @pairs
    WHERE a_type IN (@kept) AND b_type IN (@kept)
      AND a IN (SELECT node FROM @members WHERE label IN (@oversized))"""

_RELABELLED = """
    SELECT m.node, m.type, m.collides,
           IF(m.is_over AND m.type NOT IN (@kept), 'oversized', m.reason) AS reason,
           IF(m.is_over, COALESCE(k.label, m.node), m.label) AS label
    FROM (SELECT *, COALESCE(label IN (@oversized), FALSE) AS is_over FROM @members) AS m
    LEFT JOIN @labels AS k ON k.node = m.node"""


def within_limits(
    graph: Graph, grouping: Grouping, limits: ProfileLimits
) -> tuple[exp.Table, exp.Query]:
    """The members again, and their profiles: (label, known)."""
    warehouse, kinds, members = graph.warehouse, graph.kinds, grouping.members
    person_ids = kinds.where(lambda kind: kind.strong and kind.role == "person")
    fallbacks = iter([kinds.strong, person_ids, kinds.where(lambda _: False)])
    while True:
        profiles = warehouse.store(
            "profiles",
            query(
                _PROFILES,
                members=members,
                personal=kinds.personal,
                strong=kinds.strong,
                devices=kinds.devices,
                max_strong=limits.max_strong_identifiers,
                max_devices=limits.max_devices,
            ),
        )
        ((collides, oversized),) = warehouse.rows(query(_FAULTS, profiles=profiles))
        if collides:
            raise HashCollision
        if not oversized:
            text = "SELECT label, known FROM @profiles WHERE label IS NOT NULL"
            return members, query(text, profiles=profiles)
        over = {"members": members, "oversized": query(_OVERSIZED, profiles=profiles)}
        kept = next(fallbacks)
        edges = query(_KEPT_EDGES, pairs=grouping.pairs, kept=kept, **over)
        labels = components(warehouse, edges).labels
        members = warehouse.store("members", query(_RELABELLED, labels=labels, kept=kept, **over))
