"""A table's fields as one long column of text, so that one query serves all of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from sqlglot import exp

from onefold_common.warehouse.sql import named, query

SAMPLE_ROWS = 100_000
TABLES_PER_STATEMENT = 100  # well inside BigQuery's limits on text and referenced tables

Item = TypeVar("Item")


def cells(rows: exp.Query, texts: Mapping[int, exp.Expr]) -> exp.Query:
    """`field` and `value` for each of `texts`, which read the alias `_row`, on each row."""
    value = exp.Case(
        this=exp.column("_field"),
        ifs=[
            exp.If(this=exp.convert(n), true=exp.column(f"_{n}".replace("-", "_"))) for n in texts
        ],
    )
    return query(
        """SELECT _field AS field, @value AS value
           FROM (SELECT @texts FROM @rows AS _row) AS texts
           CROSS JOIN UNNEST([@numbers]) AS _field""",
        texts=[named(text, f"_{n}".replace("-", "_")) for n, text in texts.items()],
        value=value,
        rows=rows,
        numbers=list(texts),
    )


def batches(items: Sequence[Item], size: int = TABLES_PER_STATEMENT) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
