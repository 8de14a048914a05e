"""Connected components by contraction: a few rounds, however long the chains."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.identifiers.fingerprints import fingerprint
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

_ONE_IN = 61
_MANY_LEAVES = 10_000
_SHAPE = {"node": "INT64", "label": "INT64"}

# The edges, and how many of a sample end in a leaf.
_SAMPLE = """
    SELECT (SELECT COUNT(*) FROM @edges AS e) AS size, COUNT(*) AS leaves FROM @edges AS e
    WHERE MOD(b, @one_in) = 0 AND b NOT IN (SELECT a FROM @edges AS e WHERE MOD(a, @one_in) = 0)"""

# Most of an identity graph is shallow trees, which two hops flatten without any round.
_HOPS = """
    WITH hubs AS (SELECT b AS node, MIN(a) AS hub, MIN(a) <> MAX(a) AS forks FROM @edges GROUP BY b)
    SELECT own.*, COALESCE(above.hub, own.hub) AS top
    FROM hubs AS own LEFT JOIN hubs AS above ON above.node = own.hub"""

# What the hops leave apart: tops that have a hub themselves, and the other edges of a fork.
_CORE = """
    SELECT hub AS a, node AS b FROM @hops WHERE node IN (SELECT top FROM @hops WHERE top <> hub)
    UNION ALL
    SELECT COALESCE(h.top, f.a), f.b
    FROM (SELECT e.a, h.top AS b FROM @edges AS e JOIN @hops AS h ON h.node = e.b
          WHERE h.forks AND e.a <> h.hub AND e.a <> h.top) AS f
    LEFT JOIN @hops AS h ON h.node = f.a WHERE COALESCE(h.top, f.a) <> f.b"""

# Each node hooks to its least neighbour, in the order of a hash, so that no numbering is a bad one.
# Any ancestor is in the same component, so the jumps need not reach a root.
_LABELS = """
    WITH hooks AS (
        SELECT node, MIN_BY(IF(@order_of_other < @order_of_node, other, node), @order_of_other)
                   AS parent
        FROM (SELECT a AS node, b AS other FROM @edges UNION ALL SELECT b, a FROM @edges)
        GROUP BY node),
    jumped AS (
        SELECT own.node, above.parent
        FROM hooks AS own JOIN hooks AS above ON above.node = own.parent)
    SELECT own.node, above.parent AS label
    FROM jumped AS own JOIN jumped AS above ON above.node = own.parent"""

_CONTRACTED = """
    SELECT DISTINCT x.label AS a, y.label AS b
    FROM @edges AS e JOIN @labels AS x ON x.node = e.a JOIN @labels AS y ON y.node = e.b
    WHERE x.label <> y.label"""

_UNWOUND = """
    SELECT fine.node, COALESCE(coarse.label, fine.label) AS label
    FROM @fine AS fine LEFT JOIN @coarse AS coarse ON coarse.node = fine.label"""

_WITH_LEAVES = """
    WITH moved AS (SELECT * FROM @core WHERE node <> label)
    SELECT h.node, COALESCE(moved.label, h.top) AS label
    FROM @hops AS h LEFT JOIN moved ON moved.node = h.top
    UNION ALL
    SELECT moved.* FROM moved LEFT JOIN @hops AS h ON h.node = moved.node WHERE h.node IS NULL"""

_MEMBERS = "SELECT node, label FROM @labels UNION DISTINCT SELECT label, label FROM @labels"


class Components(NamedTuple):
    """`labels` has (node, label). A label is a member, and a node with no row is its own label."""

    labels: exp.Table | exp.Query
    rounds: int

    def members(self) -> exp.Query:
        """`labels`, with a row for each label too."""
        return query(_MEMBERS, labels=self.labels)


def components(warehouse: Warehouse, edges: exp.Table | exp.Query) -> Components:
    """Of edges (a, b), read several times. Quickest if `b` is the side with fewer neighbours."""
    sample = warehouse.store("cluster_sample", query(_SAMPLE, edges=edges, one_in=_ONE_IN))
    ((size, sampled_leaves),) = warehouse.contents(sample)
    hops, left, scratch, has_edges = None, edges, [], size > 0
    if has_edges and _has_many_leaves(size, sampled_leaves * _ONE_IN):
        hops = warehouse.store("cluster_hops", query(_HOPS, edges=edges))
        left = warehouse.store("cluster_core", query(_CORE, edges=edges, hops=hops))
        scratch = [hops, left]
        has_edges = bool(warehouse.contents(left, limit=1))

    orders = {f"order_of_{name}": fingerprint([], [sql(name)]) for name in ("node", "other")}
    levels: list[exp.Table] = []
    while has_edges:
        levels.append(warehouse.store("cluster_labels", query(_LABELS, edges=left, **orders)))
        left = warehouse.store("cluster_left", query(_CONTRACTED, edges=left, labels=levels[-1]))
        scratch.append(left)
        has_edges = bool(warehouse.contents(left, limit=1))

    rounds = len(levels)
    labels: exp.Table | exp.Query = levels.pop() if levels else no_rows(_SHAPE)
    for level in reversed(levels):
        labels = query(_UNWOUND, fine=level, coarse=labels)
    if hops:
        labels = query(_WITH_LEAVES, core=labels, hops=hops)
    if isinstance(labels, exp.Query) and (hops or levels):
        labels = warehouse.store("clusters", labels)
    warehouse.discard(*scratch, *levels)
    return Components(labels, rounds)


def _has_many_leaves(edges: int, leaves: int) -> bool:
    return leaves > max(edges / 2, _MANY_LEAVES)
