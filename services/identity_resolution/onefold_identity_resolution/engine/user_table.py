"""The user table: for each profile, each field's winning value."""

from collections import defaultdict
from collections.abc import Sequence

from sqlglot import exp

from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.reading import ROW, Reading, in_loads
from onefold_common.profiles.state import StoredTable
from onefold_common.profiles.tables import KEY_COLUMN
from onefold_common.warehouse.fields import as_text
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import column, named, query, sql, union_all
from onefold_identity_resolution.engine.user_model import FieldSource, ModelField

_AGGREGATES = {"min": "MIN", "max": "MAX", "all": "MIN", "any": "MAX", "sum": "SUM"}
_UNDATED = -(2**62)  # loses to any date

_KEYS = "SELECT * FROM @stamps WHERE source = @source"

_ROWS = f"""
    SELECT k.bpp_user_id, @seen AS seen, @values
    FROM @copy AS {ROW} JOIN @keys AS k ON k.key = @key WHERE @live"""

_SEVERAL = "SELECT bpp_user_id FROM @keys GROUP BY bpp_user_id HAVING SUM(row_count) > 1"

# Most people have one row in a table, and nothing to choose between.
_WINNERS = """
    WITH _bpp_rows AS (SELECT *, bpp_user_id IN (@several) AS has_rivals FROM @rows)
    SELECT bpp_user_id, @alone FROM _bpp_rows WHERE NOT has_rivals
    UNION ALL
    SELECT bpp_user_id, @best FROM (SELECT *, @tops FROM _bpp_rows WHERE has_rivals)
    GROUP BY bpp_user_id"""

_VOTES = "SELECT bpp_user_id, @place AS place, @value AS value FROM @rows AS r"
_VOTES_OF_ITEMS = f"{_VOTES} CROSS JOIN UNNEST(held) AS _item"

_POOLED = {
    "list": """SELECT bpp_user_id, ARRAY_AGG(value ORDER BY value) AS value
               FROM (SELECT DISTINCT bpp_user_id, value FROM @values) GROUP BY bpp_user_id""",
    "most_frequent": """
        SELECT bpp_user_id, value
        FROM (SELECT bpp_user_id, value, COUNT(*) AS votes, MIN(place) AS place FROM @values
              GROUP BY bpp_user_id, value)
        QUALIFY ROW_NUMBER() OVER (
            PARTITION BY bpp_user_id ORDER BY votes DESC, place, value) = 1""",
}

# Profiles with no row to draw on need no join, and are stored in next to no space.
_USERS = """
    SELECT bpp_user_id, bpp_user_id IN (
               SELECT p.bpp_user_id FROM @profiles AS p WHERE p.is_anonymous) AS is_anonymous,
           @values
    FROM {joined}
    UNION ALL
    SELECT bpp_user_id, is_anonymous, @nulls FROM @profiles
    WHERE bpp_user_id NOT IN (
        SELECT s.bpp_user_id FROM @stamps AS s WHERE s.source IN (@sources))"""

_Pick = tuple[ModelField, FieldSource]


