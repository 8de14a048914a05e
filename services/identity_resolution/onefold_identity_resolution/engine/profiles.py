"""Resolves a scope, and says how the identity tables change."""

from dataclasses import dataclass, replace

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.reading import Reading
from onefold_common.profiles.spellings import Spellings
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import query, sql
from onefold_identity_resolution.engine.planning import Plan
from onefold_identity_resolution.engine.preparing import Prepared
from onefold_identity_resolution.engine.resolution import resolve
from onefold_identity_resolution.engine.stable_ids import Past, Succession, assign_ids
from onefold_identity_resolution.engine.stamping import stamped

_ASSIGNED = """
    SELECT m.node, m.type, m.label, p.bpp_user_id
    FROM @members AS m LEFT JOIN @ids AS p ON p.label = m.label"""

# The few with something to note are kept together: the other blocks then store nothing for it.
_IDENTIFIERS = """
    SELECT node, type, bpp_user_id, CAST(NULL AS STRING) AS reason, CAST(NULL AS INT64) AS component
    FROM @assigned WHERE NOT @noted
    UNION ALL
    SELECT m.node, m.type, m.bpp_user_id, x.reason,
           COALESCE(c.label, IF(x.reason = 'shared_login', m.node, NULL))
    FROM (SELECT * FROM @assigned WHERE @noted) AS m LEFT JOIN @aside AS x ON x.node = m.node
    LEFT JOIN @components AS c ON c.node = COALESCE(m.label, m.node)
    WHERE m.node NOT IN (SELECT w.node FROM @walls AS w)"""

_NOTED = """
    node IN (SELECT x.node FROM @aside AS x)
    OR COALESCE(label, node) IN (SELECT c.node FROM @components AS c)"""

_SET_ASIDE = """
    SELECT reason FROM @aside
    WHERE node IN (SELECT m.node FROM @assigned AS m)
      AND node NOT IN (SELECT w.node FROM @walls AS w)"""

_PREVIOUS = """
    SELECT *, node AS old_node FROM @identifiers
    WHERE node IN (@mentions) AND node NOT IN (SELECT w.node FROM @walls AS w)"""

# The old keys are still in the copies. The items of an array cannot be told apart by them.
_REHASHED = """
    SELECT DISTINCT s.node, i.node AS old_node, i.type, i.bpp_user_id
    FROM @mentions AS m
    JOIN (SELECT key, place, MIN(new_node) AS node
          FROM (SELECT key, place, @node AS new_node FROM @spellings)
          GROUP BY key, place HAVING MIN(new_node) = MAX(new_node)) AS s USING (key, place)
    JOIN @identifiers AS i ON i.node = m.node"""


@dataclass(frozen=True)
class Resolved:
    """The scope's new state, beside the tests that tell which stored rows it replaces."""

    links: Links
    stamped: exp.Query
    identifiers: exp.Query
    set_aside: exp.Query
    profiles: exp.Query  # bpp_user_id, is_anonymous
    succession: Succession | None
    old_links: exp.Expr
    old_identifiers: exp.Expr
    old_profiles: exp.Expr

    def changes(self, warehouse: Warehouse) -> list[Change]:
        merges = warehouse.internal(tables.MERGES)
        return [
            Change(warehouse.internal(tables.LINKS), self.old_links, self.stamped),
            Change(warehouse.internal(tables.IDENTIFIERS), self.old_identifiers, self.identifiers),
            self.succession.redirects(merges) if self.succession else Change(merges, exp.true()),
        ]


def resolve_scope(warehouse: Warehouse, plan: Plan, prepared: Prepared) -> Resolved:
    ledger, scope, walls = prepared.ledger, prepared.scope, prepared.walls
    kinds = Kinds(ledger)
    spellings = Spellings.in_copies(warehouse, ledger, exact=True)
    resolution = resolve(warehouse, ledger, scope.fresh, spellings, prepared.verdicts, walls)
    past = _past(warehouse, plan, prepared, kinds)
    ids, succession = assign_ids(ledger.revision + 1, resolution, past)
    assigned = warehouse.step("assigned", query(_ASSIGNED, members=resolution.members, ids=ids))
    notes = {"aside": resolution.aside, "components": resolution.components()}
    identifiers = query(
        _IDENTIFIERS, assigned=assigned, noted=sql(_NOTED, **notes), walls=walls, **notes
    )
    warehouse.discard(resolution.members, resolution.graph.pairs)
    in_pairs = {table.number: Reading(table, kinds).in_pairs for table in ledger.tables.values()}
    resolved = Resolved(
        links=scope.fresh,
        stamped=stamped(scope.fresh, assigned, resolution.nameless, in_pairs),
        identifiers=identifiers,
        set_aside=query(_SET_ASIDE, aside=resolution.aside, assigned=assigned, walls=walls),
        profiles=query("SELECT bpp_user_id, NOT known AS is_anonymous FROM @ids", ids=ids),
        succession=succession,
        old_links=scope.is_superseded(),
        old_identifiers=exp.true(),
        old_profiles=exp.true(),
    )
    if past is None or succession is None or scope.superseded is None:
        return resolved
    return replace(
        resolved,
        old_identifiers=sql("node IN (SELECT p.node FROM @past AS p)", past=past.identifiers),
        old_profiles=sql("bpp_user_id IN (SELECT h.id FROM @heirs AS h)", heirs=succession.heirs),
    )


def _past(warehouse: Warehouse, plan: Plan, prepared: Prepared, kinds: Kinds) -> Past | None:
    if plan.before is None:
        return None
    scope, stored = prepared.scope, warehouse.internal(tables.IDENTIFIERS)
    previous: exp.Table | exp.Query = query("SELECT *, node AS old_node FROM @i", i=stored)
    if plan.rehashed:
        rehashed = query(
            _REHASHED,
            identifiers=stored,
            mentions=scope.stored.mentions("key", "place"),
            spellings=Spellings.in_copies(warehouse, plan.before, exact=True).every(by_key=True),
            node=kinds.node(),
        )
        previous = warehouse.store("previous", rehashed)
    elif scope.superseded is not None:
        mentions = scope.old().mentions()
        in_scope = query(_PREVIOUS, identifiers=stored, mentions=mentions, walls=prepared.walls)
        previous = warehouse.store("previous", in_scope)
    links = warehouse.internal(tables.LINKS)
    return Past(previous, links, scope.stored.mentions("first_seen"))
