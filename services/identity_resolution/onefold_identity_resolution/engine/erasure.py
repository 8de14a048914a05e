"""Which identifiers an erasure names. Only their digests are kept."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.identifiers.fingerprints import erasure_digest
from onefold_common.identifiers.normalise import without_plus
from onefold_common.profiles.identifiers import identifiers
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import ErasureScope, Ledger
from onefold_common.profiles.tables import LINKS
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql
from onefold_identity_resolution.engine.verdicts import Inbox

_PROFILES = "SELECT DISTINCT bpp_user_id FROM @named WHERE bpp_user_id IS NOT NULL"

_CONDEMNED = """
    SELECT *, FALSE AS bystander
    FROM (SELECT node, type, value FROM @spellings
          UNION ALL SELECT node, type, value FROM @typed)"""

_DIGESTS = """
    SELECT *, @digest AS digest FROM @values
    UNION ALL SELECT *, @bare_digest FROM @values WHERE type IN (@phones)"""


class Erasure(NamedTuple):
    nodes: exp.Query
    digests: exp.Query  # rows for the erased table


def all_scopes(*ledgers: Ledger) -> tuple[ErasureScope, ...]:
    """The first ledger's scopes, and one for each type of each."""
    current = [scope for ledger in ledgers for scope in _scopes(Kinds(ledger)).values()]
    return tuple(dict.fromkeys([*ledgers[0].erasure_scopes, *current]))


def condemn(warehouse: Warehouse, ledger: Ledger, inbox: Inbox) -> Erasure:
    """The identifiers of the profiles that the inbox names, as `ledger` published them."""
    kinds, links = Kinds(ledger), Links(warehouse.internal(LINKS), ledger.width)
    typed = query("SELECT * FROM @rows WHERE verdict = 'erase'", rows=inbox.rows(warehouse, kinds))
    is_named = sql("node IN (SELECT t.node FROM @typed AS t)", typed=typed)
    profiles = warehouse.store(
        "erasing", query(_PROFILES, named=identifiers(warehouse, links, is_named))
    )
    is_theirs = sql("bpp_user_id IN (SELECT p.bpp_user_id FROM @profiles AS p)", profiles=profiles)
    theirs = identifiers(warehouse, links.where(is_theirs), is_theirs)
    nodes = query("SELECT t.node FROM @theirs AS t", theirs=theirs)
    spellings = Spellings.in_copies(warehouse, ledger).of_nodes(links, nodes)
    condemned = warehouse.store("condemned", query(_CONDEMNED, spellings=spellings, typed=typed))
    own = query("SELECT c.node FROM @condemned AS c", condemned=condemned)
    return Erasure(own, digest_rows(ledger, condemned))


def digest_rows(ledger: Ledger, values: exp.Table) -> exp.Query:
    """Rows for the erased table, from (type, value, bystander)."""
    kinds = Kinds(ledger)
    scopes = _scopes(kinds)
    return query(
        "SELECT DISTINCT @scope AS scope, digest, bystander FROM @digests WHERE digest <> ''",
        scope=kinds.pick(lambda kind: ledger.erasure_scopes.index(scopes[kind.name])),
        digests=with_digests(kinds, values),
    )


def with_digests(kinds: Kinds, values: exp.Table | exp.Query) -> exp.Query:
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
