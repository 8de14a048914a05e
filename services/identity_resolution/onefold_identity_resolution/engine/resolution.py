"""From links to profiles: the rules in their order. A rebuild and an update both run this."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.profiles.links import Links
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.components import components
from onefold_identity_resolution.engine.graph import Graph, build_graph
from onefold_identity_resolution.engine.grouping import group
from onefold_identity_resolution.engine.shared import shared_identifiers
from onefold_identity_resolution.engine.size_limits import within_limits

# An identifier set aside for one of these reasons is a wall: no change travels through it.
WALL_REASONS = ("many_strong_values", "many_devices", "many_people", "blocked")

# Links that the rules did not follow. The profiles at their ends depend on each other.
_UNFOLLOWED = """
    WITH loose AS (SELECT node FROM @disputed
                   UNION ALL
                   SELECT node FROM @aside WHERE reason IN ('shared_login', 'oversized')),
    cut AS (SELECT a, b FROM @pairs WHERE a IN (SELECT node FROM loose)
            UNION ALL SELECT a, b FROM @pairs WHERE b IN (SELECT node FROM loose)),
    ends AS (SELECT node, COALESCE(label, node) AS label FROM @members
             WHERE node IN (SELECT side FROM cut, UNNEST([a, b]) AS side
                            WHERE side NOT IN (SELECT node FROM @aside WHERE reason IN (@walls))))
    SELECT DISTINCT x.label AS a, y.label AS b
    FROM cut JOIN ends AS x ON x.node = cut.a JOIN ends AS y ON y.node = cut.b
    WHERE x.label <> y.label"""


class Resolution(NamedTuple):
    graph: Graph
    members: exp.Table  # node, type, label
    aside: exp.Table  # node, reason
    profiles: exp.Query  # label, known, has_strong
    nameless: exp.Query  # node: what names nobody
    unfollowed: exp.Query  # a, b: profiles with a link between them

    def components(self) -> exp.Query:
        """(node, label) over profile labels: those that an update must resolve together."""
        warehouse = self.graph.warehouse
        return components(warehouse, warehouse.store("cluster_edges", self.unfollowed)).members()


def resolve(
    warehouse: Warehouse,
    ledger: Ledger,
    links: Links,
    spellings: Spellings,
    verdicts: exp.Table | exp.Query,
    walls: exp.Table | exp.Query,
) -> Resolution:
    """`links` must hold every row of each identifier in them, `walls` (node, reason) excepted."""
    graph = build_graph(warehouse, ledger, links, spellings, verdicts)
    grouping = group(graph, shared_identifiers(graph, walls))
    grouping, profiles = within_limits(graph, grouping, ledger.configuration.profile_limits)
    warehouse.discard(graph.nodes)
    unfollowed = query(
        _UNFOLLOWED,
        disputed=grouping.disputed,
        members=grouping.members,
        aside=grouping.aside,
        pairs=graph.pairs,
        walls=WALL_REASONS,
    )
    return Resolution(
        graph, grouping.members, grouping.aside, profiles, grouping.nameless(), unfollowed
    )
