"""Whether two columns of small numbers number the same people: do paired rows share an email?"""

from collections import defaultdict
from collections.abc import Sequence

from onefold_analyzer.facts import Agreement, Facts, Pair
from onefold_analyzer.measuring.budget import Budget
from onefold_analyzer.measuring.cells import SAMPLE_ROWS, TABLES_PER_STATEMENT, cells
from onefold_analyzer.reasoning.contacts import main_email
from onefold_common.warehouse.sql import named, query, sql, union_all

_WITNESS = "IF(STRPOS(@email, '@') > 0, FARM_FINGERPRINT(LOWER(TRIM(@email))), NULL)"
_WITNESSED = """
    SELECT field, LOWER(TRIM(value)) AS value, MIN(witness) AS witness FROM @cells AS cells
    WHERE value IS NOT NULL AND witness IS NOT NULL GROUP BY 1, 2"""
_AGREEMENTS = """
    SELECT a.field, b.field, COUNT(*), COUNTIF(a.witness = b.witness)
    FROM @witnessed AS a
    JOIN UNNEST([@pairs]) AS pair ON pair.child = a.field
    JOIN @witnessed AS b ON b.field = pair.parent AND b.value = a.value
    GROUP BY 1, 2"""


def cross_check(facts: Facts, pairs: Sequence[Pair], budget: Budget) -> None:
    """Fill in `facts.agreements` for pairs whose tables both have an email column."""
    pairs = pairs[: TABLES_PER_STATEMENT // 2]
    fields = {field.number: field for pair in pairs for field in pair}
    by_table = defaultdict(list)
    for field in fields.values():
        by_table[field.table].append(field)
    branches = []
    for table, keys in by_table.items():
        email = main_email(table)
        assert table.source and email
        branches.append(
            cells(
                budget.warehouse.source.sample(table.source, SAMPLE_ROWS),
                {key.number: key.path.text("_row") for key in keys},
                named(sql(_WITNESS, email=email.path.text("_row")), "witness"),
            )
        )
    witnessed = budget.store("witnessed", query(_WITNESSED, cells=union_all(branches)))
    wanted = [sql("STRUCT(@a AS child, @b AS parent)", a=a.number, b=b.number) for a, b in pairs]
    for a, b, rows, agreeing in budget.rows(query(_AGREEMENTS, witnessed=witnessed, pairs=wanted)):
        facts.agreements[fields[a], fields[b]] = Agreement(rows, agreeing)
