"""Queries that are too long for one statement: many tables, each with its normalisation."""

from collections.abc import Callable, Iterator, Mapping

from sqlglot import exp

from onefold_common.warehouse.bigquery.nodes import render

# BigQuery takes 1 MB of text, and a publication holds several queries.
LONG = 200_000
# An inlined step is repeated wherever it is read. Anything longer is stored instead.
SHORT = 8_000


def shortened(
    query: exp.Query, store_all: Callable[[Mapping[str, exp.Query]], dict[str, exp.Table]]
) -> exp.Query:
    """The same rows, with the longer subqueries stored first, side by side."""
    query = query.copy()
    pieces = list(_pieces(query))
    names = {text: f"piece_{number}" for number, (text, _) in enumerate(pieces)}
    stored = store_all({names[text]: piece.this for text, piece in pieces})
    for text, piece in pieces:
        piece.set("this", exp.select("*").from_(stored[names[text]].copy()))
    return query


def _pieces(node: exp.Expr) -> Iterator[tuple[str, exp.Subquery]]:
    """Only a subquery after FROM or JOIN: one inside an expression may be correlated."""
    if isinstance(node, exp.Subquery) and not isinstance(node.parent, exp.SetOperation):
        text = render(node.this)
        if len(text) <= SHORT:
            return
        if len(text) <= LONG and _stands_alone(node):
            yield text, node
            return
    for child in node.iter_expressions():
        if child.arg_key in ("from_", "joins", "with_") or _holds_relations(node, child):
            yield from _pieces(child)


def _holds_relations(node: exp.Expr, child: exp.Expr) -> bool:
    if isinstance(node, exp.With | exp.SetOperation):
        return isinstance(child, exp.CTE | exp.Query)
    holders = exp.From | exp.Join | exp.Subquery | exp.Table | exp.CTE
    return isinstance(node, holders) and child.arg_key == "this"


def _stands_alone(subquery: exp.Subquery) -> bool:
    own = {cte.alias for cte in subquery.find_all(exp.CTE)}
    named = (table for table in subquery.find_all(exp.Table) if table.name and not table.db)
    return all(table.name in own for table in named)
