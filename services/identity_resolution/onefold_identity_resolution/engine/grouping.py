"""Rules 2 and 3: strong links make known people, and weak ones never merge those who conflict."""

from dataclasses import dataclass

from sqlglot import exp

from onefold_common.profiles.links import PLAINEST_VALUE
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.components import components
from onefold_identity_resolution.engine.graph import Graph, both_ways, without

_STRONG_EDGES = "SELECT a, b FROM @pairs WHERE b_type IN (@strong)"

_SIGHTINGS = """
    SELECT p.b AS node, p.b_type AS type, p.a AS other, COALESCE(k.label, p.a) AS person,
           p.last_seen
    FROM @pairs AS p LEFT JOIN @people AS k ON k.node = p.a
    WHERE p.a_type IN (@strong) AND p.b_type NOT IN (@strong) AND @condition"""

_OWNERS = """
    SELECT node, MIN(person) AS person, MIN(person) <> MAX(person) AS bridges
    FROM @sightings GROUP BY node"""

_WEAK_PAIRS = "SELECT * FROM @pairs WHERE a_type NOT IN (@strong)"

# The rest touch one person and nothing else, so they simply follow that person.
_IN_DOUBT = """
    SELECT node FROM @owners WHERE bridges
    UNION ALL SELECT a FROM @weak_pairs UNION ALL SELECT b FROM @weak_pairs"""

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
    WITH members AS (SELECT node, label FROM @labels
                     UNION DISTINCT SELECT label, label FROM @labels)
    SELECT node, label, label IN (
        SELECT m.label FROM members AS m JOIN @holdings AS h ON h.person = m.node
        GROUP BY m.label HAVING COUNT(*) > COUNT(DISTINCT h.type)) AS conflict
    FROM members"""

_DISPUTED = """
    SELECT node FROM @unusable WHERE reason = 'contested'
    UNION ALL
    SELECT node FROM @groups WHERE conflict AND node NOT IN (SELECT person FROM @holdings)"""

_SETTLED = f"""
    WITH options AS (
        SELECT node, other, person, last_seen FROM @contacts WHERE node IN (@disputed)
        UNION ALL
        SELECT node, other, NULL, last_seen FROM @weak_pairs
        WHERE node IN (@disputed)
          AND other NOT IN (SELECT node FROM @unusable WHERE reason = 'many_people')),
    spellings AS (
        SELECT node, ANY_VALUE(type) AS type, {PLAINEST_VALUE} AS value FROM @mentions
        WHERE node IN (SELECT other FROM options) GROUP BY node),
    latest AS (
        SELECT o.node, o.other, o.person
        FROM options AS o JOIN spellings AS s ON s.node = o.other
        QUALIFY ROW_NUMBER() OVER (
            PARTITION BY o.node
            ORDER BY o.person IS NULL, o.last_seen DESC NULLS LAST, s.value, @rank) = 1)
    SELECT own.node, COALESCE(own.person, followed.person) AS person
    FROM latest AS own LEFT JOIN latest AS followed ON followed.node = own.other"""

_MEMBERS = """
    SELECT node, type, collides, reason,
           IF(reason <> 'contested', NULL, COALESCE(merged, person)) AS label
    FROM (SELECT n.node, n.type, n.collides, aside.reason, COALESCE(k.person, n.node) AS person,
                 g.label AS merged
          FROM @nodes AS n
          LEFT JOIN (SELECT node, label AS person FROM @people
                     UNION ALL SELECT node, person FROM @settled
                     UNION ALL SELECT node, person FROM @owners
                     WHERE NOT bridges AND node NOT IN (SELECT node FROM @settled)) AS k ON k.node = n.node
          LEFT JOIN (SELECT node, label FROM @groups WHERE NOT conflict) AS g
              ON g.node = COALESCE(k.person, n.node)
          LEFT JOIN (SELECT node, reason FROM @shared
                     UNION ALL SELECT node, reason FROM @unusable) AS aside ON aside.node = n.node)"""


@dataclass(frozen=True)
class Grouping:
    members: exp.Table  # node, type, collides, reason, label; no label for what names nobody
    pairs: exp.Query
    disputed: exp.Query  # node: weak identifiers whose links were not all followed


def group(graph: Graph, shared: exp.Table) -> Grouping:
    warehouse, strong = graph.warehouse, graph.kinds.strong
    pairs = without(graph.pairs, shared)
    people = components(warehouse, query(_STRONG_EDGES, pairs=pairs, strong=strong)).labels

    def sightings(condition: exp.Expr) -> exp.Query:
        return query(_SIGHTINGS, pairs=pairs, people=people, strong=strong, condition=condition)

    owners, weak_pairs = warehouse.store_all({
        "owners": query(_OWNERS, sightings=sightings(exp.true())),
        "weak_pairs": query(_WEAK_PAIRS, pairs=pairs, strong=strong),
    }).values()  # fmt: skip
    in_doubt = query(_IN_DOUBT, owners=owners, weak_pairs=weak_pairs)
    contacts = warehouse.store("contacts", sightings(exp.column("b", "p").isin(query=in_doubt)))
    holdings = warehouse.store(
        "holdings",
        query(_HOLDINGS, people=people, contacts=contacts, nodes=graph.nodes, strong=strong),
    )
    max_people = graph.kinds.pick(lambda kind: kind.guards.max_known_people)
    unusable = warehouse.store(
        "unusable",
        query(
            _UNUSABLE,
            contacts=contacts,
            holdings=holdings,
            verdicts=graph.verdicts,
            max_people=max_people,
        ),
    )

    edges = query(
        _WEAK_EDGES, contacts=contacts, unusable=unusable, weak_pairs=without(weak_pairs, unusable)
    )
    labels = components(warehouse, edges).labels
    groups = warehouse.store("weak_groups", query(_GROUPS, labels=labels, holdings=holdings))
    disputed = query(_DISPUTED, unusable=unusable, groups=groups, holdings=holdings)
    settled = warehouse.store(
        "settled",
        query(
            _SETTLED,
            contacts=contacts,
            weak_pairs=both_ways(weak_pairs),
            disputed=disputed,
            unusable=unusable,
            mentions=graph.links.mentions("type", "value"),
            rank=graph.kinds.pick(lambda kind: graph.kinds.ranks[kind.name], "s.type"),
        ),
    )
    members = warehouse.store(
        "members",
        query(
            _MEMBERS,
            nodes=graph.nodes,
            people=people,
            owners=owners,
            settled=settled,
            groups=groups,
            shared=shared,
            unusable=unusable,
        ),
    )
    warehouse.discard(people, owners, weak_pairs, contacts, labels, settled)
    return Grouping(members, pairs, disputed)
