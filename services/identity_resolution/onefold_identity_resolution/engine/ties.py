"""Where nothing else decides between identifiers, the smaller value wins."""

from sqlglot import exp

from onefold_common.identifiers.normalise import SEVERAL_FORMS
from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.graph import Graph

_TIED = """
    SELECT other FROM @options WHERE chooser IN (
        SELECT chooser FROM @options GROUP BY chooser HAVING MIN(outcome) <> MAX(outcome))"""

# One row tells how an identifier is spelled, unless it has several forms. Small tables go first.
_SPELLED_ON = """
    SELECT source, key, type FROM @mentions WHERE node IN (@others)
    QUALIFY type IN (@with_forms) OR ROW_NUMBER() OVER (PARTITION BY node ORDER BY @size) = 1"""

_UNTIED = "SELECT * FROM @options WHERE TRUE QUALIFY ROW_NUMBER() OVER (PARTITION BY chooser) = 1"

_SMALLEST = """
    SELECT o.* FROM @options AS o LEFT JOIN @spellings AS s ON s.node = o.other WHERE TRUE
    QUALIFY ROW_NUMBER() OVER (PARTITION BY o.chooser ORDER BY s.value, @rank) = 1"""


def one_each(graph: Graph, best: exp.Query) -> exp.Query:
    """One of each chooser's equally good options (chooser, outcome, other, other_type, ...)."""
    options = graph.warehouse.step("options", best)
    tied = query(_TIED, options=options)
    if not graph.warehouse.rows(tied.limit(1)):
        return query(_UNTIED, options=options)
    return query(
        _SMALLEST,
        options=options,
        spellings=_spellings(graph, tied),
        rank=graph.kinds.pick(lambda kind: graph.kinds.ranks[kind.name], "o.other_type"),
    )


def _spellings(graph: Graph, nodes: exp.Query) -> exp.Query:
    sizes = [
        exp.If(this=exp.convert(stored.number), true=exp.convert(stored.source.rows or 0))
        for stored in (reading.stored for reading, _ in graph.spellings.tables)
    ]
    rows = graph.warehouse.store(
        "spelled_on",
        query(
            _SPELLED_ON,
            mentions=graph.links.mentions("source", "key", "type"),
            others=nodes,
            with_forms=graph.kinds.where(lambda kind: kind.format in SEVERAL_FORMS),
            size=exp.Case(this=exp.column("source"), ifs=sizes),
        ),
    )
    wanted = graph.warehouse.rows(query("SELECT DISTINCT source, type FROM @rows", rows=rows))
    sources, types = map(set, zip(*wanted, strict=True))
    keys = query("SELECT s.key FROM @rows AS s", rows=rows)
    return graph.spellings.within(sources).on_rows(keys, nodes, types)
