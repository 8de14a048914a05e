"""Erasing people, and keeping them out.

Only digests are kept. A row goes if it holds an erased strong identifier, or if its strongest
identifier is erased. Bystanders, the shared identifiers that stood on the person's rows, are
passed over in that choice, as they were when the rows were given to the person.
"""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.identifiers.fingerprints import erasure_digest
from onefold_common.identifiers.normalise import without_plus
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import FIELDS_PER_TYPE, ROW_SHAPE, SLOT_SHAPE, Links
from onefold_common.profiles.state import ErasureScope, Ledger
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import named, query, sql
from onefold_identity_resolution.engine.scope import Scope

_CONDEMNED = """
    WITH typed AS (SELECT node, type, value FROM @inbox WHERE verdict = 'erase'),
    profiles AS (SELECT bpp_user_id FROM @identifiers
                 WHERE node IN (SELECT node FROM typed) AND bpp_user_id IS NOT NULL),
    own AS (SELECT node FROM @identifiers WHERE bpp_user_id IN (SELECT * FROM profiles)),
    nameless AS (SELECT node FROM @identifiers WHERE bpp_user_id IS NULL)
    SELECT DISTINCT node, type, value, node IN (SELECT node FROM nameless) AS bystander
    FROM (SELECT node, type, value FROM @mentions
          WHERE node IN (SELECT node FROM own)
             OR bpp_user_id IN (SELECT * FROM profiles) AND node IN (SELECT node FROM nameless)
          UNION ALL SELECT * FROM typed)"""

_DIGESTS = """
    SELECT *, @digest AS digest FROM @values
    UNION ALL SELECT *, @bare_digest FROM @values WHERE type IN (@phones)"""

_MARKS = """
    SELECT v.node, LOGICAL_OR(NOT e.bystander) AS erased
    FROM @digests AS v JOIN @erased AS e ON e.digest = v.digest WHERE @in_scope GROUP BY v.node"""

_DROPPED = """
    SELECT DISTINCT source, key
    FROM (SELECT m.source, m.key, k.erased, m.type IN (@strong) AS is_strong,
                 ROW_NUMBER() OVER (
                     PARTITION BY m.key ORDER BY MOD(m.field, @per_type), m.value) AS place
          FROM @mentions AS m LEFT JOIN @marks AS k ON k.node = m.node
          WHERE k.erased IS NOT FALSE AND m.key IN (SELECT key FROM @suspects))
    WHERE erased AND (is_strong OR place = 1)"""


@dataclass(frozen=True)
class Erasure:
    nodes: exp.Query
    digests: exp.Query  # rows for the erased table


def with_current_scopes(ledger: Ledger) -> Ledger:
    scopes = dict.fromkeys([*ledger.erasure_scopes, *_scopes(Kinds(ledger)).values()])
    return ledger.model_copy(update={"erasure_scopes": tuple(scopes)})


def condemn(
    warehouse: Warehouse, ledger: Ledger, inbox: exp.Query, identifiers: exp.Table, stored: Links
) -> Erasure:
    """The identifiers of the profiles that the inbox names."""
    kinds = Kinds(ledger)
    condemned = warehouse.store(
        "condemned",
        query(
            _CONDEMNED,
            inbox=inbox,
            identifiers=identifiers,
            mentions=stored.mentions("type", "value", "bpp_user_id"),
        ),
    )
    scopes = _scopes(kinds)
    return Erasure(
        query("SELECT c.node FROM @condemned AS c WHERE NOT c.bystander", condemned=condemned),
        query(
            "SELECT DISTINCT @scope AS scope, digest, bystander FROM @digests WHERE digest <> ''",
            scope=kinds.pick(lambda kind: ledger.erasure_scopes.index(scopes[kind.name])),
            digests=_digests(kinds, condemned),
        ),
    )


def keep_out(scope: Scope, kinds: Kinds, erased: exp.Table | exp.Query) -> tuple[Scope, exp.Table]:
    """The scope without erased people, and the (source, key) of the rows that must go."""
    warehouse, fresh = scope.warehouse, scope.fresh
    values = query("SELECT DISTINCT * FROM @mentions", mentions=fresh.mentions("type", "value"))
    marks = warehouse.store(
        "marks",
        query(
            _MARKS,
            digests=_digests(kinds, values),
            erased=erased,
            in_scope=kinds.pick(
                lambda kind: sql("e.scope IN (@ours)", ours=kinds.erasure_scopes(kind) or [-1]),
                "v.type",
            ),
        ),
    )
    gone = query("SELECT k.node FROM @marks AS k WHERE k.erased", marks=marks)
    dropped = warehouse.store(
        "dropped",
        query(
            _DROPPED,
            mentions=fresh.mentions("source", "key", "type", "field", "value"),
            marks=marks,
            suspects=fresh.select(fresh.holds(gone)),
            strong=kinds.strong,
            per_type=FIELDS_PER_TYPE,
        ),
    )
    blanked = [
        named(sql(f"IF(node_{slot} IN (@gone), NULL, {name}_{slot})", gone=gone), f"{name}_{slot}")
        for slot in range(fresh.width)
        for name in SLOT_SHAPE
    ]
    remaining = query(
        f"""SELECT {", ".join(ROW_SHAPE)}, @blanked FROM @fresh AS l
            WHERE key NOT IN (SELECT d.key FROM @dropped AS d)""",
        blanked=blanked,
        fresh=fresh.relation,
        dropped=dropped,
    )
    return scope.with_fresh(remaining), dropped


def _digests(kinds: Kinds, values: exp.Table | exp.Query) -> exp.Query:
    return query(
        _DIGESTS,
        values=values,
        digest=erasure_digest(kinds.comparable()),
        bare_digest=erasure_digest(without_plus(sql("value"))),
        phones=kinds.phones,
    )


def _scopes(kinds: Kinds) -> dict[str, ErasureScope]:
    return {
        name: ErasureScope(type_name=name, format=kind.format, columns=kinds.columns_of(kind))
        for name, kind in kinds.types.items()
    }
