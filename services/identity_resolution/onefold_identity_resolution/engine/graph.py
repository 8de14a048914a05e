"""The identifiers and pairs that the rules work on."""

from collections import Counter
from dataclasses import dataclass

from sqlglot import exp

from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query

_NODES = """
    SELECT node, ANY_VALUE(type) AS type, COUNT(*) AS mentions, MIN(proof) <> MAX(proof) AS collides
    FROM @mentions GROUP BY node"""

_UNBLOCKED = """
    SELECT * FROM @pairs
    WHERE a NOT IN (SELECT node FROM @verdicts WHERE verdict = 'block')
      AND b NOT IN (SELECT node FROM @verdicts WHERE verdict = 'block')"""

_BOTH_WAYS = """
    SELECT a AS node, a_type AS type, b AS other, b_type AS other_type, last_seen FROM @pairs
    UNION ALL SELECT b, b_type, a, a_type, last_seen FROM @pairs"""


class HashCollision(Exception):
    """Two values share a key. The run starts again with a stronger hash."""


@dataclass(frozen=True)
class Graph:
    warehouse: Warehouse
    kinds: Kinds
    links: Links
    nodes: exp.Table  # node, type, mentions, collides
    pairs: exp.Table  # a, b, a_type, b_type, last_seen; repeats are possible
    verdicts: exp.Table | exp.Query  # node, verdict
    most_alike: int  # the most devices, or identifiers of one type, on a row


def build_graph(
    warehouse: Warehouse, ledger: Ledger, links: Links, verdicts: exp.Table | exp.Query
) -> Graph:
    kinds = Kinds(ledger)
    stored = warehouse.store_all({
        "nodes": query(_NODES, mentions=links.mentions("type", "proof")),
        "pairs": unblocked_pairs(links, verdicts),
    })  # fmt: skip
    alike = Counter(
        (name, "" if kind.role == "device" else kind.name)
        for name, table in ledger.tables.items()
        for _, kind in kinds.slots(table.table)
    )
    most_alike = max(alike.values(), default=1)
    return Graph(warehouse, kinds, links, stored["nodes"], stored["pairs"], verdicts, most_alike)


def unblocked_pairs(links: Links, verdicts: exp.Table | exp.Query) -> exp.Query:
    """A blocked value counts for nothing, like junk."""
    return query(_UNBLOCKED, pairs=links.pairs("last_seen"), verdicts=verdicts)


def both_ways(pairs: exp.Table | exp.Query) -> exp.Query:
    """(node, type, other, other_type, last_seen)."""
    return query(_BOTH_WAYS, pairs=pairs)


def without(pairs: exp.Table, aside: exp.Table) -> exp.Query:
    return query(
        """SELECT * FROM @pairs
           WHERE a NOT IN (SELECT node FROM @aside) AND b NOT IN (SELECT node FROM @aside)""",
        pairs=pairs,
        aside=aside,
    )