class UserTable:
    def __init__(self, warehouse: Warehouse, kinds: Kinds, stamps: exp.Query) -> None:
        """`stamps` has all leading links of the profiles wanted."""
        self._warehouse = warehouse
        self._kinds = kinds
        self._stamps = stamps

    def rows(self, model: Sequence[ModelField], profiles: exp.Query) -> exp.Query:
        """For profiles (bpp_user_id, is_anonymous)."""
        tables = {s.table.number: s.table for field in model for s in field.sources}
        picks: dict[int, list[_Pick]] = defaultdict(list)
        pooled: dict[str, exp.Query] = {}
        values: list[exp.Expr] = []
        for number, field in enumerate(model):
            if not field.sources:
                value = sql("CAST(NULL AS STRING)")
            elif field.rule in _POOLED:
                pooled[f"f{number}"] = self._pooled(field)
                value = sql(f"f{number}.value")
            else:
                places = []
                for source in field.sources:
                    places.append((f"t{source.table.number}", len(picks[source.table.number])))
                    picks[source.table.number].append((field, source))
                value = _across_sources(field, places)
            values.append(named(value, field.name))
        if not tables:
            return query("SELECT *, @values FROM @profiles", values=values, profiles=profiles)

        joined = {f"t{n}": self._winners(table, picks[n]) for n, table in tables.items()} | pooled
        return query(
            _USERS.format(joined=_full_join(list(joined))),
            values=values,
            nulls=[None] * len(values),
            profiles=profiles,
            stamps=self._stamps,
            sources=list(tables),
            **joined,
        )

    def _keys(self, table: StoredTable) -> exp.Query:
        return query(_KEYS, stamps=self._stamps, source=table.number)

    def _rows(self, table: StoredTable, values: list[exp.Expr]) -> exp.Query:
        return query(
            _ROWS,
            seen=Reading(table, self._kinds).seen(),
            values=values,
            copy=self._warehouse.internal(table.copy_name),
            keys=self._keys(table),
            key=column(KEY_COLUMN, ROW),
            live=in_loads([load.number for load in table.loads.values()]),
        )

    def _winners(self, table: StoredTable, picked: Sequence[_Pick]) -> exp.Query:
        """One row a profile: `v0`, ... are the winning values, and `r0`, ... how they rank
        against other sources."""
        values: list[exp.Expr] = []
        alone, tops, best = [], [], []
        for n, (field, source) in enumerate(picked):
            values.append(named(self._row_value(field, source), f"v{n}"))
            alone.append(sql(f"v{n}"))
            if aggregate := _AGGREGATES.get(field.rule):
                best.append(sql(f"{aggregate}(v{n})"))
                continue
            rank = f"COALESCE({'-' * (field.rule == 'earliest')}seen, {_UNDATED})"
            held = f"IF(v{n} IS NULL, NULL, {rank})"
            tops.append(sql(f"MAX({held}) OVER (PARTITION BY bpp_user_id) AS top{n}"))
            best.append(sql(f"MIN(IF({rank} = top{n}, v{n}, NULL))"))
            if field.rule != "priority" and len(field.sources) > 1:
                alone.append(sql(f"{held} AS r{n}"))
                best.append(sql(f"MAX(top{n})"))
        return query(
            _WINNERS,
            several=query(_SEVERAL, keys=self._keys(table)),
            rows=self._rows(table, values),
            alone=alone,
            tops=tops,
            best=best,
        )

    def _pooled(self, field: ModelField) -> exp.Query:
        """For a rule that must see all values of all sources at once."""
        branches = []
        for place, source in enumerate(field.sources):
            held = source.path.value(ROW)
            if source.path.repeated:
                text, value = _VOTES_OF_ITEMS, self._candidate(field, source, sql("_item"))
            else:
                text, value, held = _VOTES, sql("held"), self._candidate(field, source, held)
            rows = self._rows(source.table, [named(held, "held")])
            branches.append(query(text, place=place, value=value, rows=rows))
        values = query("SELECT * FROM @all WHERE value IS NOT NULL", all=union_all(branches))
        return query(_POOLED[field.rule], values=values)

    def _row_value(self, field: ModelField, source: FieldSource) -> exp.Expr:
        """What one row offers. Of an array: its items' aggregate, or else the whole of it."""
        value, aggregate = source.path.value(ROW), _AGGREGATES.get(field.rule)
        if aggregate and source.path.repeated:
            item = self._candidate(field, source, sql("_item"))
            text = f"(SELECT {aggregate}(@item) FROM UNNEST(@all) AS _item)"
            return sql(text, item=item, all=value)
        if source.path.repeated:
            return field.candidate(source, value, None, whole=True)
        return self._candidate(field, source, value)

    def _candidate(self, field: ModelField, source: FieldSource, value: exp.Expr) -> exp.Expr:
        """What is no identifier, in a column of identifiers, does not win."""
        reading = Reading(source.table, self._kinds)
        slot = next((s for s in reading.slots if s.path.name == source.path.name), None)
        if slot is None:
            return field.candidate(source, value, None)
        if reading.in_pairs:
            usable = self._kinds.normal(slot.kind, as_text(value, slot.path.type))
        else:
            usable = sql(f"k.node_{slot.place}")
        return field.candidate(source, value, sql("@usable IS NULL", usable=usable))


def _full_join(names: Sequence[str]) -> str:
    """Balanced: in a chain, each join would carry the columns of all before it."""
    if len(names) == 1:
        return f"@{names[0]} AS {names[0]}"
    half = (len(names) + 1) // 2
    left, right = _full_join(names[:half]), _full_join(names[half:])
    right = f"({right})" if len(names) - half > 1 else right
    return f"{left} FULL JOIN {right} USING (bpp_user_id)"


def _across_sources(field: ModelField, places: Sequence[tuple[str, int]]) -> exp.Expr:
    """The field's value, from each source's winner. Ties go to the earlier source."""
    values = [f"{table}.v{n}" for table, n in places]
    first = f"COALESCE({', '.join(values)})"
    if field.rule == "priority" or len(places) == 1:
        return sql(first)
    if field.rule == "sum":
        return sql(f"IF({first} IS NULL, NULL, {' + '.join(f'COALESCE({v}, 0)' for v in values)})")
    if aggregate := _AGGREGATES.get(field.rule):
        choose = "LEAST" if aggregate == "MIN" else "GREATEST"
        return sql(f"{choose}({', '.join(f'COALESCE({v}, {first})' for v in values)})")
    ranks = [f"COALESCE({table}.r{n}, {_UNDATED - 1})" for table, n in places]
    cases = " ".join(f"WHEN {table}.r{n} THEN {table}.v{n}" for table, n in places)
    return sql(f"CASE GREATEST({', '.join(ranks)}) {cases} END")
