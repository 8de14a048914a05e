"""From rows to links. Only distinct combinations of raw identifiers are normalised.

Normalising takes long to plan, so tables share one pass over a column for each of their types.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from sqlglot import exp

from onefold_common.contracts.configuration import IdentifierType
from onefold_common.identifiers import fingerprints
from onefold_common.identifiers.normalise import comparable
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import MAX_WIDTH, SLOT_COLUMNS, placed, slot_columns, tag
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

_Lane = tuple[str, int]  # a type's name, and which of a table's columns of that type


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
    gather: Callable[[exp.Query], exp.Query] = lambda rows: rows,
) -> list[exp.Query]:
    """Tables' combinations as rows of the links table.

    `aliases` (type, digest, compared) files some digests under another value.
    """
    branches = []
    batches: list[tuple[set[_Lane], list[tuple[Reading, exp.Query]]]] = []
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
            own = set(_lanes(reading))
            for lanes, tables in batches:
                if len(lanes | own) <= MAX_WIDTH:
                    lanes.update(own)
                    tables.append((reading, rows))
                    break
            else:
                batches.append((own, [(reading, rows)]))
    return branches + [
        _in_slots(kinds, sorted(lanes), tables, width, aliases, gather) for lanes, tables in batches
    ]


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
            "SELECT key, node, @tag AS tag, place, @type AS type, value FROM @rows",
            tag=placed(exp.column("tag"), exp.column("place")),
            type=kinds.numbers[name],
            rows=_identified(
                kinds,
                query("SELECT DISTINCT * FROM @raws", raws=union_all(branches)),
                {"": kinds.types[name]},
                aliases,
            ),
        )
        for name, branches in raws.items()
    ])  # fmt: skip


def _lanes(reading: Reading) -> list[_Lane]:
    seen: Counter[str] = Counter()
    lanes = []
    for slot in reading.slots:
        lanes.append((slot.kind.name, seen[slot.kind.name]))
        seen[slot.kind.name] += 1
    return lanes


def _in_slots(
    kinds: Kinds,
    lanes: Sequence[_Lane],
    tables: Sequence[tuple[Reading, exp.Query]],
    width: int,
    aliases: exp.Table | None,
    gather: Callable[[exp.Query], exp.Query],
) -> exp.Query:
    """Spreads the tables' columns over the lanes, identifies them, and takes each to its slot."""
    spread = []
    sources: dict[int, dict[int, list[int]]] = defaultdict(dict)  # by slot, then by lane
    for reading, rows in tables:
        places = {lanes.index(lane): place for place, lane in enumerate(_lanes(reading))}
        raws = ", ".join(
            f"raw_{places[n]} AS raw_{n}" if n in places else f"CAST(NULL AS STRING) AS raw_{n}"
            for n in range(len(lanes))
        )
        text = f"""SELECT CAST(@source AS INT) AS source, key, first_seen, last_seen, row_count,
                          {raws} FROM @rows"""
        spread.append(query(text, source=reading.stored.number, rows=rows))
        for lane, place in places.items():
            sources[place].setdefault(lane, []).append(reading.stored.number)

    def taken(name: str, place: int) -> exp.Alias:
        cases = [
            exp.If(this=sql("source IN (@among)", among=among), true=exp.column(f"{name}_{lane}"))
            for lane, among in sources[place].items()
        ]
        value = exp.Case(ifs=cases)
        return named(placed(value, place) if name == "tag" else value, f"{name}_{place}")

    types = {f"_{n}": kinds.types[name] for n, (name, _) in enumerate(lanes)}
    return query(
        """SELECT source, key, TRUE AS leads, first_seen, last_seen, row_count, @slots, @padding
           FROM @identified""",
        slots=[taken(name, place) for place in range(len(sources)) for name in SLOT_COLUMNS],
        padding=_padding(len(sources), width),
        identified=_identified(kinds, gather(union_all(spread)), types, aliases),
    )


def _padding(filled: int, width: int) -> list[exp.Alias]:
    empty = slot_columns(range(filled, width))
    return [named(sql(f"CAST(NULL AS {kind})"), name) for name, kind in empty.items()]


def _identified(
    kinds: Kinds,
    rows: exp.Query,
    types: Mapping[str, IdentifierType],
    aliases: exp.Table | None,
) -> exp.Query:
    """Adds a value, a node and a tag for each raw column. In layers, so that nothing runs twice.

    `types` has each column's type, by the suffix of its name. The tags have no place yet.
    """
    values, compared, keys, joins = [], [], [], ""
    for suffix, kind in types.items():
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
            named(tag(fingerprints.proof(form), number), f"tag{suffix}"),
        ]
    for added, joined in ((values, ""), (compared, joins), (keys, "")):
        text = f"SELECT r.*, @added FROM @rows AS r {joined}"
        rows = query(text, added=added, rows=rows, aliases=aliases)
    return rows
