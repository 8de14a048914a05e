"""Connected components by contraction: a few rounds, however long the chains."""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.identifiers.fingerprints import fingerprint
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

_HUBS = "SELECT b AS node, MIN(a) AS hub, MIN(a) <> MAX(a) AS forks FROM @edges GROUP BY b"

# Most of an identity graph is leaves, which need no rounds.
_CORE = """
    SELECT a, b FROM @edges
    WHERE b IN (SELECT node FROM @hubs WHERE forks) OR b IN (SELECT a FROM @edges)"""

# The order is shuffled anew each round, so that no numbering of the nodes is a bad one.
_HOOKS = """
    SELECT node, IF(MIN(@order_of_other) < @order_of_node, MIN_BY(other, @order_of_other), node)
               AS parent
    FROM (SELECT a AS node, b AS other FROM @edges UNION ALL SELECT b, a FROM @edges)
    GROUP BY node"""

# Any ancestor is in the same component, so the jumps need not reach a root.
_JUMPS = """
    SELECT h1.node, h4.parent AS label
    FROM @hooks AS h1 JOIN @hooks AS h2 ON h2.node = h1.parent
    JOIN @hooks AS h3 ON h3.node = h2.parent JOIN @hooks AS h4 ON h4.node = h3.parent"""

_CONTRACTED = """
    SELECT DISTINCT x.label AS a, y.label AS b
    FROM @edges AS e JOIN @labels AS x ON x.node = e.a JOIN @labels AS y ON y.node = e.b
    WHERE x.label <> y.label"""

_UNWOUND = """
    SELECT fine.node, COALESCE(coarse.label, fine.label) AS label
    FROM @fine AS fine LEFT JOIN @coarse AS coarse ON coarse.node = fine.label"""

_WITH_LEAVES = """
    SELECT node, label FROM @core
    UNION ALL
    SELECT leaf.node, COALESCE(core.label, leaf.hub)
    FROM @hubs AS leaf LEFT JOIN @core AS core ON core.node = leaf.hub
    WHERE leaf.node NOT IN (SELECT node FROM @core)"""

_MEMBERS = "SELECT node, label FROM @labels UNION DISTINCT SELECT label, label FROM @labels"


@dataclass(frozen=True)
class Components:
    """`labels` has (node, label). A label is a member, and a node with no row is its own label."""

    labels: exp.Table
    rounds: int

    def members(self) -> exp.Query:
        """`labels`, with a row for each label too."""
        return query(_MEMBERS, labels=self.labels)


def components(warehouse: Warehouse, edges: exp.Query) -> Components:
    """Of edges (a, b). Quickest where the side with fewer neighbours is `b`."""
    stored = warehouse.store("cluster_edges", edges)
    hubs = warehouse.step("cluster_hubs", query(_HUBS, edges=stored))
    left = warehouse.store("cluster_core", query(_CORE, edges=stored, hubs=hubs))
    scratch = [stored, hubs, left]

    levels: list[exp.Table] = []
    while warehouse.contents(left, limit=1):
        shuffle = len(levels) * 0x1E3779B97F4A7C1
        orders = {
            f"order_of_{name}": fingerprint([], [sql(f"{name} ^ @shuffle", shuffle=shuffle)])
            for name in ("node", "other")
        }
        hooks = warehouse.store("cluster_hooks", query(_HOOKS, edges=left, **orders))
        levels.append(warehouse.store("cluster_labels", query(_JUMPS, hooks=hooks)))
        left = warehouse.store("cluster_left", query(_CONTRACTED, edges=left, labels=levels[-1]))
        scratch += [hooks, levels[-1], left]

    core = no_rows({"node": "INT64", "label": "INT64"})
    for level in reversed(levels):
        core = query(_UNWOUND, fine=level, coarse=core)
    scratch.append(warehouse.step("cluster_unwound", core))
    labels = warehouse.store("clusters", query(_WITH_LEAVES, core=scratch[-1], hubs=hubs))
    warehouse.discard(*scratch)
    return Components(labels, len(levels))
