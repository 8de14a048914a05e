"""How far a change can reach.

Each identifier belongs to a component: its profile, with those it depends on through links that
the rules did not follow. Only walls, the shared identifiers, lie between components. A wall that
the untouched links alone would set aside still stands; any other is resolved with all around it.
"""

from sqlglot import exp

from onefold_common.profiles.identifiers import identifiers
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.tables import NOTES
from onefold_common.warehouse.sql import query, sql, union_all
from onefold_identity_resolution.engine.graph import both_ways, unblocked_pairs
from onefold_identity_resolution.engine.resolution import WALL_REASONS
from onefold_identity_resolution.engine.scope import Scope
from onefold_identity_resolution.engine.shared import crowds

_REGION = """
    WITH touched AS (SELECT DISTINCT bpp_user_id, component FROM @touched)
    SELECT bpp_user_id, CAST(NULL AS INT64) AS node FROM touched WHERE bpp_user_id IS NOT NULL
    UNION ALL
    SELECT bpp_user_id, node FROM @notes
    WHERE component IN (SELECT t.component FROM touched AS t)"""

# A shared login belongs to a component but to no profile, and so may its links.
_IN_REGION = """
    bpp_user_id IN (SELECT r.bpp_user_id FROM @region AS r WHERE r.bpp_user_id IS NOT NULL)"""
_SHARED_LOGINS = "SELECT r.node FROM @region AS r WHERE r.bpp_user_id IS NULL"

_TOUCHED_WALLS = "SELECT node, type, reason FROM @notes WHERE reason IN (@walls) AND @touched"

_WITNESSES = """
    SELECT DISTINCT node, type, other, other_type FROM @pairs
    WHERE node IN (SELECT w.node FROM @walls AS w)"""

# Two components are at least two known people.
_JUDGED = """
    SELECT node, reason, CASE reason
        WHEN 'blocked' THEN TRUE
        WHEN 'many_people' THEN node IN (
            SELECT w.node FROM @witnesses AS w JOIN (SELECT DISTINCT * FROM @identifiers) AS i
                ON i.node = w.other
            WHERE w.other_type IN (@strong) AND i.bpp_user_id IS NOT NULL
            GROUP BY w.node, w.type
            HAVING COUNT(DISTINCT COALESCE(i.component, i.bpp_user_id)) > @max_people)
        ELSE node IN (SELECT c.node FROM @crowds AS c WHERE c.reason IS NOT NULL) END AS stands
    FROM @walls WHERE node IN (@outside)"""


def widen(scope: Scope, kinds: Kinds, verdicts: exp.Table | exp.Query) -> tuple[Scope, exp.Query]:
    """The scope with all that its links can change, and the walls (node, reason) around it."""
    warehouse, notes = scope.warehouse, scope.warehouse.internal(NOTES)
    while True:
        touched = identifiers(warehouse, scope.stored, _is_touched(scope))
        region = warehouse.store("region", query(_REGION, notes=notes, touched=touched))
        scope = scope.take_in(
            sql(
                "IF(bpp_user_id IS NULL, @holds_login, @in_region)",
                holds_login=scope.stored.holds(query(_SHARED_LOGINS, region=region)),
                in_region=sql(_IN_REGION, region=region),
            )
        )
        walls = warehouse.store(
            "walls",
            query(_TOUCHED_WALLS, notes=notes, walls=WALL_REASONS, touched=_is_touched(scope)),
        )
        outside = scope.outside(scope.stored.holds(query("SELECT w.node FROM @w AS w", w=walls)))
        beyond = Links(
            warehouse.store("beyond", query("SELECT * FROM @links", links=outside.relation)),
            outside.width,
        )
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
                identifiers=identifiers(warehouse, beyond, exp.true()),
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


def _is_touched(scope: Scope) -> exp.Expr:
    nodes = union_all([scope.fresh.mentions(), scope.old().mentions()])
    return sql("node IN (@nodes)", nodes=nodes)
