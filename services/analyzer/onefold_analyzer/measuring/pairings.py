"""Which values stand together on a row, within a table and from one table to the next.

That tells two numberings of people from one, and the buyer's address from a recipient's.
"""

from collections.abc import Sequence
from itertools import permutations

from sqlglot import exp

from onefold_analyzer.counts import Tally
from onefold_analyzer.facts import Facts, FieldFacts, Pair
from onefold_analyzer.measuring.budget import Budget
from onefold_analyzer.measuring.cells import SAMPLE_ROWS, batches
from onefold_analyzer.measuring.digest import is_junk
from onefold_analyzer.measuring.probes import Spelling
from onefold_analyzer.reasoning.witnesses import comparable_pairs, sort_of, witnesses
from onefold_common.warehouse.sql import choice, named, query, sql, union_all

_KEYS_OF_A_LIST, _KEYS_OF_OTHERS = 16_000, 2_000  # at most so many values of a field are followed
_RANK = 2**40  # a count times this, plus a fingerprint, sorts by the count and then repeatably

_BESIDE = """
    SELECT * FROM (
      SELECT _one AS one, _other AS other, @key AS key, @value AS value
      FROM (SELECT @prints FROM @rows AS _row) AS prints
      CROSS JOIN UNNEST([@numbers]) AS _one CROSS JOIN UNNEST([@numbers]) AS _other
      WHERE _one != _other AND MOD(@key, @step) = 0
    ) AS beside WHERE value IS NOT NULL"""
_USUAL = """
    SELECT one, other, key, SUM(n) AS n, MAX(n) AS usual_n,
           MOD(MAX(n * @rank + ABS(MOD(value, @rank))), @rank) AS usual
    FROM (SELECT one, other, key, value, COUNT(*) AS n FROM @beside AS beside
          GROUP BY one, other, key, value) AS counted
    GROUP BY one, other, key"""
_STEADINESS = """
    SELECT one, other, COUNTIF(n > 1), SUM((usual_n - 1) / GREATEST(n - 1, 1))
    FROM @usual AS usual_values GROUP BY one, other"""
_AGREEMENTS = """
    SELECT a.one, a.other, b.one, b.other, COUNT(*), SUM(IF(a.usual = b.usual, a.usual_n / a.n, 0))
    FROM @usual AS a
    JOIN (SELECT pair.one, pair.other, pair.their_one, pair.their_other
          FROM UNNEST([@pairs]) AS pair) AS wanted
      ON wanted.one = a.one AND wanted.other = a.other
    JOIN @usual AS b
      ON b.one = wanted.their_one AND b.other = wanted.their_other AND b.key = a.key
    GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4"""
_WANTED = "STRUCT(@a AS one, @b AS other, @c AS their_one, @d AS their_other)"


def cross_check(facts: Facts, budget: Budget) -> None:
    """Fill in `facts.steadiness`, `facts.apart` and `facts.agreements`."""
    chosen, spelling = witnesses(facts), Spelling.of(facts)
    if not chosen:
        return
    facts.witnesses = chosen
    stored = []
    for batch in batches(list(chosen.values())):
        beside = union_all([_beside(fields, facts, spelling, budget) for fields in batch])
        stored.append(budget.store("usual", query(_USUAL, beside=beside, rank=_RANK)))
    usual = union_all([query("SELECT * FROM @part", part=part) for part in stored])
    field = {each.number: each for fields in chosen.values() for each in fields}
    for one, other, cases, same in budget.rows(query(_STEADINESS, usual=usual)):
        facts.steadiness[field[one], field[other]] = _tally(cases, same)
    facts.apart = {
        (one, other)
        for fields in chosen.values()
        for one, other in permutations(fields, 2)
        if (one, other) not in facts.steadiness and (other, one) not in facts.steadiness
    }
    if wanted := [_wanted(*pairs) for pairs in comparable_pairs(facts, chosen)]:
        for a, b, c, d, cases, same in budget.rows(query(_AGREEMENTS, usual=usual, pairs=wanted)):
            theirs = facts.agreements.setdefault((field[a], field[b]), {})
            theirs[field[c], field[d]] = _tally(cases, same)


def _tally(cases: int, same: float) -> Tally:
    """Rounded, since the last digits of a sum depend on the order in which threads finish."""
    return Tally(cases, round(same, 6))


def _beside(
    fields: Sequence[FieldFacts], facts: Facts, spelling: Spelling, budget: Budget
) -> exp.Query:
    table = fields[0].table
    assert table.source
    prints = {field.number: exp.column(f"_print{field.number}") for field in fields}
    return query(
        _BESIDE,
        prints=[named(_fingerprint(f, facts, spelling), prints[f.number].name) for f in fields],
        rows=budget.warehouse.source.sample(table.source, SAMPLE_ROWS),
        numbers=list(prints),
        key=choice(exp.column("_one"), prints),
        value=choice(exp.column("_other"), prints),
        step=choice(exp.column("_one"), {field.number: _step(field) for field in fields}),
    )


def _fingerprint(field: FieldFacts, facts: Facts, spelling: Spelling) -> exp.Expr:
    text = field.path.text("_row")
    empty = is_junk(text) if field.kinds["junk"] else sql("@text = ''", text=text)
    return sql(
        "IF(@text IS NULL OR @empty, NULL, FARM_FINGERPRINT(@value))",
        text=text,
        empty=empty,
        value=spelling.value(field, sort_of(field, facts) == "phone" and field.kind != "digest"),
    )


def _step(field: FieldFacts) -> int:
    """A power of two, so that the values kept of a larger field are kept of a smaller one too."""
    return (
        1 << (field.distinct // (_KEYS_OF_A_LIST if field.unique else _KEYS_OF_OTHERS)).bit_length()
    )


def _wanted(ours: Pair, theirs: Pair) -> exp.Expr:
    a, b, c, d = (field.number for field in (*ours, *theirs))
    return sql(_WANTED, a=a, b=b, c=c, d=d)
