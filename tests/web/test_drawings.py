"""Figures and pictures say what the data says, at any size."""

import pytest

from onefold_common.contracts.profiles import Link, Profile, ProfileIdentifier
from onefold_gateway.web import formatting
from onefold_gateway.web.home import size_bands
from onefold_gateway.web.profile_graph import NODE_HEIGHT, NODES_DRAWN, draw_graph


@pytest.mark.parametrize(
    ("part", "whole", "text"),
    [(0, 9, "0%"), (1, 1000, "<1%"), (999, 1000, ">99%"), (9, 9, "100%"), (0, 0, "–")],
)
def test_a_share_is_never_rounded_to_all_or_none(part, whole, text):
    assert formatting.share(part, whole) == text


def test_large_figures_stay_short():
    counts = (9_999, 10_000, 999_499, 999_500, 1_250_000_000)
    assert list(map(formatting.brief, counts)) == ["9,999", "10K", "999K", "1M", "1.25B"]
    assert list(map(formatting.size, (0, 1023, 1024, 5 * 2**30))) == [
        "0 B", "1,023 B", "1.0 KiB", "5.0 GiB",
    ]  # fmt: skip


def test_every_profile_falls_in_the_band_that_names_its_size():
    bands = dict(size_bands({1: 7, 5: 1, 6: 2, 10: 3, 11: 4, 200: 5, 201: 6, 1050: 1}))
    assert {label: count for label, count in bands.items() if count} == {
        "1": 7, "5": 1, "6–10": 5, "11–20": 4, "51–200": 5, "201+": 7,
    }  # fmt: skip


def profile_of(size, pairs):
    members = [ProfileIdentifier(type="id", value=str(n), role="person") for n in range(size)]
    seen = {"table": "t", "columns": ("a", "b"), "rows": 1, "first_seen": None, "last_seen": None}
    links = [Link(left=members[a], right=members[b], **seen) for a, b in pairs]
    return Profile(id="1", is_anonymous=False, fields={}, identifiers=members, links=links)


@pytest.mark.parametrize(
    ("size", "pairs"),
    [
        (1, []),
        (3, [(0, 1), (1, 2), (2, 0)]),
        (4, [(0, 1), (2, 3)]),
        (50, [(n, n + 1) for n in range(49)]),
        (1000, [(0, n) for n in range(1, 1000)]),
    ],
    ids=["alone", "ring", "apart", "chain", "star"],
)
def test_a_graph_shows_every_link_among_its_nodes_and_none_overlap(size, pairs):
    graph = draw_graph(profile_of(size, pairs))
    drawn = {int(node.identifier.value) for node in graph.nodes}
    assert len(drawn) == min(size, NODES_DRAWN)
    assert sorted((int(e.link.left.value), int(e.link.right.value)) for e in graph.edges) == sorted(
        pair for pair in pairs if drawn.issuperset(pair)
    )
    for place, node in enumerate(graph.nodes):
        assert NODE_HEIGHT / 2 <= node.y <= graph.height - NODE_HEIGHT / 2
        for other in graph.nodes[:place]:
            assert other.x != node.x or abs(other.y - node.y) >= NODE_HEIGHT
