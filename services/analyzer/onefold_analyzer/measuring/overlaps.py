"""Which fields hold the same values: every field's probes against every column, in one join.

A small table's values are looked for in the whole of a large one, since two samples would share
almost nothing.
"""

from collections import defaultdict
from collections.abc import Sequence

from sqlglot import exp

from onefold_analyzer.counts import Overlap
from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.measuring.budget import Budget
from onefold_analyzer.measuring.cells import SAMPLE_ROWS, batches
from onefold_analyzer.measuring.probes import Spelling
from onefold_analyzer.reasoning.candidates import IDENTIFYING_NOUNS, is_worth_searching
from onefold_analyzer.reasoning.subjects import subject_of
from onefold_common.errors import BadInput, OverBudget
from onefold_common.warehouse.sql import query, union_all

# The number 7 is in nearly every column. These keep the join and its result linear in the fields.
_JOINED_ROWS = 30_000_000
_LEAST_FIELDS_PER_VALUE = 40
_PARTNERS_PER_TIER = 8

_HITS = """
    SELECT field, value, COUNT(*) AS n
    FROM (SELECT field, FARM_FINGERPRINT(value) AS value FROM @cells AS cells
          WHERE value IS NOT NULL) AS fingerprints
    WHERE value IN (SELECT probe FROM @probes AS probes) GROUP BY field, value"""
_SINGLES = """
    SELECT probes.field, COUNT(*), COUNTIF(hits.n = 1) FROM @probes AS probes
    JOIN @hits AS hits ON hits.field = probes.field AND hits.value = probes.probe
    WHERE is_real GROUP BY 1"""
_PAIRS = """
    SELECT probing, probed, found, near_misses, low, high FROM (
      SELECT probes.field AS probing, hits.field AS probed, MIN(place) AS place,
             COUNTIF(is_real) AS found, COUNTIF(NOT is_real) AS near_misses,
             MIN(IF(is_real, number, NULL)) AS low, MAX(IF(is_real, number, NULL)) AS high
      FROM @probes AS probes JOIN (
        SELECT * FROM (SELECT *, [@places][OFFSET(field)] AS place FROM @hits AS hits) AS placed
        WHERE TRUE QUALIFY ROW_NUMBER() OVER (PARTITION BY value ORDER BY place) <= @per_value
      ) AS hits ON hits.value = probes.probe AND hits.field != probes.field
      GROUP BY probing, probed
    ) AS pairs
    WHERE found > 0
    QUALIFY ROW_NUMBER() OVER (
      PARTITION BY probing, DIV(place, @tier_size)
      ORDER BY found > 1.5 * near_misses + 2 DESC, found DESC, place
    ) <= @partners
    ORDER BY probing, probed"""


def compare(facts: Facts, values: exp.Query, probing: Sequence[FieldFacts], budget: Budget) -> None:
    """Fill in `facts.overlaps`. Tables not searched in full go to `facts.uncompared`."""
    spelling = Spelling.of(facts)
    probes = budget.store("probes", spelling.probes(values, probing))
    fields = {field.number: field for field in facts.fields}
    probed = list(filter(is_worth_searching, probing))
    places = _places(probed, len(fields))
    # Row numbers all hold the same values, so those of least interest would never be reported.
    counters = [f for f in probed if f.counts_rows and f.kind == "integer"]
    counters.sort(key=lambda field: places[field.number])
    spared = {f for f in counters[_LEAST_FIELDS_PER_VALUE:] if places[f.number] >= 2 * len(fields)}
    probed = [field for field in probed if field not in spared]
    searches = _affordable(probed, spelling, facts, budget)
    hits = [
        query("SELECT * FROM @hits", hits=stored)
        for batch in batches(list(searches.items()))
        for stored in _search(batch, probes, facts, budget)
    ]
    if not hits:
        return
    asked = sum(field.examined for field in probing)
    pairs = query(
        _PAIRS,
        probes=probes,
        hits=union_all(hits),
        places=[places.get(number, 0) for number in range(max(fields) + 1)],
        tier_size=len(fields),
        per_value=max(_JOINED_ROWS // asked, _LEAST_FIELDS_PER_VALUE),
        partners=_PARTNERS_PER_TIER,
    )
    for of, within, found, near_misses, low, high in budget.rows(pairs):
        field = fields[of]
        if found > 1.5 * near_misses or found >= 0.15 * field.examined:
            overlap = Overlap(field.examined, found, near_misses, low, high)
            facts.overlaps.setdefault(field, {})[fields[within]] = overlap
    for of, found, singles in budget.rows(query(_SINGLES, probes=probes, hits=union_all(hits))):
        field = fields[of]
        if found >= 0.5 * field.examined and field.table not in facts.uncompared:
            field.singles_in_table = singles / found


def _places(probed: Sequence[FieldFacts], tier_size: int) -> dict[int, int]:
    """An order of interest: what people have one of, then telling names, then all else."""
    people = {t for t in {field.table for field in probed} if subject_of(t, None).people}

    def tier(field: FieldFacts) -> int:
        if field.unique and field.table in people:
            return 0
        of_a_deal = field.unique and field.table.name.has("deal", "account", "belonging", "staff")
        return 1 if of_a_deal or field.name.has(*IDENTIFYING_NOUNS, "deal") else 2

    def interest(field: FieldFacts) -> tuple[bool, bool, int]:
        return field.table.name.noun != "person", not field.unique, field.table.rows

    ordered = enumerate(sorted(probed, key=interest))
    return {field.number: tier(field) * tier_size + at for at, field in ordered}


def _affordable(
    probed: Sequence[FieldFacts], spelling: Spelling, facts: Facts, budget: Budget
) -> dict[TableFacts, exp.Query]:
    """Whole columns while the budget lasts, smallest table first; then samples."""
    by_table = defaultdict(list)
    for field in probed:
        by_table[field.table].append(field)
    source, left = budget.warehouse.source, budget.left * 0.9  # the rest is for reading the hits
    searches = {}
    for table in sorted(by_table, key=lambda table: table.rows):
        assert table.source
        for rows in (None, 20 * SAMPLE_ROWS, SAMPLE_ROWS):
            read = source.sample(table.source, rows) if rows else source.scan(table.source)
            search = spelling.haystack(read, by_table[table])
            cost = _estimate(search, budget)
            if cost is not None and cost <= left:
                searches[table], left = search, left - cost
                break
            facts.uncompared.add(table)
    return searches


def _estimate(search: exp.Query, budget: Budget) -> int | None:
    try:
        return budget.warehouse.estimate(search)
    except BadInput:  # it has gone, or access has, since it was sampled
        return None


def _search(
    searches: Sequence[tuple[TableFacts, exp.Query]],
    probes: exp.Table,
    facts: Facts,
    budget: Budget,
) -> list[exp.Table]:
    """One statement for all these tables. If it fails, halving finds the table at fault."""
    hits = query(_HITS, cells=union_all([search for _, search in searches]), probes=probes)
    try:
        return [budget.store("hits", hits)]
    except (BadInput, OverBudget):
        if len(searches) == 1:
            facts.uncompared.add(searches[0][0])
            return []
    halves = batches(searches, (len(searches) + 1) // 2)
    return [stored for half in halves for stored in _search(half, probes, facts, budget)]
