"""How far a change can reach.

Each identifier belongs to a component: its profile, with those it depends on through links that
the rules did not follow. Only walls, the shared identifiers, lie between components. A wall that
the untouched links alone would set aside still stands; any other is resolved with all around it.
"""

from sqlglot import exp

from onefold_common.profiles.kinds import Kinds
from onefold_common.warehouse.sql import query, union_all
from onefold_identity_resolution.engine.graph import both_ways, unblocked_pairs
from onefold_identity_resolution.engine.resolution import WALL_REASONS
from onefold_identity_resolution.engine.scope import Scope
from onefold_identity_resolution.engine.shared import crowds

_REGION = """
    SELECT node FROM @identifiers
    WHERE COALESCE(component, bpp_user_id) IN (
        SELECT COALESCE(component, bpp_user_id) FROM @identifiers WHERE node IN (@touched))"""

_TOUCHED_WALLS = """
    SELECT node, type, reason FROM @identifiers WHERE reason IN (@walls) AND node IN (@touched)"""

_WITNESSES = """
    SELECT DISTINCT node, type, other, other_type FROM @pairs
    WHERE node IN (SELECT w.node FROM @walls AS w)"""

# Two components are at least two known people.
_JUDGED = """
    SELECT node, reason, CASE reason
        WHEN 'blocked' THEN TRUE
        WHEN 'many_people' THEN node IN (
            SELECT w.node FROM @witnesses AS w JOIN @identifiers AS i ON i.node = w.other
            WHERE w.other_type IN (@strong) AND i.bpp_user_id IS NOT NULL
            GROUP BY w.node, w.type
            HAVING COUNT(DISTINCT COALESCE(i.component, i.bpp_user_id)) > @max_people)
        ELSE node IN (SELECT c.node FROM @crowds AS c WHERE c.reason IS NOT NULL) END AS stands
    FROM @walls WHERE node IN (@outside)"""


def widen(
    scope: Scope, kinds: Kinds, identifiers: exp.Table, verdicts: exp.Table | exp.Query
) -> tuple[Scope, exp.Query]:
    """The scope with all that its links can change, and the walls (node, reason) around it."""
    warehouse = scope.warehouse
    while True:
        region = warehouse.store(
            "region", query(_REGION, identifiers=identifiers, touched=_nodes(scope))
        )
        scope = scope.revisit(_listed(region))
        walls = warehouse.store(
            "walls",
            query(
                _TOUCHED_WALLS, identifiers=identifiers, walls=WALL_REASONS, touched=_nodes(scope)
            ),
        )
        beyond = scope.outside(scope.stored.holds(_listed(walls)))
        beyond = scope.with_fresh(beyond.select()).fresh
        witnesses = query(
            _WITNESSES, pairs=both_ways(unblocked_pairs(beyond, verdicts)), walls=walls
        )
        stored = warehouse.store("witnesses", witnesses)
        judged = warehouse.store(
            "judged",
            query(
                _JUDGED,
                walls=walls,
                witnesses=stored,
                identifiers=identifiers,
                strong=kinds.strong,
                max_people=kinds.pick(lambda kind: kind.guards.max_known_people, "w.type"),
                crowds=crowds(kinds, stored),
                outside=beyond.mentions(),
            ),
        )
        fallen = query("SELECT node FROM @judged WHERE NOT stands", judged=judged)
        if not warehouse.rows(fallen.limit(1)):
            return scope, query("SELECT node, reason FROM @judged", judged=judged)
        scope = scope.revisit(fallen)


def _nodes(scope: Scope) -> exp.Query:
    return union_all([scope.fresh.mentions(), scope.old().mentions()])


def _listed(nodes: exp.Table) -> exp.Query:
    return query("SELECT n.node FROM @nodes AS n", nodes=nodes)
