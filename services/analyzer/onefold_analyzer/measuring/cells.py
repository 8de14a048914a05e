"""A table's fields as one long column of text, so that one query serves all of them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar

from sqlglot import exp

from onefold_common.warehouse.sql import query

SAMPLE_ROWS = 100_000
TABLES_PER_STATEMENT = 50  # well inside BigQuery's limits on text and referenced tables

Item = TypeVar("Item")

_CELLS = """
    SELECT _field AS field, CASE _field WHEN 0 THEN '' END AS value
    FROM (SELECT 0 FROM @rows AS _row) AS texts CROSS JOIN UNNEST([@numbers]) AS _field"""


def cells(rows: exp.Query, texts: Mapping[int, exp.Expr]) -> exp.Query:
    """`field` and `value` for each of `texts`, which read the alias `_row`, on each row.

    The texts are moved into the query, not copied: a wide dataset has tens of thousands.
    """
    made = query(_CELLS, rows=rows, numbers=list(texts))
    names = [exp.to_identifier(f"_text{at}") for at in range(len(texts))]
    aliased = [exp.Alias(this=t, alias=n) for t, n in zip(texts.values(), names, strict=True)]
    made.args["from_"].this.this.set("expressions", aliased)
    choices = [
        exp.If(this=exp.convert(number), true=exp.Column(this=name.copy()))
        for number, name in zip(texts, names, strict=True)
    ]
    made.selects[1].this.set("ifs", choices)
    return made


def batches(items: Sequence[Item], size: int = TABLES_PER_STATEMENT) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))
