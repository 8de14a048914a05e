"""Erasing people, and keeping them out.

Only digests are kept. A row goes if it holds an erased strong identifier, or if its strongest
identifier is erased. Bystanders, the shared identifiers that stood on the person's rows, are
passed over in that choice, as they were when the rows were given to the person.
"""

from dataclasses import dataclass, replace

from sqlglot import exp

from onefold_common.identifiers.fingerprints import erasure_digest
from onefold_common.identifiers.normalise import without_plus
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import ROW_SHAPE, SLOT_COLUMNS, Links
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import ErasureScope, Ledger
from onefold_common.profiles.tables import IDENTIFIERS, LINKS
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import named, query, sql
from onefold_identity_resolution.engine.scope import Scope
from onefold_identity_resolution.engine.verdicts import Inbox

_THEIRS = """
    WITH profiles AS (
        SELECT bpp_user_id FROM @identifiers
        WHERE node IN (SELECT t.node FROM @typed AS t) AND bpp_user_id IS NOT NULL)
    SELECT node, bpp_user_id IS NULL AS bystander FROM @identifiers
    WHERE bpp_user_id IN (SELECT * FROM profiles) OR bpp_user_id IS NULL AND node IN (
        SELECT m.node FROM @mentions AS m WHERE m.bpp_user_id IN (SELECT * FROM profiles))"""

_CONDEMNED = """
    SELECT node, type, value, bystander FROM @theirs AS t JOIN @spellings AS s USING (node)
    UNION ALL SELECT node, type, value, FALSE FROM @typed"""

_DIGESTS = """
    SELECT *, @digest AS digest FROM @values
    UNION ALL SELECT *, @bare_digest FROM @values WHERE type IN (@phones)"""

_MARKS = """
    SELECT v.node, LOGICAL_OR(NOT e.bystander) AS erased
    FROM @digests AS v JOIN @erased AS e ON e.digest = v.digest WHERE @in_scope GROUP BY v.node"""

_DROPPED = """
    SELECT DISTINCT source, key
    FROM (SELECT m.source, m.key, k.erased, m.type IN (@strong) AS is_strong,
                 ROW_NUMBER() OVER (PARTITION BY m.key ORDER BY m.turn) AS turn
          FROM @mentions AS m LEFT JOIN @marks AS k ON k.node = m.node WHERE k.erased IS NOT FALSE)
    WHERE erased AND (is_strong OR turn = 1)"""


@dataclass(frozen=True)
class Erasure:
    nodes: exp.Query
    digests: exp.Query  # rows for the erased table


def all_scopes(ledger: Ledger) -> tuple[ErasureScope, ...]:
    """The ledger's scopes, and one for each of its types."""
    return tuple(dict.fromkeys([*ledger.erasure_scopes, *_scopes(Kinds(ledger)).values()]))


def condemn(warehouse: Warehouse, ledger: Ledger, inbox: Inbox) -> Erasure:
    """The identifiers of the profiles that the inbox names, as `ledger` published them."""
    kinds, links = Kinds(ledger), Links(warehouse.internal(LINKS), ledger.width)
    typed = query("SELECT * FROM @rows WHERE verdict = 'erase'", rows=inbox.rows(warehouse, kinds))
    theirs = warehouse.store(
        "theirs",
        query(
            _THEIRS,
            typed=typed,
            identifiers=warehouse.internal(IDENTIFIERS),
            mentions=links.mentions("bpp_user_id"),
        ),
    )
    nodes = query("SELECT t.node FROM @theirs AS t", theirs=theirs)
    spellings = Spellings.in_copies(warehouse, ledger).of_nodes(links, nodes)
    condemned = warehouse.store(
        "condemned", query(_CONDEMNED, theirs=theirs, spellings=spellings, typed=typed)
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


def keep_out(
    scope: Scope, kinds: Kinds, spellings: Spellings, erased: exp.Table | exp.Query
) -> tuple[Scope, exp.Table]:
    """The scope without erased people, and the (source, key) of the rows that must go."""
    warehouse, fresh = scope.warehouse, scope.fresh
    keys = query("SELECT l.key FROM @fresh AS l", fresh=fresh.relation)
    values = warehouse.store("values", spellings.every(keys=keys if scope.superseded else None))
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
    suspect = sql("key IN (@keys)", keys=fresh.keys_of(gone))
    dropped = warehouse.store(
        "dropped",
        query(
            _DROPPED,
            mentions=replace(fresh, relation=fresh.select(suspect)).in_turn(),
            marks=marks,
            strong=kinds.strong,
        ),
    )
    blanked = [
        named(sql(f"IF(node_{slot} IN (@gone), NULL, {name}_{slot})", gone=gone), f"{name}_{slot}")
        for slot in range(fresh.width)
        for name in SLOT_COLUMNS
    ]
    remaining = query(
        f"""SELECT {", ".join(ROW_SHAPE)}, @blanked FROM @fresh AS l
            WHERE key NOT IN (SELECT d.key FROM @dropped AS d)""",
        blanked=blanked,
        fresh=fresh.relation,
        dropped=dropped,
    )
    warehouse.discard(values)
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
