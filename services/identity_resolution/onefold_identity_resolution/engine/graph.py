"""The identifiers and pairs that the rules work on."""

from collections import Counter
from typing import NamedTuple

from sqlglot import exp

from onefold_common.identifiers.fingerprints import PROOF_BITS
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links, of_slot
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, union_all

# A weak identifier's hub is a strong one from its rows. Most have only that one to follow.
_NODES = """
    SELECT node, CAST(MIN(typed_proof) >> @proof_bits AS SMALLINT) AS type,
           CAST(LEAST(COUNT(*), 2000000000) AS INT) AS mentions,
           MIN(typed_proof) <> MAX(typed_proof) AS collides,
           MIN(hub) AS hub, MIN(hub) <> MAX(hub) AS forks
    FROM @mentions GROUP BY node"""

_WITHOUT = """
    SELECT * FROM @pairs
    WHERE a NOT IN (SELECT x.node FROM @aside AS x) AND b NOT IN (SELECT x.node FROM @aside AS x)"""

_BOTH_WAYS = """
    SELECT a AS node, a_type AS type, b AS other, b_type AS other_type, last_seen FROM @pairs
    UNION ALL SELECT b, b_type, a, a_type, last_seen FROM @pairs"""


class HashCollision(Exception):
    """Two values share a key. The run starts again with a stronger hash."""


class Graph(NamedTuple):
    warehouse: Warehouse
    kinds: Kinds
    links: Links
    spellings: Spellings
    nodes: exp.Table  # node, type, mentions, collides, hub, forks
    pairs: exp.Table  # a, b, a_type, b_type, last_seen; repeats are possible
    verdicts: exp.Table | exp.Query  # node, verdict
    most_alike: int  # the most devices, or identifiers of one type, on a row


def build_graph(
    warehouse: Warehouse,
    ledger: Ledger,
    links: Links,
    spellings: Spellings,
    verdicts: exp.Table | exp.Query,
) -> Graph:
    kinds = Kinds(ledger)
    mentions = union_all([_with_hub(links, slot, kinds) for slot in range(links.width)])
    nodes, pairs = warehouse.store_all({
        "nodes": query(_NODES, mentions=mentions, proof_bits=PROOF_BITS),
        "pairs": unblocked_pairs(links, verdicts),
    }).values()  # fmt: skip
    alike = Counter(
        (name, "" if kind.role == "device" else kind.name)
        for name, table in ledger.tables.items()
        for _, kind in kinds.slots(table.table)
    )
    most_alike = max(alike.values(), default=1)
    return Graph(warehouse, kinds, links, spellings, nodes, pairs, verdicts, most_alike)


def unblocked_pairs(links: Links, verdicts: exp.Table | exp.Query) -> exp.Query:
    """A blocked value counts for nothing, like junk."""
    blocked = query("SELECT node FROM @verdicts WHERE verdict = 'block'", verdicts=verdicts)
    return without(links.pairs("last_seen"), blocked)


def both_ways(pairs: exp.Table | exp.Query) -> exp.Query:
    """(node, type, other, other_type, last_seen)."""
    return query(_BOTH_WAYS, pairs=pairs)


def without(pairs: exp.Table | exp.Query, aside: exp.Table | exp.Query) -> exp.Query:
    return query(_WITHOUT, pairs=pairs, aside=aside)


def _with_hub(links: Links, slot: int, kinds: Kinds) -> exp.Query:
    hubs = " ".join(
        f"WHEN {of_slot('type', earlier)} IN (@strong) THEN node_{earlier}"
        for earlier in range(slot)
    )
    return query(
        f"""SELECT node_{slot} AS node, {of_slot("typed_proof", slot)} AS typed_proof,
                   CASE WHEN {of_slot("type", slot)} IN (@strong) THEN CAST(NULL AS INT64) {hubs}
                   END AS hub
            FROM @links AS l WHERE node_{slot} IS NOT NULL""",
        links=links.relation,
        strong=kinds.strong,
    )
