"""Keeping erased people out of the links and the copies.

A row goes if it holds an erased strong identifier, or if its strongest identifier is erased.
Shared identifiers are passed over in that choice, as they are when a row is given to a person.
Those that stood on the person's rows are kept in mind as bystanders.
"""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import ROW_SHAPE, SLOT_COLUMNS
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Change, Warehouse
from onefold_common.warehouse.sql import column, query, sql, union_all
from onefold_identity_resolution.engine.erasure import digest_rows, with_digests
from onefold_identity_resolution.engine.graph import both_ways
from onefold_identity_resolution.engine.scope import Scope

_FEW_NEIGHBOURS = 20  # with more, an identifier might be a counter's or a kiosk's

_MARKS = """
    SELECT v.node, LOGICAL_OR(NOT e.bystander) AS erased
    FROM @digests AS v JOIN @erased AS e ON e.digest = v.digest WHERE @in_scope GROUP BY v.node"""

# A row that stays but names no known person may be theirs too: an order, placed with their cookie.
_SUSPECTS = """
    SELECT source, key, LOGICAL_OR(erased AND (is_strong OR turn = 1)) AS goes
    FROM (SELECT m.source, m.key, k.node IS NOT NULL AS erased, m.type IN (@strong) AS is_strong,
                 ROW_NUMBER() OVER (PARTITION BY m.key ORDER BY m.turn) AS turn
          FROM @mentions AS m LEFT JOIN @marks AS k ON k.node = m.node
          WHERE COALESCE(k.erased, m.node NOT IN (@nameless)))
    GROUP BY source, key HAVING goes OR NOT LOGICAL_OR(is_strong)"""

_NAMELESS = "SELECT n.node FROM @notes AS n WHERE n.bpp_user_id IS NULL"

_ON_ROWS = "SELECT node FROM @mentions WHERE key IN (SELECT r.key FROM @rows AS r)"

_UNMARKED = """
    SELECT DISTINCT node FROM @on_rows
    WHERE node NOT IN (SELECT k.node FROM @marks AS k) AND node NOT IN (@nameless)"""

# Rows that arrive after an erasure can show more of the person's identifiers: their history, say.
# One that already has a profile is theirs only if it stands on a row that goes.
_THEIRS_ALONE = """
    SELECT DISTINCT type, value, FALSE AS bystander FROM @values WHERE node IN (
        SELECT node FROM @all_pairs WHERE node IN (SELECT u.node FROM @unmarked AS u)
        GROUP BY node HAVING COUNT(DISTINCT other) <= @few)
      AND (node IN (@on_dropped_rows) OR node NOT IN (@published))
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

    nameless = query(_NAMELESS, notes=warehouse.internal(tables.NOTES))
    values = values_in(scope)
    while True:
        marks, suspects = _judge(scope, kinds, values, union_all([erased, *found]), nameless)
        dropped = query("SELECT source, key FROM @suspects WHERE goes", suspects=suspects)
        if not warehouse.contents(suspects, limit=1):
            break
        on_rows = _on_rows(scope, suspects)
        unmarked = warehouse.store(
            "unmarked", query(_UNMARKED, on_rows=on_rows, marks=marks, nameless=nameless)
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
                on_dropped_rows=_on_rows(scope, dropped),
                published=scope.old().mentions(),
                marks=marks,
                strong=kinds.strong,
                few=_FEW_NEIGHBOURS,
            ),
        )
        if not warehouse.contents(theirs, limit=1):
            break
        found.append(digest_rows(ledger, theirs))

    sources = warehouse.rows(query("SELECT DISTINCT source FROM @dropped", dropped=dropped))
    if not sources:
        return KeptOut(_without(scope, marks, dropped), [])
    name = kinds.pick(lambda kind: kind.name)
    on_dropped = _on_rows(scope, dropped)
    blocks = query(_BYSTANDERS, name=name, values=values, marks=marks, on_dropped_rows=on_dropped)
    changes = _deletions(warehouse, ledger, dropped, {source for (source,) in sources})
    if found:
        changes.append(Change(warehouse.internal(tables.ERASED), add=union_all(found)))
    return KeptOut(_without(scope, marks, dropped), changes, blocks)


def _judge(
    scope: Scope, kinds: Kinds, values: exp.Table, erased: exp.Query, nameless: exp.Query
) -> tuple[exp.Table, exp.Table]:
    """The erased and the bystanders (node, erased), and the rows (source, key, goes) in doubt."""
    fresh = scope.fresh
    in_scope = kinds.pick(
        lambda kind: sql("e.scope IN (@ours)", ours=kinds.erasure_scopes(kind) or [-1]), "v.type"
    )
    marks = scope.warehouse.store(
        "marks",
        query(_MARKS, digests=with_digests(kinds, values), erased=erased, in_scope=in_scope),
    )
    mentions = fresh.where(sql("key IN (@keys)", keys=fresh.keys_of(_gone(marks)))).in_turn()
    suspects = query(
        _SUSPECTS, mentions=mentions, marks=marks, strong=kinds.strong, nameless=nameless
    )
    return marks, scope.warehouse.store("suspects", suspects)


def _on_rows(scope: Scope, rows: exp.Table | exp.Query) -> exp.Query:
    return query(_ON_ROWS, mentions=scope.fresh.mentions("key"), rows=rows)


def _gone(marks: exp.Table) -> exp.Query:
    return query("SELECT k.node FROM @marks AS k WHERE k.erased", marks=marks)


def _survives(dropped: exp.Query) -> exp.Expr:
    return sql("key NOT IN (SELECT d.key FROM @dropped AS d)", dropped=dropped)


def _without(scope: Scope, marks: exp.Table, dropped: exp.Query) -> Scope:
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


def _deletions(
    warehouse: Warehouse, ledger: Ledger, dropped: exp.Query, sources: set[int]
) -> list[Change]:
    keys = query("SELECT d.key FROM @dropped AS d", dropped=dropped)
    erased = sql("@key IN (@keys)", key=column(tables.KEY_COLUMN), keys=keys)
    return [Change(warehouse.internal(tables.ERASED_KEYS), add=keys)] + [
        Change(warehouse.internal(stored.copy_name), remove=erased)
        for stored in ledger.tables.values()
        if stored.number in sources
    ]
