"""From rows to links. Only distinct combinations of raw identifiers are normalised."""

from sqlglot import exp

from onefold_common.identifiers import fingerprints
from onefold_common.identifiers.normalise import comparable
from onefold_common.profiles.links import slot_columns, tag
from onefold_common.profiles.reading import SEPARATOR, Reading, Slot
from onefold_common.warehouse.sql import named, query, sql, union_all

MAX_IDENTIFIERS_PER_ROW = 100  # each is paired with each other

_PAIRS = """
    WITH combinations AS (SELECT * FROM @combinations),
    items AS (
        SELECT key, node, tag,
               ROW_NUMBER() OVER (PARTITION BY key ORDER BY place, MIN(value)) AS turn
        FROM @items WHERE node IS NOT NULL GROUP BY key, node, tag, place),
    kept AS (SELECT * FROM items WHERE turn <= @most)
    SELECT CAST(@source AS INT) AS source, c.key, p.node_1 IS NULL AS leads, c.first_seen,
           c.last_seen, c.row_count, p.node_0, p.tag_0, p.node_1, p.tag_1, @padding
    FROM combinations AS c LEFT JOIN (
        SELECT x.key, x.node AS node_0, x.tag AS tag_0, IF(y.turn = 1, NULL, y.node) AS node_1,
               IF(y.turn = 1, NULL, y.tag) AS tag_1
        FROM kept AS x JOIN kept AS y ON y.key = x.key
        WHERE x.turn < y.turn OR x.turn + y.turn = 2) AS p ON p.key = c.key"""


def combinations(reading: Reading, rows: exp.Table | exp.Query, condition: exp.Expr) -> exp.Query:
    """(key, first_seen, last_seen, row_count, raw_0, ...) of keyed rows."""
    raws = ", ".join(f"raw_{slot.place}" for slot in reading.slots)
    return query(
        f"""SELECT key, MIN(seen) AS first_seen, MAX(seen) AS last_seen, COUNT(*) AS row_count,
                   {raws}
            FROM @rows GROUP BY key, {raws}""",
        rows=reading.raw_rows(rows, condition).select(named(reading.seen(), "seen"), copy=False),
    )


def links_of(
    reading: Reading, combined: exp.Query, width: int, aliases: exp.Table | None = None
) -> exp.Query:
    """Combinations as rows of the links table.

    `aliases` (type, digest, compared) files some digests under another value.
    """
    padding = [
        named(sql("CAST(NULL AS INT64)"), name)
        for name in slot_columns(range(reading.width, width))
    ]
    if reading.in_pairs:
        shared = query("SELECT * FROM combinations")
        return query(
            _PAIRS,
            combinations=combined,
            items=union_all([items(reading, slot, shared, aliases) for slot in reading.slots]),
            most=MAX_IDENTIFIERS_PER_ROW,
            source=reading.stored.number,
            padding=padding,
        )
    return query(
        f"""SELECT CAST(@source AS INT) AS source, key, TRUE AS leads, first_seen, last_seen,
                   row_count, {", ".join(slot_columns(range(reading.width)))}, @padding
            FROM @identified""",
        source=reading.stored.number,
        padding=padding,
        identified=_identified(
            reading, combined, {f"_{s.place}": s for s in reading.slots}, aliases
        ),
    )


def items(
    reading: Reading, slot: Slot, rows: exp.Query, aliases: exp.Table | None = None
) -> exp.Query:
    """(key, node, tag, place, type, value) of a slot of rows (key, raw_0, ...). Junk: no node."""
    raws = query(
        f"SELECT DISTINCT key, raw FROM @rows AS r, UNNEST(SPLIT(raw_{slot.place}, @mark)) AS raw"
        if slot.path.repeated
        else f"SELECT DISTINCT key, raw_{slot.place} AS raw FROM @rows AS r",
        rows=rows,
        mark=SEPARATOR,
    )
    return query(
        "SELECT key, node, tag, @place AS place, @type AS type, value FROM @rows",
        place=slot.place,
        type=reading.kinds.numbers[slot.kind.name],
        rows=_identified(reading, raws, {"": slot}, aliases),
    )


def _identified(
    reading: Reading, rows: exp.Query, slots: dict[str, Slot], aliases: exp.Table | None
) -> exp.Query:
    """Adds a value, a node and a tag for each raw column. In layers, so that nothing runs twice."""
    kinds = reading.kinds
    values, compared, keys, joins = [], [], [], ""
    for suffix, slot in slots.items():
        number, form = kinds.numbers[slot.kind.name], exp.column(f"compared{suffix}")
        values.append(named(kinds.normal(slot.kind, exp.column(f"raw{suffix}")), f"value{suffix}"))
        own = comparable(exp.column(f"value{suffix}"), slot.kind.format)
        if aliases and slot.kind.format == "phone":
            alias = f"alias{suffix}"
            joins += f""" LEFT JOIN @aliases AS {alias}
                          ON {alias}.type = {number} AND {alias}.digest = value{suffix}"""
            own = sql(f"COALESCE({alias}.compared, @own)", own=own)
        compared.append(named(own, form.name))
        keys += [
            named(fingerprints.node(slot.kind.name, form, kinds.salt), f"node{suffix}"),
            named(tag(fingerprints.proof(form), number, slot.place), f"tag{suffix}"),
        ]
    for added, joined in ((values, ""), (compared, joins), (keys, "")):
        text = f"SELECT r.*, @added FROM @rows AS r {joined}"
        rows = query(text, added=added, rows=rows, aliases=aliases)
    return rows
