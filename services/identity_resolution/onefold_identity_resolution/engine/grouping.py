"""Rules 2 and 3: strong links make known people, and weak ones never merge those who conflict."""

from typing import NamedTuple

from sqlglot import exp

from onefold_common.warehouse.sql import Filling, query
from onefold_identity_resolution.engine.components import components
from onefold_identity_resolution.engine.graph import Graph, both_ways, without
from onefold_identity_resolution.engine.ties import one_each

_STRONG_EDGES = "SELECT a, b FROM @pairs WHERE b_type IN (@strong)"

_WEAK_PAIRS = "SELECT * FROM @pairs WHERE a_type NOT IN (@strong)"

_IN_WEAK_PAIRS = "SELECT w.a FROM @weak_pairs AS w UNION ALL SELECT w.b FROM @weak_pairs AS w"

# Every other weak identifier has one usable hub or none, and simply follows it.
_IN_DOUBT = """
    SELECT * FROM @all_pairs WHERE b IN (
        SELECT node FROM @nodes WHERE forks OR hub IN (SELECT s.node FROM @shared AS s)
        UNION ALL SELECT * FROM @in_weak_pairs)"""

_SIGHTINGS = """
    SELECT p.b AS node, p.b_type AS type, p.a AS other, p.a_type AS other_type,
           COALESCE(k.label, p.a) AS person, p.last_seen
    FROM @pairs AS p LEFT JOIN @people AS k ON k.node = p.a WHERE p.a_type IN (@strong)"""

_CONTACTS = """
    SELECT * FROM @sightings WHERE node IN (
        SELECT node FROM @sightings GROUP BY node HAVING MIN(person) <> MAX(person)
        UNION ALL SELECT * FROM @in_weak_pairs)"""

_HOLDINGS = """
    SELECT DISTINCT m.person, n.type
    FROM (SELECT node, label AS person FROM @people WHERE label IN (SELECT person FROM @contacts)
          UNION ALL SELECT person, person FROM @contacts) AS m
    JOIN @nodes AS n ON n.node = m.node WHERE n.type IN (@strong)"""

_UNUSABLE = """
    SELECT node, IF(crowded, 'many_people', 'contested') AS reason
    FROM (SELECT node, conflict,
                 people > @max_people AND node NOT IN (SELECT node FROM @verdicts) AS crowded
          FROM (SELECT c.node, c.type, COUNT(DISTINCT c.person) AS people,
                       COUNT(*) > COUNT(DISTINCT h.type) AS conflict
                FROM (SELECT DISTINCT node, type, person FROM @contacts) AS c
                JOIN @holdings AS h ON h.person = c.person GROUP BY c.node, c.type))
    WHERE crowded OR conflict"""

_WEAK_EDGES = """
    SELECT DISTINCT person AS a, node AS b FROM @contacts
    WHERE node NOT IN (SELECT node FROM @unusable)
    UNION ALL SELECT a, b FROM @weak_pairs"""

_GROUPS = """
    WITH members AS (SELECT * FROM @members)
    SELECT node, label, label IN (
        SELECT m.label FROM members AS m JOIN @holdings AS h ON h.person = m.node
        GROUP BY m.label HAVING COUNT(*) > COUNT(DISTINCT h.type)) AS conflict
    FROM members"""

_DISPUTED = """
    SELECT node FROM @unusable WHERE reason = 'contested'
    UNION ALL
    SELECT node FROM @groups WHERE conflict AND node NOT IN (SELECT person FROM @holdings)"""

_LAST_SEEN_WITH = """
    SELECT node AS chooser, COALESCE(person, other) AS outcome, other, other_type, person
    FROM (SELECT node, other, other_type, person, last_seen FROM @contacts
          UNION ALL
          SELECT node, other, other_type, NULL, last_seen FROM @weak_pairs
          WHERE other NOT IN (SELECT node FROM @unusable WHERE reason = 'many_people'))
    WHERE node IN (@disputed)
    QUALIFY RANK() OVER (
        PARTITION BY node ORDER BY person IS NULL, last_seen DESC NULLS LAST) = 1"""

