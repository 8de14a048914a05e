"""Resolves a scope, and says how the identity tables change."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.identifiers import identifiers
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.reading import Reading
from onefold_common.profiles.spellings import Spellings
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import query, sql
from onefold_identity_resolution.engine.hashed_phones import refiled
from onefold_identity_resolution.engine.planning import Plan
from onefold_identity_resolution.engine.preparing import Prepared
from onefold_identity_resolution.engine.resolution import resolve
from onefold_identity_resolution.engine.stable_ids import Past, Succession, assign_ids
from onefold_identity_resolution.engine.stamping import stamped

_NOTES = """
    WITH components AS (SELECT * FROM @components),
    noted AS (
        SELECT * FROM @members WHERE node IN (SELECT x.node FROM @aside AS x)
        UNION DISTINCT
        SELECT * FROM @members WHERE label IN (SELECT c.node FROM components AS c))
    SELECT m.node, m.type, p.bpp_user_id, x.reason,
           COALESCE(c.label, IF(x.reason = 'shared_login', m.node, NULL)) AS component
    FROM noted AS m LEFT JOIN @aside AS x ON x.node = m.node
    LEFT JOIN components AS c ON c.node = COALESCE(m.label, m.node)
    LEFT JOIN (SELECT * FROM @ids WHERE label IN (SELECT n.label FROM noted AS n)) AS p
        ON p.label = m.label
    WHERE m.node NOT IN (SELECT w.node FROM @walls AS w)"""

_IN_SCOPE = "node IN (@mentions) AND node NOT IN (SELECT w.node FROM @walls AS w)"

_PREVIOUS = "SELECT node, node AS old_node, type, bpp_user_id FROM @identifiers"

# The old keys are still in the copies. The items of an array cannot be told apart by them.
_REHASHED = """
    SELECT DISTINCT s.node, i.node AS old_node, i.type, i.bpp_user_id
    FROM @mentions AS m
    JOIN (SELECT key, place, MIN(new_node) AS node
          FROM (SELECT key, place, @node AS new_node FROM @spellings)
          GROUP BY key, place HAVING MIN(new_node) = MAX(new_node)) AS s USING (key, place)
    JOIN (SELECT DISTINCT * FROM @identifiers) AS i ON i.node = m.node"""


class Resolved(NamedTuple):
    """The scope's new state, beside the tests that tell which stored rows it replaces."""

    links: Links
    stamped: exp.Query
    spent: tuple[exp.Table, ...]  # once the links are stamped
    notes: exp.Query
    profiles: exp.Query  # bpp_user_id, is_anonymous
    succession: Succession | None
    old_links: exp.Expr
    old_notes: exp.Expr
    old_profiles: exp.Expr

    def changes(self, warehouse: Warehouse) -> list[Change]:
        merges = warehouse.internal(tables.MERGES)
        return [
            Change(
                warehouse.internal(tables.LINKS), self.old_links, self.stamped, spends=self.spent
            ),
            Change(warehouse.internal(tables.NOTES), self.old_notes, self.notes),
            self.succession.redirects(merges) if self.succession else Change(merges, exp.true()),
        ]


def resolve_scope(warehouse: Warehouse, plan: Plan, prepared: Prepared) -> Resolved:
    ledger, scope, walls = prepared.ledger, prepared.scope, prepared.walls
    kinds = Kinds(ledger)
    spellings = Spellings.in_copies(warehouse, ledger, exact=True)
    resolution = resolve(warehouse, ledger, scope.fresh, spellings, prepared.verdicts, walls)
    past = _past(warehouse, plan, prepared, kinds)
    ids, succession = assign_ids(ledger.revision + 1, resolution, past)
    notes = warehouse.step(
        "notes",
        query(
            _NOTES,
            aside=resolution.aside,
            components=resolution.components(),
            walls=walls,
            members=resolution.members,
            ids=ids,
        ),
    )
    warehouse.discard(resolution.graph.pairs)
    in_pairs = {table.number: Reading(table, kinds).in_pairs for table in ledger.tables.values()}
    resolved = Resolved(
        links=scope.fresh,
        stamped=stamped(resolution, ids, in_pairs),
        spent=tuple(
            t for t in (scope.fresh.relation, resolution.members) if isinstance(t, exp.Table)
        ),
        notes=query("SELECT * FROM @notes", notes=notes),
        profiles=query("SELECT bpp_user_id, NOT known AS is_anonymous FROM @ids", ids=ids),
        succession=succession,
        old_links=scope.is_superseded(),
        old_notes=exp.true(),
        old_profiles=exp.true(),
    )
    if past is None or succession is None or scope.superseded is None:
        return resolved
    return resolved._replace(
        old_notes=sql("node IN (SELECT p.old_node FROM @past AS p)", past=past.identifiers),
        old_profiles=sql("bpp_user_id IN (SELECT h.id FROM @heirs AS h)", heirs=succession.heirs),
    )


def _past(warehouse: Warehouse, plan: Plan, prepared: Prepared, kinds: Kinds) -> Past | None:
    if plan.before is None:
        return None
    scope, wanted = prepared.scope, sql("TRUE")
    if scope.superseded is not None:
        wanted = sql(_IN_SCOPE, mentions=scope.old().mentions(), walls=prepared.walls)
    stored = identifiers(warehouse, scope.old(), wanted)
    rows = query(_PREVIOUS, identifiers=stored)
    if plan.rehashed:
        rows = query(
            _REHASHED,
            identifiers=stored,
            mentions=scope.stored.mentions("key", "place"),
            spellings=Spellings.in_copies(warehouse, plan.before, exact=True).every(by_key=True),
            node=kinds.node(),
        )
    elif prepared.aliases:
        rows = refiled(kinds, rows, prepared.aliases)
    is_cheap = scope.superseded is None and not plan.rehashed
    previous = rows if is_cheap else warehouse.store("previous", rows)
    links = warehouse.internal(tables.LINKS)
    return Past(previous, links, scope.stored.mentions("first_seen"))
