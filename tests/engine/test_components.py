import random

import pytest

from onefold_common.warehouse.literals import literal_rows
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine import components as clustering
from onefold_identity_resolution.engine.components import components
from tests.engine import model
from tests.engine.workbench import partition


@pytest.mark.parametrize("hops", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_components_of_a_random_graph(seed, hops, monkeypatch):
    monkeypatch.setattr(clustering, "_has_many_leaves", lambda *_: hops)
    rng = random.Random(seed)
    edges = [tuple(rng.sample(range(-300, 300), 2)) for _ in range(120 * (seed + 1))]
    edges += [(b, a) for a, b in edges[:20]] + [(a, a) for a, _ in edges[20:40]] + edges[40:60]
    nodes = {node for edge in edges for node in edge}
    with open_warehouse(None) as warehouse:
        found = components(warehouse, literal_rows(warehouse, {"a": "INT64", "b": "INT64"}, edges))
        labels = dict(warehouse.rows(query("SELECT node, label FROM @l", l=found.labels)))
    everyone = {node: labels.get(node, node) for node in nodes}
    assert all(everyone[label] == label for label in everyone.values())
    assert partition(everyone) == set(model.components(nodes, edges).values())


def test_a_long_chain_in_order_takes_few_rounds():
    chain = query("SELECT n AS a, n + 1 AS b FROM UNNEST(GENERATE_ARRAY(1, 20000)) AS n")
    with open_warehouse(None) as warehouse:
        found = components(warehouse, chain)
        counting = query("SELECT COUNT(*), COUNT(DISTINCT label) FROM @l", l=found.members())
        assert warehouse.rows(counting) == [(20001, 1)]
    assert found.rounds <= 12
