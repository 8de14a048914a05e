"""From rows to links. Only distinct combinations of raw identifiers are normalised.

Normalising takes long to plan, so tables with the same types share one pass.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlglot import exp

from onefold_common.contracts.configuration import IdentifierType
from onefold_common.identifiers import fingerprints
from onefold_common.identifiers.normalise import comparable
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import slot_columns, tag
from onefold_common.profiles.reading import SEPARATOR, Reading, Slot
from onefold_common.warehouse.sql import named, query, sql, union_all

MAX_IDENTIFIERS_PER_ROW = 100  # each is paired with each other

_ITEM = "SELECT key, {place} AS place, raw_{place} AS raw FROM @rows AS r"
_ARRAY_ITEMS = """
    SELECT key, {place} AS place, raw FROM @rows AS r, UNNEST(SPLIT(raw_{place}, @mark)) AS raw"""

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
    kinds: Kinds,
    combined: Sequence[tuple[Reading, exp.Query]],
    width: int,
    aliases: exp.Table | None = None,
) -> list[exp.Query]:
    """Tables' combinations as rows of the links table.

    `aliases` (type, digest, compared) files some digests under another value.
    """
    branches = []
    alike: dict[tuple[str, ...], list[exp.Query]] = defaultdict(list)
    for reading, rows in combined:
        source = reading.stored.number
        if reading.in_pairs:
            shared = query("SELECT * FROM combinations")
            branches.append(
                query(
                    _PAIRS,
                    combinations=rows,
                    items=items(kinds, [(slot, shared) for slot in reading.slots], aliases),
                    most=MAX_IDENTIFIERS_PER_ROW,
                    source=source,
                    padding=_padding(reading.width, width),
                )
            )
        else:
            text = "SELECT CAST(@source AS INT) AS source, * FROM @rows"
            types = tuple(slot.kind.name for slot in reading.slots)
            alike[types].append(query(text, source=source, rows=rows))
    for types, tables in alike.items():
        slots = {f"_{n}": (kinds.types[name], exp.convert(n)) for n, name in enumerate(types)}
        branches.append(
            query(
                f"""SELECT source, key, TRUE AS leads, first_seen, last_seen, row_count,
                           {", ".join(slot_columns(range(len(types))))}, @padding
                    FROM @identified""",
                padding=_padding(len(types), width),
                identified=_identified(kinds, union_all(tables), slots, aliases),
            )
        )
    return branches


def items(
    kinds: Kinds, slots: Sequence[tuple[Slot, exp.Query]], aliases: exp.Table | None = None
) -> exp.Query:
    """(key, node, tag, place, type, value) of slots of rows (key, raw_0, ...). Junk has no node."""
    raws: dict[str, list[exp.Query]] = defaultdict(list)
    for slot, rows in slots:
        text = _ARRAY_ITEMS if slot.path.repeated else _ITEM
        raws[slot.kind.name].append(query(text.format(place=slot.place), rows=rows, mark=SEPARATOR))
    return union_all([
        query(
            "SELECT key, node, tag, place, @type AS type, value FROM @rows",
            type=kinds.numbers[name],
            rows=_identified(
                kinds,
                query("SELECT DISTINCT * FROM @raws", raws=union_all(branches)),
                {"": (kinds.types[name], exp.column("place"))},
                aliases,
            ),
        )
        for name, branches in raws.items()
    ])  # fmt: skip


def _padding(filled: int, width: int) -> list[exp.Alias]:
    empty = slot_columns(range(filled, width))
    return [named(sql(f"CAST(NULL AS {kind})"), name) for name, kind in empty.items()]


def _identified(
    kinds: Kinds,
    rows: exp.Query,
    slots: Mapping[str, tuple[IdentifierType, exp.Expr]],
    aliases: exp.Table | None,
) -> exp.Query:
    """Adds a value, a node and a tag for each raw column. In layers, so that nothing runs twice.

    `slots` has each column's type and place, by the suffix of its name.
    """
    values, compared, keys, joins = [], [], [], ""
    for suffix, (kind, place) in slots.items():
        number, form = kinds.numbers[kind.name], exp.column(f"compared{suffix}")
        values.append(named(kinds.normal(kind, exp.column(f"raw{suffix}")), f"value{suffix}"))
        own = comparable(exp.column(f"value{suffix}"), kind.format)
        if aliases and kind.format == "phone":
            alias = f"alias{suffix}"
            joins += f""" LEFT JOIN @aliases AS {alias}
                          ON {alias}.type = {number} AND {alias}.digest = value{suffix}"""
            own = sql(f"COALESCE({alias}.compared, @own)", own=own)
        compared.append(named(own, form.name))
        keys += [
            named(fingerprints.node(kind.name, form, kinds.salt), f"node{suffix}"),
            named(tag(fingerprints.proof(form), number, place), f"tag{suffix}"),
        ]
    for added, joined in ((values, ""), (compared, joins), (keys, "")):
        text = f"SELECT r.*, @added FROM @rows AS r {joined}"
        rows = query(text, added=added, rows=rows, aliases=aliases)
    return rows