# The weak identifiers that do not follow their hub: the disputed, and those whose hub is shared.
_OWNERS = """
    WITH latest AS (SELECT * FROM @latest)
    SELECT own.chooser AS node, COALESCE(own.person, followed.person) AS person
    FROM latest AS own LEFT JOIN latest AS followed ON followed.chooser = own.other
    UNION ALL
    SELECT node, MIN(person) FROM @sightings
    WHERE node IN (SELECT node FROM @nodes WHERE hub IN (SELECT s.node FROM @shared AS s))
      AND node NOT IN (SELECT chooser FROM latest)
    GROUP BY node"""

_MEMBERS = """
    SELECT m.node, m.type, IF(m.node IN (@nameless), NULL, COALESCE(g.label, m.person)) AS label
    FROM (SELECT f.node, f.type, COALESCE(k.label, f.leader) AS person
          FROM (SELECT n.node, n.type,
                       COALESCE(o.person, IF(n.hub IN (@nameless), NULL, n.hub), n.node) AS leader
                FROM @nodes AS n LEFT JOIN @owners AS o ON o.node = n.node) AS f
          LEFT JOIN @people AS k ON k.node = f.leader) AS m
    LEFT JOIN (SELECT node, label FROM @groups WHERE NOT conflict) AS g ON g.node = m.person"""

_ASIDE = "SELECT node, reason FROM @shared UNION ALL SELECT node, reason FROM @unusable"


class Grouping(NamedTuple):
    members: exp.Table  # node, type, label: NULL for what names nobody
    aside: exp.Table  # node, reason
    pairs: exp.Query  # those that hold nothing shared
    disputed: exp.Query  # node: weak identifiers whose links were not all followed

    def nameless(self) -> exp.Query:
        return _nameless(self.aside)


def group(graph: Graph, shared: exp.Table) -> Grouping:
    warehouse, kinds = graph.warehouse, graph.kinds
    pairs = without(graph.pairs, shared)
    # What the steps know so far, by the name under which their SQL asks for it.
    known: dict[str, Filling] = {
        "pairs": pairs,
        "nodes": graph.nodes,
        "shared": shared,
        "verdicts": graph.verdicts,
        "strong": kinds.strong,
        "max_people": kinds.pick(lambda kind: kind.guards.max_known_people),
    }

    def step(name: str, text: str, *, light: bool = False, **more: Filling) -> exp.Table:
        keep = warehouse.step if light else warehouse.store
        known[name] = stored = keep(name, query(text, **known | more))
        return stored

    strong_edges = step("strong_edges", _STRONG_EDGES, light=True)
    known["people"] = components(warehouse, strong_edges).labels
    weak_pairs = step("weak_pairs", _WEAK_PAIRS, light=True)
    known["in_weak_pairs"] = query(_IN_WEAK_PAIRS, **known)
    in_doubt = warehouse.step("in_doubt", query(_IN_DOUBT, all_pairs=graph.pairs, **known))
    sightings = step("sightings", _SIGHTINGS, pairs=without(in_doubt, shared))
    step("contacts", _CONTACTS)
    step("holdings", _HOLDINGS, light=True)
    unusable = step("unusable", _UNUSABLE)
    edges = query(_WEAK_EDGES, **known | {"weak_pairs": without(weak_pairs, unusable)})
    members = components(warehouse, warehouse.store("cluster_edges", edges)).members()
    step("groups", _GROUPS, light=True, members=members)

    known["disputed"] = disputed = query(_DISPUTED, **known)
    latest = one_each(
        graph, query(_LAST_SEEN_WITH, **known | {"weak_pairs": both_ways(weak_pairs)})
    )
    step("owners", _OWNERS, light=True, latest=latest)
    aside = step("aside", _ASIDE, light=True)
    labelled = step("members", _MEMBERS, nameless=_nameless(aside))
    warehouse.discard(strong_edges, in_doubt, sightings)
    return Grouping(labelled, aside, pairs, disputed)


def _nameless(aside: exp.Table) -> exp.Query:
    text = "SELECT x.node FROM @aside AS x WHERE x.reason NOT IN ('contested', 'oversized')"
    return query(text, aside=aside)
