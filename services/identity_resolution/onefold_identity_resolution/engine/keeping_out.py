"""Keeping erased people out of the links and the copies.

A row goes if it holds an erased strong identifier, or if its strongest identifier is erased.
Bystanders, the shared identifiers that stood on the person's rows, are passed over in that choice,
as they were when the rows were given to the person.
"""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import ROW_SHAPE, SLOT_COLUMNS
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Change
from onefold_common.warehouse.sql import column, query, sql, union_all
from onefold_identity_resolution.engine.erasure import digest_rows, with_digests
from onefold_identity_resolution.engine.graph import both_ways
from onefold_identity_resolution.engine.scope import Scope

_FEW_NEIGHBOURS = 20  # with more, an identifier might be a counter's or a kiosk's

_MARKS = """
    SELECT v.node, LOGICAL_OR(NOT e.bystander) AS erased
    FROM @digests AS v JOIN @erased AS e ON e.digest = v.digest WHERE @in_scope GROUP BY v.node"""

_DROPPED = """
    SELECT DISTINCT source, key
    FROM (SELECT m.source, m.key, k.erased, m.type IN (@strong) AS is_strong,
                 ROW_NUMBER() OVER (PARTITION BY m.key ORDER BY m.turn) AS turn
          FROM @mentions AS m LEFT JOIN @marks AS k ON k.node = m.node WHERE k.erased IS NOT FALSE)
    WHERE erased AND (is_strong OR turn = 1)"""

_ON_DROPPED_ROWS = "SELECT node FROM @mentions WHERE key IN (SELECT d.key FROM @dropped AS d)"

_UNMARKED = """
    SELECT DISTINCT node FROM @on_dropped_rows
    WHERE node NOT IN (SELECT k.node FROM @marks AS k)
      AND node NOT IN (SELECT i.node FROM @notes AS i WHERE i.bpp_user_id IS NULL)"""

# Rows that arrive after an erasure can show more of the person's identifiers: their history, say.
_THEIRS_ALONE = """
    SELECT DISTINCT type, value, FALSE AS bystander FROM @values WHERE node IN (
        SELECT node FROM @all_pairs WHERE node IN (SELECT u.node FROM @unmarked AS u)
        GROUP BY node HAVING COUNT(DISTINCT other) <= @few)
      AND node NOT IN (
        SELECT node FROM @surviving_pairs
        WHERE other_type IN (@strong) AND other NOT IN (SELECT k.node FROM @marks AS k))"""

_BYSTANDERS = """
    SELECT DISTINCT node, 'block' AS verdict, @name AS type_name, value FROM @values
    WHERE node IN (SELECT k.node FROM @marks AS k WHERE NOT k.erased)
      AND node IN (@on_dropped_rows)"""


@dataclass(frozen=True)
class KeptOut:
    scope: Scope
    changes: list[Change]  # none if no row had to go
    blocks: exp.Query | None = None  # node, verdict, type_name, value


