"""Whether rows that a key pairs up have the same email address.

That tells two numberings of people from one, and the buyer's address from a recipient's.
"""

from collections import defaultdict
from collections.abc import Sequence

from sqlglot import exp

from onefold_analyzer.facts import Agreement, Facts, FieldFacts, TableFacts, Witnessed
from onefold_analyzer.measuring.budget import Budget
from onefold_analyzer.measuring.cells import SAMPLE_ROWS, TABLES_PER_STATEMENT, cells
from onefold_common.warehouse.sql import query, sql, union_all

_TOGETHER = "IF(STRPOS(@email, '@') > 0, LOWER(CONCAT(TRIM(@key), ' ', TRIM(@email))), NULL)"
_WITNESSED = """
    SELECT field, SUBSTR(value, 1, STRPOS(value, ' ')) AS key, MIN(value) AS together
    FROM @cells AS cells WHERE value IS NOT NULL GROUP BY 1, 2"""
_AGREEMENTS = """
    SELECT a.field, b.field, COUNT(*), COUNTIF(a.together = b.together)
    FROM @witnessed AS a
    JOIN (SELECT one.child, one.parent FROM UNNEST([@pairs]) AS one) AS pair ON pair.child = a.field
    JOIN @witnessed AS b ON b.field = pair.parent AND b.key = a.key
    GROUP BY 1, 2"""


def cross_check(facts: Facts, pairs: Sequence[tuple[Witnessed, Witnessed]], budget: Budget) -> None:
    """Fill in `facts.agreements` for each key and email, against its parent's key and email."""
    pairs = pairs[:TABLES_PER_STATEMENT]
    sides = list(dict.fromkeys(side for pair in pairs for side in pair))
    by_table = defaultdict[TableFacts, dict[int, exp.Expr]](dict)
    for number, (key, email) in enumerate(sides):
        by_table[key.table][number] = sql(_TOGETHER, key=_text(key), email=_text(email))
    branches = [
        cells(budget.warehouse.source.sample(table.source, SAMPLE_ROWS), by_table[table])
        for table in facts.tables
        if table in by_table and table.source
    ]
    witnessed = budget.store("witnessed", query(_WITNESSED, cells=union_all(branches)))
    wanted = [
        sql("STRUCT(@a AS child, @b AS parent)", a=sides.index(child), b=sides.index(parent))
        for child, parent in pairs
    ]
    for a, b, rows, agreeing in budget.rows(query(_AGREEMENTS, witnessed=witnessed, pairs=wanted)):
        (key, email), (parent, parents_email) = sides[a], sides[b]
        agreement = Agreement(email, parents_email, rows, agreeing)
        facts.agreements.setdefault((key, parent), []).append(agreement)


def _text(field: FieldFacts) -> exp.Expr:
    return field.path.text("_row")
