"""The picture of a profile: its identifiers in columns, by distance from a central one."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from onefold_common.contracts.profiles import Identifier, Link, Profile, ProfileIdentifier

NODES_DRAWN = 16
NODE_WIDTH, NODE_HEIGHT = 250, 48
_ROOTS_TRIED = 8
_COLUMN, _ROW, _MARGIN = NODE_WIDTH + 210, NODE_HEIGHT + 16, 44

_Key = tuple[str, str]


@dataclass(frozen=True)
class Node:
    identifier: ProfileIdentifier
    x: int
    y: int  # of its middle
    parent: "Node | None"
    link: Link | None  # to its parent


@dataclass(frozen=True)
class Edge:
    link: Link
    path: str
    joins: Node | None  # that this link brought in; None if it only confirms others


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    width: int
    height: int


def draw_graph(profile: Profile) -> Graph:
    members = {_key(identifier): identifier for identifier in profile.identifiers}
    neighbours: dict[_Key, dict[_Key, Link]] = defaultdict(dict)
    for link in profile.links:
        neighbours[_key(link.left)].setdefault(_key(link.right), link)
        neighbours[_key(link.right)].setdefault(_key(link.left), link)
    ranked = list(members)
    walks = [_walk([root, *ranked], neighbours) for root in ranked[:_ROOTS_TRIED]]
    depths, parents = min(walks, key=lambda walk: max(walk[0].values()))

    rows = Counter(depths.values())
    height = max(rows.values()) * _ROW
    placed: Counter[int] = Counter()
    nodes: dict[_Key, Node] = {}
    for key, depth in depths.items():
        y = round(height * (placed[depth] + 0.5) / rows[depth])
        parent = parents[key]
        via = (nodes[parent], neighbours[key][parent]) if parent else (None, None)
        nodes[key] = Node(members[key], 1 + depth * _COLUMN, y, *via)
        placed[depth] += 1

    order = list(nodes)
    edges = [
        Edge(
            neighbours[start][end],
            _path(nodes[start], nodes[end]),
            nodes[end] if parents[end] == start else None,
        )
        for place, start in enumerate(order)
        for end in order[place + 1 :]
        if end in neighbours[start]
    ]
    width = max(depths.values()) * _COLUMN + NODE_WIDTH + _MARGIN
    return Graph(list(nodes.values()), edges, width, height)


def _walk(
    ranked: list[_Key], neighbours: dict[_Key, dict[_Key, Link]]
) -> tuple[dict[_Key, int], dict[_Key, _Key | None]]:
    """Breadth first, the strongest first, until the picture is full."""
    depths: dict[_Key, int] = {}
    parents: dict[_Key, _Key | None] = {}
    for root in ranked:
        waiting: list[tuple[_Key, _Key | None]] = [(root, None)]
        for key, parent in waiting:
            if key not in depths and len(depths) < NODES_DRAWN:
                depths[key], parents[key] = depths[parent] + 1 if parent else 0, parent
                waiting += [(other, key) for other in ranked if other in neighbours[key]]
    return depths, parents


def _path(start: Node, end: Node) -> str:
    x = start.x + NODE_WIDTH
    if end.x == start.x:
        bulge = x + min(_MARGIN + 8, 16 + abs(end.y - start.y) // 8)
        return f"M{x} {start.y}C{bulge} {start.y} {bulge} {end.y} {x} {end.y}"
    level = x + 60  # from here on it runs straight, under its label
    return f"M{x} {start.y}C{x + 30} {start.y} {x + 30} {end.y} {level} {end.y}H{end.x}"


def _key(identifier: Identifier) -> _Key:
    return identifier.type, identifier.value
