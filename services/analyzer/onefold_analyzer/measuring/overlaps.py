"""Which fields hold the same values: every field's probes against every column, in one join.

A small table's values are looked for in the whole of a large one, since two samples would share
almost nothing. Each probe has a near miss beside it, to show how often chance alone finds a value.
"""

import string
from collections import defaultdict
from collections.abc import Sequence

from sqlglot import exp

from onefold_analyzer.facts import NUMBERED, Facts, FieldFacts, Overlap, TableFacts
from onefold_analyzer.measuring.budget import Budget
from onefold_analyzer.measuring.cells import SAMPLE_ROWS, batches, cells
from onefold_analyzer.reasoning.candidates import is_phone
from onefold_common.errors import BadInput, OverBudget
from onefold_common.identifiers.normalise import normalised
from onefold_common.warehouse.sql import query, sql, union_all

_ALPHABETS = (string.digits, string.ascii_lowercase)
_NEAR_MISS = "CONCAT(LEFT(@key, GREATEST(LENGTH(@key) - 1, 0)), TRANSLATE(RIGHT(@key, 1), @a, @b))"
_PROBES = """
    SELECT field, @key AS probe, @real AS is_real, number, COUNT(*) OVER (PARTITION BY field) AS n
    FROM @values AS examined WHERE kind != 'junk' AND field IN (@numbers)"""
_HITS = """
    SELECT field, value, COUNT(*) AS n FROM @cells AS cells
    WHERE value IN (SELECT probe FROM @probes AS probes) GROUP BY field, value"""
_PAIRS = """
    SELECT * FROM (
      SELECT probes.field AS probing, hits.field AS probed, MAX(probes.n) AS probes,
             COUNTIF(is_real) AS found, COUNTIF(NOT is_real) AS near_misses,
             COUNTIF(is_real AND hits.n = 1) AS singles,
             MIN(IF(is_real, number, NULL)) AS low, MAX(IF(is_real, number, NULL)) AS high
      FROM @probes AS probes JOIN @hits AS hits ON hits.value = probes.probe
      GROUP BY probing, probed
    ) AS pairs
    WHERE found > 1.5 * near_misses OR found >= 0.15 * probes
    ORDER BY probing, probed"""


def compare(
    facts: Facts,
    values: exp.Query,
    probing: Sequence[FieldFacts],
    probed: Sequence[FieldFacts],
    budget: Budget,
) -> None:
    """Fill in `facts.overlaps`. Tables not searched in full go to `facts.uncompared`."""
    hashing = any(field.kind == "digest" for field in probing)
    probes = budget.store("probes", _probes(values, probing, hashing, facts.region))
    by_table = defaultdict(list)
    for field in probed:
        by_table[field.table].append(field)
    searches, whole = _affordable(by_table, hashing, budget)
    hits = [
        table
        for batch in batches(list(searches))
        for table in _search({table: searches[table] for table in batch}, probes, facts, budget)
    ]
    facts.uncompared |= by_table.keys() - whole
    if not hits:
        return
    found = union_all([query("SELECT * FROM @hits", hits=table) for table in hits])
    fields = {field.number: field for field in facts.fields}
    for row in budget.rows(query(_PAIRS, probes=probes, hits=found)):
        of, within, asked, real, near_misses, singles, low, high = row
        if of != within:
            overlap = Overlap(asked, real, near_misses, low, high)
            facts.overlaps.setdefault(fields[of], {})[fields[within]] = overlap
        elif real and fields[of].table in whole:
            fields[of].singles_in_table = singles / real


def _key(form: str, text: exp.Expr) -> exp.Expr:
    """A spelling in which equal identifiers meet. Rougher than the engine's, and cheaper."""
    spellings = {
        "exact": "@text",
        "hashed": "TO_HEX(SHA256(LOWER(TRIM(@text))))",
        "integer": r"REGEXP_REPLACE(TRIM(@text), r'\.0+$', '')",
        "ga": r"IF(STARTS_WITH(@text, 'GA'), REGEXP_EXTRACT(@text, r'\d+\.\d+$'), @text)",
        "salesforce": "LEFT(TRIM(@text), 15)",
        "phone": r"CONCAT('tel', RIGHT(REGEXP_REPLACE(@text, r'\D', ''), 9))",
    }
    return sql(spellings.get(form, "LOWER(TRIM(@text))"), text=text)


