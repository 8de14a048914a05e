"""Keeping erased people out of the links and the copies."""

from collections.abc import Callable
from typing import NamedTuple

from sqlglot import exp

from onefold_common.profiles import tables
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import ROW_SHAPE, SLOT_COLUMNS
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Change
from onefold_common.warehouse.sql import column, query, sql
from onefold_identity_resolution.engine.erasure import digest_rows, with_digests
from onefold_identity_resolution.engine.resolution import Resolution
from onefold_identity_resolution.engine.returning import Returning, judge
from onefold_identity_resolution.engine.scope import Scope

_MARKS = """
    SELECT v.node, ANY_VALUE(v.type) AS type, MIN(v.value) AS value,
           LOGICAL_OR(NOT e.bystander) AS erased
    FROM @digests AS v JOIN @erased AS e ON e.digest = v.digest WHERE @in_scope GROUP BY v.node"""

_BLOCKS = "SELECT node, 'block' AS verdict, @name AS type_name, value FROM @values WHERE @wanted"

_NEWS = """
    SELECT node, FALSE AS bystander, FALSE AS released FROM @gone WHERE newly
    UNION ALL SELECT node, TRUE, TRUE FROM @released
    UNION ALL SELECT DISTINCT node, TRUE, FALSE FROM @bystanders"""

_SPELLED = "SELECT * FROM @news AS n JOIN @spellings AS s USING (node)"

_WITHOUT = f"""
    SELECT {", ".join(ROW_SHAPE)}, @blanked FROM @fresh AS l
    WHERE key NOT IN (SELECT d.key FROM @dropped AS d)"""

# Resolves a scope with all that it can change, under some more blocks.
Trial = Callable[[Scope, exp.Query], tuple[Scope, Resolution]]


class KeptOut(NamedTuple):
    scope: Scope
    changes: list[Change]
    blocks: exp.Query | None = None  # node, verdict, type_name, value; None if no row had to go


def keep_out(
    scope: Scope, ledger: Ledger, erased: exp.Query, users: exp.Table | None, try_out: Trial
) -> KeptOut:
    """`erased` has the rows of the erased table, those of this run included.

    A bystander is blocked: with the person's rows gone it might no longer count as shared, and
    would then merge the strangers who remain.
    """
    warehouse, kinds = scope.warehouse, Kinds(ledger)
    spellings = Spellings.in_copies(warehouse, ledger, exact=True)
    marks = _marks(scope, spellings, erased)
    if not warehouse.rows(query("SELECT node FROM @marks WHERE erased LIMIT 1", marks=marks)):
        return KeptOut(scope, [])

    name = kinds.pick(lambda kind: kind.name)
    earlier = query(_BLOCKS, name=name, values=marks, wanted=sql("NOT erased"))
    scope, trial = try_out(scope, earlier)
    returning = judge(scope, trial, marks, users)
    news = warehouse.store("news", query(_NEWS, **returning._asdict()))
    spelled = spellings.of_nodes(scope.fresh, query("SELECT n.node FROM @news AS n", news=news))
    values = warehouse.store("values", query(_SPELLED, news=news, spellings=spelled))

    released = query("SELECT * FROM @values WHERE released", values=values)
    digests = query("SELECT r.digest FROM @rows AS r", rows=with_digests(kinds, released))
    noted = Change(
        warehouse.internal(tables.ERASED),
        remove=sql("digest IN (@digests)", digests=digests),
        add=digest_rows(ledger, values),
    )
    deletions = _deletions(scope, ledger, returning.dropped)
    blocks = query(_BLOCKS, name=name, values=values, wanted=sql("bystander AND NOT released"))
    return KeptOut(_without(scope, returning), [noted, *deletions], blocks if deletions else None)


def _marks(scope: Scope, spellings: Spellings, erased: exp.Query) -> exp.Table:
    """(node, type, value, erased) of the scope's erased identifiers and bystanders."""
    kinds = spellings.kinds
    keys = query("SELECT l.key FROM @fresh AS l", fresh=scope.fresh.relation)
    values = scope.warehouse.store(
        "values", spellings.every(keys=keys if scope.superseded else None)
    )
    in_scope = kinds.pick(
        lambda kind: sql("e.scope IN (@ours)", ours=kinds.erasure_scopes(kind) or [-1]), "v.type"
    )
    marks = query(_MARKS, digests=with_digests(kinds, values), erased=erased, in_scope=in_scope)
    return scope.warehouse.store("marks", marks)


def _without(scope: Scope, returning: Returning) -> Scope:
    """Other people's rows stay, less any erased identifier that they hold."""
    gone = query("SELECT g.node FROM @gone AS g", gone=returning.gone)
    blanked = [
        sql(f"IF(node_{n} IN (@gone), NULL, {name}_{n}) AS {name}_{n}", gone=gone)
        for n in range(scope.fresh.width)
        for name in SLOT_COLUMNS
    ]
    return scope.with_fresh(
        query(_WITHOUT, blanked=blanked, fresh=scope.fresh.relation, dropped=returning.dropped)
    )


def _deletions(scope: Scope, ledger: Ledger, dropped: exp.Table) -> list[Change]:
    warehouse = scope.warehouse
    sources = warehouse.rows(query("SELECT DISTINCT source FROM @dropped", dropped=dropped))
    if not sources:
        return []
    keys = query("SELECT d.key FROM @dropped AS d", dropped=dropped)
    erased = sql("@key IN (@keys)", key=column(tables.KEY_COLUMN), keys=keys)
    return [Change(warehouse.internal(tables.ERASED_KEYS), add=keys)] + [
        Change(warehouse.internal(stored.copy_name), remove=erased)
        for stored in ledger.tables.values()
        if (stored.number,) in sources
    ]
