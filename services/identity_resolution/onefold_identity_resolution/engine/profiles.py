"""Resolves a scope, and says how the identity tables change."""

from dataclasses import dataclass, replace

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import query, sql
from onefold_identity_resolution.engine.planning import Plan
from onefold_identity_resolution.engine.preparing import Prepared
from onefold_identity_resolution.engine.reading import Reading
from onefold_identity_resolution.engine.resolution import WALL_REASONS, resolve
from onefold_identity_resolution.engine.stable_ids import Past, Succession, assign_ids
from onefold_identity_resolution.engine.stamping import stamped

_IDENTIFIERS = """
    SELECT m.node, m.type, p.bpp_user_id, m.reason,
           COALESCE(c.label, IF(m.label IS NULL AND m.reason NOT IN (@walls), m.node, NULL))
               AS component
    FROM @members AS m LEFT JOIN @ids AS p ON p.label = m.label
    LEFT JOIN @components AS c ON c.node = COALESCE(m.label, m.node)"""

_PREVIOUS = """
    SELECT *, node AS old_node FROM @identifiers
    WHERE node IN (@mentions) AND node NOT IN (SELECT w.node FROM @walls AS w)"""

_REHASHED = """
    SELECT DISTINCT m.new_node AS node, i.node AS old_node, i.type, i.bpp_user_id, i.reason
    FROM @identifiers AS i JOIN (SELECT node, @node AS new_node FROM @mentions) AS m USING (node)"""


@dataclass(frozen=True)
class Resolved:
    """The scope's new state, beside the tests that tell which stored rows it replaces."""

    links: Links
    identifiers: exp.Table
    nameless: exp.Query
    profiles: exp.Query  # bpp_user_id, is_anonymous
    in_pairs: dict[int, bool]  # by source
    succession: Succession | None
    old_links: exp.Expr
    old_identifiers: exp.Expr
    old_profiles: exp.Expr
    walls: exp.Query

    def stamped(self, sources: list[int] | None = None) -> exp.Query:
        wanted = {n: paired for n, paired in self.in_pairs.items() if not sources or n in sources}
        return stamped(self.links, self.identifiers, self.nameless, wanted)

    def new_identifiers(self) -> exp.Query:
        return query(
            "SELECT * FROM @identifiers WHERE node NOT IN (SELECT w.node FROM @walls AS w)",
            identifiers=self.identifiers,
            walls=self.walls,
        )

    def changes(self, warehouse: Warehouse) -> list[Change]:
        merges = warehouse.internal(tables.MERGES)
        return [
            Change(warehouse.internal(tables.LINKS), self.old_links, self.stamped()),
            Change(
                warehouse.internal(tables.IDENTIFIERS), self.old_identifiers, self.new_identifiers()
            ),
            self.succession.redirects(merges) if self.succession else Change(merges, exp.true()),
        ]


def resolve_scope(warehouse: Warehouse, plan: Plan, prepared: Prepared) -> Resolved:
    ledger, scope, walls = prepared.ledger, prepared.scope, prepared.walls
    kinds = Kinds(ledger)
    resolution = resolve(warehouse, ledger, scope.fresh, prepared.verdicts, walls)
    past = _past(warehouse, plan, prepared, kinds)
    ids, succession = assign_ids(warehouse, kinds, ledger.revision + 1, resolution, past)
    identifiers = warehouse.store(
        "identifiers",
        query(
            _IDENTIFIERS,
            members=resolution.members,
            ids=ids,
            components=resolution.components(warehouse),
            walls=WALL_REASONS,
        ),
    )
    resolved = Resolved(
        links=scope.fresh,
        identifiers=identifiers,
        nameless=resolution.nameless,
        profiles=query("SELECT bpp_user_id, NOT known AS is_anonymous FROM @ids", ids=ids),
        in_pairs={t.number: Reading(t, kinds).in_pairs for t in ledger.tables.values()},
        succession=succession,
        old_links=scope.is_superseded(),
        old_identifiers=exp.true(),
        old_profiles=exp.true(),
        walls=walls,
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
        mentions = scope.stored.mentions("type", "value")
        rehashed = query(_REHASHED, identifiers=stored, mentions=mentions, node=kinds.node())
        previous = warehouse.store("previous", rehashed)
    elif scope.superseded is not None:
        mentions = scope.old().mentions()
        in_scope = query(_PREVIOUS, identifiers=stored, mentions=mentions, walls=prepared.walls)
        previous = warehouse.store("previous", in_scope)
    links = warehouse.internal(tables.LINKS)
    return Past(previous, links, scope.stored.mentions("first_seen", "value"))
