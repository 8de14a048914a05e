"""How far each field's email addresses keep to one domain, as an employer's do."""

from sqlglot import exp

from onefold_analyzer.facts import Facts
from onefold_analyzer.measuring.budget import Budget
from onefold_common.warehouse.sql import query

_COMMONEST = """
    SELECT field, MAX(n) / SUM(n) FROM (
      SELECT field, LOWER(SUBSTR(value, STRPOS(value, '@'))) AS domain, COUNT(*) AS n
      FROM @values AS examined WHERE kind = 'email' GROUP BY field, domain
    ) AS domains GROUP BY field"""


def count_domains(facts: Facts, values: exp.Query, budget: Budget) -> None:
    if fields := {field.number: field for field in facts.fields if field.kinds["email"]}:
        for number, share in budget.rows(query(_COMMONEST, values=values)):
            fields[number].at_one_domain = share