def keep_out(scope: Scope, ledger: Ledger, erased: exp.Query) -> KeptOut:
    """`erased` has the rows of the erased table, those of this run included.

    A bystander is blocked: with the person's rows gone it might no longer count as shared, and
    would then merge the strangers who remain.
    """
    warehouse, kinds = scope.warehouse, Kinds(ledger)
    spellings = Spellings.in_copies(warehouse, ledger, exact=True)
    found: list[exp.Query] = []

    def values_in(scope: Scope) -> exp.Table:
        keys = query("SELECT l.key FROM @fresh AS l", fresh=scope.fresh.relation)
        return warehouse.store("values", spellings.every(keys=keys if scope.superseded else None))

    values = values_in(scope)
    while True:
        marks, dropped = _judge(scope, kinds, values, union_all([erased, *found]))
        if not warehouse.contents(dropped, limit=1):
            return KeptOut(_without(scope, marks, dropped), [])
        on_dropped = query(_ON_DROPPED_ROWS, mentions=scope.fresh.mentions("key"), dropped=dropped)
        notes = warehouse.internal(tables.NOTES)
        unmarked = warehouse.store(
            "unmarked",
            query(_UNMARKED, on_dropped_rows=on_dropped, marks=marks, notes=notes),
        )
        if not warehouse.contents(unmarked, limit=1):
            break
        if scope.superseded:
            scope = scope.revisit(query("SELECT u.node FROM @unmarked AS u", unmarked=unmarked))
            values = values_in(scope)
        surviving = scope.fresh.where(_survives(dropped))
        theirs = warehouse.store(
            "theirs",
            query(
                _THEIRS_ALONE,
                values=values,
                unmarked=unmarked,
                all_pairs=both_ways(scope.fresh.pairs("last_seen")),
                surviving_pairs=both_ways(surviving.pairs("last_seen")),
                marks=marks,
                strong=kinds.strong,
                few=_FEW_NEIGHBOURS,
            ),
        )
        if not warehouse.contents(theirs, limit=1):
            break
        found.append(digest_rows(ledger, theirs))

    name = kinds.pick(lambda kind: kind.name)
    blocks = query(_BYSTANDERS, name=name, values=values, marks=marks, on_dropped_rows=on_dropped)
    changes = _deletions(scope, ledger, dropped)
    if found:
        changes.append(Change(warehouse.internal(tables.ERASED), add=union_all(found)))
    return KeptOut(_without(scope, marks, dropped), changes, blocks)


def _judge(
    scope: Scope, kinds: Kinds, values: exp.Table, erased: exp.Query
) -> tuple[exp.Table, exp.Table]:
    """The erased and the bystanders (node, erased), and the (source, key) of the rows that go."""
    fresh = scope.fresh
    in_scope = kinds.pick(
        lambda kind: sql("e.scope IN (@ours)", ours=kinds.erasure_scopes(kind) or [-1]), "v.type"
    )
    marks = scope.warehouse.store(
        "marks",
        query(_MARKS, digests=with_digests(kinds, values), erased=erased, in_scope=in_scope),
    )
    mentions = fresh.where(sql("key IN (@keys)", keys=fresh.keys_of(_gone(marks)))).in_turn()
    dropped = query(_DROPPED, mentions=mentions, marks=marks, strong=kinds.strong)
    return marks, scope.warehouse.store("dropped", dropped)


def _gone(marks: exp.Table) -> exp.Query:
    return query("SELECT k.node FROM @marks AS k WHERE k.erased", marks=marks)


def _survives(dropped: exp.Table) -> exp.Expr:
    return sql("key NOT IN (SELECT d.key FROM @dropped AS d)", dropped=dropped)


def _without(scope: Scope, marks: exp.Table, dropped: exp.Table) -> Scope:
    """Other people's rows stay, less any erased identifier that they hold."""
    blanked = [
        sql(f"IF(node_{n} IN (@gone), NULL, {name}_{n}) AS {name}_{n}", gone=_gone(marks))
        for n in range(scope.fresh.width)
        for name in SLOT_COLUMNS
    ]
    text = f"SELECT {', '.join(ROW_SHAPE)}, @blanked FROM @fresh AS l WHERE @survives"
    return scope.with_fresh(
        query(text, blanked=blanked, fresh=scope.fresh.relation, survives=_survives(dropped))
    )


def _deletions(scope: Scope, ledger: Ledger, dropped: exp.Table) -> list[Change]:
    warehouse = scope.warehouse
    sources = warehouse.rows(query("SELECT DISTINCT source FROM @dropped", dropped=dropped))
    keys = query("SELECT d.key FROM @dropped AS d", dropped=dropped)
    erased = sql("@key IN (@keys)", key=column(tables.KEY_COLUMN), keys=keys)
    return [Change(warehouse.internal(tables.ERASED_KEYS), add=keys)] + [
        Change(warehouse.internal(stored.copy_name), remove=erased)
        for stored in ledger.tables.values()
        if (stored.number,) in sources
    ]
