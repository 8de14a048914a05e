"""One statement a table: a sample, boiled down to a few distinct values for each field."""

from sqlglot import exp

from onefold_analyzer.facts import FieldFacts
from onefold_analyzer.measuring.cells import cells
from onefold_common.identifiers import normalise
from onefold_common.warehouse.sql import query, sql

# Values fall into buckets by their hash, and each bucket keeps one of them and the totals of all:
# a fair draw from the distinct values, with no sorting. Common junk is kept out of the totals.
_DIGEST = """
    SELECT field, SUBSTR(ANY_VALUE(value HAVING MIN fingerprint), 1, 256) AS value,
           SUM(n) AS filled, COUNT(*) AS different, COUNTIF(n = 1) AS singles, MAX(n) AS commonest
    FROM (
      SELECT field, value, n, FARM_FINGERPRINT(value) AS fingerprint,
             IF(n > 1 AND LENGTH(value) <= 64, @is_junk, FALSE) AS junk
      FROM (SELECT field, value, COUNT(*) AS n FROM @cells AS cells
            WHERE value != '' GROUP BY field, value) AS counted
    ) AS hashed
    GROUP BY field, junk, ABS(MOD(fingerprint, @buckets))"""

# Prices and measurements need no telling apart. Large ones may be epoch seconds.
_FRACTION = "IF(ABS(@value) < 100000000 AND @value != FLOOR(@value), '0.5', @text)"


def row_counter(table_index: int) -> int:
    """The number of a made-up field that every row of a table fills."""
    return -1 - table_index


def is_junk(text: exp.Expr) -> exp.Expr:
    return normalise.is_junk(text, "email")


def digest(
    sample: exp.Query, fields: list[FieldFacts], table_index: int, buckets: int
) -> exp.Query:
    texts = {field.number: _text(field) for field in fields}
    texts[row_counter(table_index)] = exp.Literal.string("row")
    return query(
        _DIGEST, cells=cells(sample, texts), is_junk=is_junk(exp.column("value")), buckets=buckets
    )


def is_readable(field: FieldFacts) -> bool:
    """Whether it holds single values. What lies inside the others is measured key by key."""
    return not field.path.keyed and field.path.type not in ("json", "struct", "other")


def _least(array: exp.Expr) -> exp.Expr:
    """One item stands for the row's list. Unlike the array, this copies no struct to find it."""
    items = array.expressions[0]
    items.set("where", None)
    items.set("expressions", [exp.Min(this=items.expressions[0])])
    return exp.Subquery(this=items)


def _text(field: FieldFacts) -> exp.Expr:
    text = field.path.text("_row")
    if field.path.repeated:
        return _least(text)
    if field.path.type in ("float", "decimal") and not field.name.leaf.is_a_date:
        return sql(_FRACTION, value=field.path.value("_row"), text=text)
    return text