def _form(field: FieldFacts, hashing: bool) -> str:
    if field.kind != "digest" and is_phone(field):
        return "phone"
    if field.path.type in ("integer", "float", "decimal"):
        return "exact"
    if field.kind == "email" and hashing:
        return "hashed"
    return field.kind if field.kind in ("integer", "ga", "salesforce") else "text"


def _probes(
    values: exp.Query, fields: Sequence[FieldFacts], hashing: bool, region: str | None
) -> exp.Query:
    value = exp.column("value")
    numbers = defaultdict(list)
    for field in fields:
        long = field.kind in ("integer", "digits") and 9 <= field.length <= 13
        numbers[_form(field, hashing), field.kind in (*NUMBERED, "word"), long].append(field.number)
    branches = []
    for (form, guessable, long), chosen in numbers.items():
        key = _key(form, value)
        keys = [(key, True)]
        if guessable:
            a, b = "".join(_ALPHABETS), "".join(row[1:] + row[0] for row in _ALPHABETS)
            keys.append((sql(_NEAR_MISS, key=key, a=a, b=b), False))
        if form in ("exact", "text", "integer") and long:  # digits that may be phone numbers
            keys.append((_key("phone", value), True))
        if form == "phone" and hashing:  # platforms hash a number with its plus, or without
            number = normalised(value, "phone", region)
            keys += [(_key("hashed", n), True) for n in (number, sql("LTRIM(@n, '+')", n=number))]
        branches += [
            query(_PROBES, key=key, real=real, values=values, numbers=chosen) for key, real in keys
        ]
    return union_all(branches)


def _haystack(rows: exp.Query, fields: Sequence[FieldFacts], hashing: bool) -> exp.Query:
    singles = {
        field.number: _key(_form(field, hashing), field.path.text("_row"))
        for field in fields
        if not field.path.repeated
    }
    # A sampled table may appear once in a statement, so arrays are unnested in the same pass.
    if len(singles) == len(fields):
        return cells(rows, singles)
    arrays = {number: sql("[COALESCE(@text, '')]", text=text) for number, text in singles.items()}
    for field in fields:
        if field.path.repeated:
            arrays[field.number] = sql(
                "ARRAY(SELECT COALESCE(@key, '') FROM UNNEST(@items) AS _each)",
                key=_key(_form(field, hashing), exp.column("_each")),
                items=field.path.text("_row"),
            )
    return query(
        "SELECT field, item AS value FROM @cells AS lists CROSS JOIN UNNEST(lists.value) AS item",
        cells=cells(rows, arrays),
    )


def _affordable(
    by_table: dict[TableFacts, list[FieldFacts]], hashing: bool, budget: Budget
) -> tuple[dict[TableFacts, exp.Query], set[TableFacts]]:
    """Whole columns while the budget lasts, smallest table first; then samples."""
    source, left = budget.warehouse.source, budget.left * 0.9  # the rest is for reading the hits
    searches, whole = {}, set()
    for table in sorted(by_table, key=lambda table: table.rows):
        assert table.source
        for rows in (None, 20 * SAMPLE_ROWS, SAMPLE_ROWS):
            read = source.sample(table.source, rows) if rows else source.scan(table.source)
            search = _haystack(read, by_table[table], hashing)
            cost = _estimate(search, budget)
            if cost is not None and cost <= left:
                searches[table], left = search, left - cost
                whole |= set() if rows else {table}
                break
    return searches, whole


def _estimate(search: exp.Query, budget: Budget) -> int | None:
    try:
        return budget.warehouse.estimate(search)
    except BadInput:  # it has gone, or access has, since it was sampled
        return None


def _search(
    searches: dict[TableFacts, exp.Query], probes: exp.Table, facts: Facts, budget: Budget
) -> list[exp.Table]:
    """One statement for all these tables. If it fails, halving finds the table at fault."""
    hits = query(_HITS, cells=union_all(list(searches.values())), probes=probes)
    try:
        return [budget.store("hits", hits)]
    except (BadInput, OverBudget):
        if len(searches) == 1:
            facts.uncompared |= searches.keys()
            return []
    halves = batches(list(searches.items()), (len(searches) + 1) // 2)
    return [table for half in halves for table in _search(dict(half), probes, facts, budget)]
