"""From rows to links. Only distinct combinations of raw identifiers are normalised."""

from collections.abc import Sequence

from sqlglot import exp

from onefold_common.identifiers import fingerprints
from onefold_common.identifiers.normalise import comparable
from onefold_common.profiles.links import FIELDS_PER_TYPE, SLOT_SHAPE
from onefold_common.profiles.tables import KEY_COLUMN
from onefold_common.warehouse.sql import column, named, query, sql, union_all
from onefold_identity_resolution.engine.reading import ROW, SEPARATOR, Reading, Slot

MAX_IDENTIFIERS_PER_ROW = 100  # each is paired with each other

_TIMES = "key, first_seen, last_seen, row_count"

_PAIRS = f"""
    WITH combinations AS (SELECT * FROM @combinations),
    items AS (
        SELECT *, ROW_NUMBER() OVER (PARTITION BY key ORDER BY MOD(field, @per_type), value) AS place
        FROM (SELECT DISTINCT * FROM @items WHERE node IS NOT NULL)),
    kept AS (SELECT * FROM items WHERE place <= @most)
    SELECT @source AS source, c.key, p.leads IS NOT FALSE AS leads, c.first_seen, c.last_seen,
           c.row_count, p.node_0, p.proof_0, p.field_0, p.value_0, p.node_1, p.proof_1, p.field_1,
           p.value_1, @padding
    FROM (SELECT {_TIMES} FROM combinations) AS c LEFT JOIN (
        SELECT x.key, y.place = 1 AS leads, x.node AS node_0, x.proof AS proof_0,
               x.field AS field_0, x.value AS value_0, IF(y.place = 1, NULL, y.node) AS node_1,
               y.proof AS proof_1, y.field AS field_1, IF(y.place = 1, NULL, y.value) AS value_1
        FROM kept AS x JOIN kept AS y ON y.key = x.key
        WHERE x.place < y.place OR x.place + y.place = 2) AS p ON p.key = c.key"""


def combinations(reading: Reading, rows: exp.Table | exp.Query, condition: exp.Expr) -> exp.Query:
    """(key, first_seen, last_seen, row_count, raw_0, ...) of keyed rows."""
    raws = ", ".join(f"raw_{place}" for place in range(len(reading.slots)))
    return query(
        f"""SELECT key, MIN(seen) AS first_seen, MAX(seen) AS last_seen, COUNT(*) AS row_count,
                   {raws}
            FROM (SELECT @key AS key, @seen AS seen, @raws FROM @rows AS {ROW} WHERE @condition)
            GROUP BY key, {raws}""",
        key=column(KEY_COLUMN, ROW),
        seen=reading.seen(),
        raws=[named(slot.raw(), f"raw_{place}") for place, slot in enumerate(reading.slots)],
        rows=rows,
        condition=condition,
    )


def links_of(reading: Reading, combined: exp.Query, width: int) -> exp.Query:
    """Combinations as rows of the links table."""
    padding = [
        named(sql(f"CAST(NULL AS {kind})"), f"{name}_{place}")
        for place in range(reading.width, width)
        for name, kind in SLOT_SHAPE.items()
    ]
    if reading.in_pairs:
        items = [_items(reading, slot, place) for place, slot in enumerate(reading.slots)]
        return query(
            _PAIRS,
            combinations=combined,
            items=union_all(items),
            per_type=FIELDS_PER_TYPE,
            most=MAX_IDENTIFIERS_PER_ROW,
            source=reading.stored.number,
            padding=padding,
        )
    suffixes = [f"_{place}" for place in range(len(reading.slots))]
    return query(
        """SELECT @source AS source, key, TRUE AS leads, first_seen, last_seen, row_count,
                  @slots, @padding FROM @identified""",
        source=reading.stored.number,
        slots=[exp.column(name + suffix) for suffix in suffixes for name in SLOT_SHAPE],
        padding=padding,
        identified=_identified(reading, combined, dict(zip(suffixes, reading.slots, strict=True))),
    )


def _items(reading: Reading, slot: Slot, place: int) -> exp.Query:
    raws = query(
        f"SELECT key, raw FROM combinations CROSS JOIN UNNEST(SPLIT(raw_{place}, @mark)) AS raw"
        if slot.path.repeated
        else f"SELECT key, raw_{place} AS raw FROM combinations",
        mark=SEPARATOR,
    )
    identified = _identified(reading, raws, {"": slot})
    return query("SELECT key, node, proof, field, value FROM @rows", rows=identified)


def _identified(reading: Reading, rows: exp.Query, slots: dict[str, Slot]) -> exp.Query:
    """Adds a slot's four columns for each `raw` column. In layers, so that nothing runs twice."""
    kinds = reading.kinds
    values: list[exp.Expr] = []
    compared: list[exp.Expr] = []
    keys: list[exp.Expr] = []
    for suffix, slot in slots.items():
        value, form = exp.column(f"value{suffix}"), exp.column(f"compared{suffix}")
        values.append(named(kinds.normal(slot.kind, exp.column(f"raw{suffix}")), value.name))
        compared.append(named(comparable(value, slot.kind.format), form.name))
        keys += [
            named(fingerprints.node(slot.kind.name, form, kinds.salt), f"node{suffix}"),
            named(fingerprints.proof(kinds.numbers[slot.kind.name], form), f"proof{suffix}"),
            named(slot.field, f"field{suffix}"),
        ]
    layers: Sequence[list[exp.Expr]] = (values, compared, keys)
    for added in layers:
        rows = query("SELECT *, @added FROM @rows", added=added, rows=rows)
    return rows
