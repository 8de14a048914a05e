"""The keys inside key-value lists and JSON columns, found without reading what they hold."""

import re
from collections import Counter
from collections.abc import Iterator

from sqlglot import exp

from onefold_analyzer.facts import FieldFacts, TableFacts
from onefold_analyzer.measuring.budget import Budget
from onefold_analyzer.measuring.cells import cells
from onefold_common.warehouse.fields import FieldPath, find_field
from onefold_common.warehouse.sql import query, sql

MOST_KEYS = 200  # of one table; the commonest are kept
_LEAST_ROWS = 3  # a rarer key may be a value in disguise
_NAME_LIKE = re.compile(r"(?!.*\d{4})[^\W\d][\w -]{0,63}|\$\w{1,63}")

# Both become an outline of keys and brackets, with every value cut out: {"a":,"b":{"c":}}
_LIST_OUTLINE = """
    ARRAY_TO_STRING(ARRAY(SELECT CONCAT('"', CAST(_entry.key AS STRING), '":')
                          FROM UNNEST(@value) AS _entry), ',')"""
_JSON_OUTLINE = "REGEXP_REPLACE(TO_JSON_STRING(@value), @key_or_value, r'\\1')"
_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf"{_STRING}|[][{{}}]")

_OUTLINES = """
    SELECT field, SUBSTR(value, 1, 20000), COUNT(*) AS n FROM @cells AS cells
    WHERE value IS NOT NULL GROUP BY field, value ORDER BY n DESC, field, value LIMIT 2000"""


def inner_fields(table: TableFacts, sample: exp.Query, budget: Budget) -> list[FieldPath]:
    holders = {field.number: field for field in table.fields if _holds_keys(field)}
    if not holders or not table.source:
        return []
    outlines = cells(sample, {number: _outline(field) for number, field in holders.items()})
    seen: Counter[str] = Counter()
    for number, outline, rows in budget.rows(query(_OUTLINES, cells=outlines)):
        for key in dict.fromkeys(_keys(outline)):
            seen[f"{holders[number].path.name}.{key}"] += rows
    common = [name for name, rows in seen.most_common(MOST_KEYS) if rows >= _LEAST_ROWS]
    return [path for name in common if (path := find_field(table.source.columns, name))]


def _holds_keys(field: FieldFacts) -> bool:
    path = field.path
    if path.keyed:
        return not any(step.repeated for step in path.steps[:-1])
    return path.type == "json" and not path.repeated


def _outline(field: FieldFacts) -> exp.Expr:
    if field.path.keyed:
        return sql(_LIST_OUTLINE, value=field.path.value("_row"))
    key_or_value = rf'({_STRING})\s*:|{_STRING}|[^\[\]{{}}"]+'
    return sql(_JSON_OUTLINE, value=field.path.value("_row"), key_or_value=key_or_value)


def _keys(outline: str) -> Iterator[str]:
    """Dotted paths to the leaves that lie outside every array."""
    tokens = _TOKEN.findall(outline)
    above: list[str] = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in "{[":
            above.append("[" if token == "[" else before[1:-1])
        elif token in "}]":
            above = above[:-1]
        elif after not in ("{", "["):
            path = [*filter(None, above), token[1:-1]]
            if all(_NAME_LIKE.fullmatch(step) for step in path):
                yield ".".join(path)
