"""Connected components by contraction: a few rounds, however long the chains."""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.identifiers.fingerprints import fingerprint
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

# Most of an identity graph is leaves, which need no rounds.
_HUBS = """
    SELECT *, forks OR node IN (SELECT a FROM @edges) AS in_core
    FROM (SELECT b AS node, MIN(a) AS hub, MIN(a) <> MAX(a) AS forks FROM @edges GROUP BY b)"""

_CORE = """
    SELECT hub AS a, node AS b FROM @hubs WHERE in_core AND NOT forks
    UNION ALL SELECT a, b FROM @edges WHERE b IN (SELECT node FROM @hubs WHERE forks)"""

# The order is that of a hash, so that no numbering of the nodes is a bad one.
_HOOKS = """
    SELECT node, MIN_BY(IF(@order_of_other < @order_of_node, other, node), @order_of_other)
               AS parent
    FROM (SELECT a AS node, b AS other FROM @edges UNION ALL SELECT b, a FROM @edges)
    GROUP BY node"""

# Any ancestor is in the same component, so the jumps need not reach a root.
_JUMPS = """
    WITH jumped AS (
        SELECT own.node, above.parent
        FROM @hooks AS own JOIN @hooks AS above ON above.node = own.parent)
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
    SELECT h.node, COALESCE(moved.label, h.hub) AS label
    FROM @hubs AS h LEFT JOIN moved ON moved.node = h.hub
    UNION ALL
    SELECT * FROM moved WHERE node NOT IN (SELECT node FROM @hubs WHERE in_core)"""

_MEMBERS = "SELECT node, label FROM @labels UNION DISTINCT SELECT label, label FROM @labels"


@dataclass(frozen=True)
class Components:
    """`labels` has (node, label). A label is a member, and a node with no row is its own label."""

    labels: exp.Table
    rounds: int

    def members(self) -> exp.Query:
        """`labels`, with a row for each label too."""
        return query(_MEMBERS, labels=self.labels)


def components(warehouse: Warehouse, edges: exp.Table | exp.Query) -> Components:
    """Of edges (a, b), read several times. Quickest if `b` is the side with fewer neighbours."""
    hubs = warehouse.step("cluster_hubs", query(_HUBS, edges=edges))
    left = warehouse.store("cluster_core", query(_CORE, edges=edges, hubs=hubs))
    scratch = [hubs, left]

    orders = {f"order_of_{name}": fingerprint([], [sql(name)]) for name in ("node", "other")}
    levels: list[exp.Table] = []
    while warehouse.contents(left, limit=1):
        hooks = warehouse.store("cluster_hooks", query(_HOOKS, edges=left, **orders))
        levels.append(warehouse.store("cluster_labels", query(_JUMPS, hooks=hooks)))
        left = warehouse.store("cluster_left", query(_CONTRACTED, edges=left, labels=levels[-1]))
        scratch += [hooks, levels[-1], left]

    core = no_rows({"node": "INT64", "label": "INT64"})
    for level in reversed(levels):
        core = query(_UNWOUND, fine=level, coarse=core)
    labels = warehouse.store("clusters", query(_WITH_LEAVES, core=core, hubs=hubs))
    warehouse.discard(*scratch)
    return Components(labels, len(levels))
