"""Where nothing else decides between identifiers, the smaller value wins."""

from sqlglot import exp

from onefold_common.warehouse.sql import query
from onefold_identity_resolution.engine.graph import Graph

_TIED = """
    SELECT other FROM @options WHERE chooser IN (
        SELECT chooser FROM @options GROUP BY chooser HAVING MIN(outcome) <> MAX(outcome))"""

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
        spellings=graph.spellings.of_nodes(graph.links, tied),
        rank=graph.kinds.pick(lambda kind: graph.kinds.ranks[kind.name], "o.other_type"),
    )
