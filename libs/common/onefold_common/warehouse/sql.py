"""GoogleSQL with `@name` holes, filled with syntax nodes and never with strings."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

import sqlglot
from sqlglot import exp

Scalar = str | int | float | bool | datetime | None
Filling = exp.Expr | Scalar | Sequence[exp.Expr | Scalar]


@cache
def _googlesql() -> sqlglot.Dialect:
    return sqlglot.Dialect.get_or_raise("bigquery")


@lru_cache(maxsize=1024)
def _parsed(text: str) -> exp.Expr:
    return sqlglot.parse_one(text, dialect=_googlesql())


def sql(text: str, /, **fillings: Filling) -> exp.Expr:
    """Parse constant `text` and fill its holes.

    A Python value becomes a literal, a sequence is spliced into the list around the hole, and a
    hole after FROM or JOIN takes a table or a query, and one in IN (...) a query too. All below a
    filling's root is shared with it, so copy a tree before changing more than its root.
    """
    tree = exp.Paren(this=_parsed(text).copy())  # a parent, should the root be a hole
    for hole in list(tree.find_all(exp.Parameter)):
        _fill(hole, fillings[hole.name])
    filled: exp.Expr = tree.this.pop()
    return filled


def query(text: str, /, **fillings: Filling) -> exp.Query:
    """`sql` for a SELECT."""
    tree = sql(text, **fillings)
    assert isinstance(tree, exp.Query)
    return tree


def parse_ahead(*modules: ModuleType) -> None:
    """Parse the queries that modules hold as constants, at a moment when nothing waits."""
    for module in modules:
        for value in vars(module).values():
            if isinstance(value, str) and value.split()[:1] in (["SELECT"], ["WITH"]):
                _parsed(value)


def column(name: str, table: str | None = None) -> exp.Column:
    """A column with any name."""
    return exp.Column(this=identifier(name), table=exp.to_identifier(table))


def identifier(name: str) -> exp.Identifier:
    return exp.Identifier(this=name, quoted=True)


def named(value: exp.Expr | Scalar, name: str) -> exp.Alias:
    """`value AS name`."""
    return exp.Alias(this=_node(value), alias=identifier(name))


def choice(by: exp.Expr, options: Mapping[Any, exp.Expr | Scalar]) -> exp.Case:
    """`CASE by WHEN key THEN option ... END`."""
    cases = [exp.If(this=_node(key), true=_node(option)) for key, option in options.items()]
    return exp.Case(this=_node(by), ifs=cases)


def union_all(queries: Sequence[exp.Query]) -> exp.Query:
    """A balanced tree, so that a thousand branches do not nest a thousand deep."""
    if len(queries) == 1:
        return queries[0]
    half = len(queries) // 2
    left, right = (_branch(union_all(side)) for side in (queries[:half], queries[half:]))
    return exp.Union(this=left, expression=right, distinct=False)


def _branch(rows: exp.Query) -> exp.Query:
    """Bare, these clauses would belong to the whole union."""
    is_loose = isinstance(rows, exp.SetOperation) and rows.args.get("distinct")
    if is_loose or any(rows.args.get(clause) for clause in ("with_", "order", "limit")):
        return exp.Subquery(this=rows)
    return rows


def _node(value: exp.Expr | Scalar) -> exp.Expr:
    if isinstance(value, exp.Expr):
        return _shallow(value)
    if isinstance(value, datetime):
        return sql("CAST(@text AS TIMESTAMP)", text=value.astimezone(UTC).isoformat(" "))
    return exp.convert(value)


def _shallow(node: exp.Expr) -> exp.Expr:
    twin = type(node)(**{k: list(v) if isinstance(v, list) else v for k, v in node.args.items()})
    twin.meta.update(node.meta)  # such as which of a function's names was written
    twin._type = node._type
    return twin


def _fill(hole: exp.Parameter, filling: Filling) -> None:
    parent = hole.parent
    if isinstance(parent, exp.Table):
        assert isinstance(filling, exp.Table | exp.Query)
        relation = _shallow(filling)
        if not isinstance(relation, exp.Table):
            relation = exp.Subquery(this=relation)
        for kept in ("alias", "joins"):
            relation.set(kept, parent.args.get(kept))
        parent.replace(relation)
    elif isinstance(parent, exp.In) and hole.arg_key != "this" and isinstance(filling, exp.Query):
        parent.set("expressions", None)
        parent.set("query", exp.Subquery(this=_shallow(filling)))
    elif isinstance(filling, exp.Expr | Scalar):
        node = _node(filling)
        if isinstance(node, exp.Query) and not isinstance(node, exp.Subquery):
            node = exp.Subquery(this=node)
        elif _binds_loosely(node) and isinstance(parent, exp.Binary | exp.Unary | exp.Predicate):
            node = exp.Paren(this=node)
        hole.replace(node)
    elif parent is not None and hole.arg_key == "this":  # COALESCE and its like hold one apart
        first, *rest = map(_node, filling)
        parent.set("this", first)
        parent.set("expressions", [*rest, *parent.expressions])
    else:
        hole.replace([_node(item) for item in filling])


def _binds_loosely(node: exp.Expr) -> bool:
    return isinstance(node, exp.Binary | exp.Predicate | exp.Not) and not isinstance(node, exp.Dot)
