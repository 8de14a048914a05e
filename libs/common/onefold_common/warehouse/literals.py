"""Rows that Python holds, as a query."""

from collections.abc import Iterable, Mapping, Sequence

from sqlglot import exp

from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import Scalar, identifier, named, query, sql, union_all

# BigQuery takes 1 MB of text a statement, and a character may need six bytes once escaped.
CHARACTERS_PER_STATEMENT = 100_000

Shape = Mapping[str, str]  # column name -> GoogleSQL type


def no_rows(shape: Shape) -> exp.Query:
    columns = [named(sql(f"CAST(NULL AS {kind})"), name) for name, kind in shape.items()]
    return query("SELECT @columns LIMIT 0", columns=columns)


def literal_rows(warehouse: Warehouse, shape: Shape, rows: Iterable[Sequence[Scalar]]) -> exp.Query:
    """A few rows stand in the query itself. More go through scratch tables."""
    batches: list[list[Sequence[Scalar]]] = [[]]
    size = 0
    for row in rows:
        length = sum(len(str(value)) + 30 for value in row)
        if size and size + length > CHARACTERS_PER_STATEMENT:
            batches.append([])
            size = 0
        batches[-1].append(row)
        size += length
    if len(batches) == 1:
        return _listed(shape, batches[0])
    stored = warehouse.store_all(
        {f"listed_{number}": _listed(shape, batch) for number, batch in enumerate(batches)}
    )
    return union_all([query("SELECT * FROM @batch", batch=batch) for batch in stored.values()])


def _listed(shape: Shape, rows: Sequence[Sequence[Scalar]]) -> exp.Query:
    if not rows:
        return no_rows(shape)

    def literal(value: Scalar, kind: str) -> exp.Expr:
        """BigQuery takes a bare NULL in a row for an INT64."""
        return sql(f"CAST(NULL AS {kind})") if value is None else exp.convert(value)

    values = exp.Values(
        expressions=[exp.Tuple(expressions=[*map(literal, row, shape.values())]) for row in rows],
        alias=exp.TableAlias(this=identifier("listed"), columns=[*map(identifier, shape)]),
    )
    typed = [
        named(sql(f"CAST(@value AS {kind})", value=exp.Column(this=identifier(name))), name)
        for name, kind in shape.items()
    ]
    return exp.Select(expressions=typed, from_=exp.From(this=values))
