"""The user table: for each profile, each field's winning value."""

from collections.abc import Sequence

from sqlglot import exp

from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.reading import ROW, Reading, in_loads
from onefold_common.profiles.state import StoredTable
from onefold_common.profiles.tables import KEY_COLUMN
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import column, named, query, sql, union_all
from onefold_identity_resolution.engine.user_model import FieldSource, ModelField

_BY_TIME = ("priority", "latest", "earliest")
_UNDATED = -(2**62)  # loses to any date

_ROWS = f"""
    SELECT k.bpp_user_id, k.is_single, @seen AS seen, @values
    FROM @copy AS {ROW} JOIN @keys AS k ON k.key = @key WHERE k.source = @source AND @live"""

_KEYS = """
    WITH stamped AS (
        SELECT source, key, bpp_user_id, row_count FROM @links
        WHERE leads AND bpp_user_id IS NOT NULL AND source IN (@sources))
    SELECT source, key, bpp_user_id, t.row_count = 1 AS is_single
    FROM stamped JOIN (SELECT source, bpp_user_id, SUM(row_count) AS row_count FROM stamped
                       GROUP BY source, bpp_user_id) AS t USING (source, bpp_user_id)"""

# Most people have one row in a table, and nothing to choose between.
_WINNERS = """
    SELECT bpp_user_id, @alone FROM @rows WHERE is_single
    UNION ALL
    SELECT bpp_user_id, @best FROM (SELECT *, @tops FROM @rows WHERE NOT is_single)
    GROUP BY bpp_user_id"""

_POOLED = {
    "min": "SELECT bpp_user_id, MIN(value) AS value FROM @values GROUP BY bpp_user_id",
    "max": "SELECT bpp_user_id, MAX(value) AS value FROM @values GROUP BY bpp_user_id",
    "sum": "SELECT bpp_user_id, SUM(value) AS value FROM @values GROUP BY bpp_user_id",
    "any": "SELECT bpp_user_id, LOGICAL_OR(value) AS value FROM @values GROUP BY bpp_user_id",
    "all": "SELECT bpp_user_id, LOGICAL_AND(value) AS value FROM @values GROUP BY bpp_user_id",
    "list": """SELECT bpp_user_id, ARRAY_AGG(value ORDER BY value) AS value
               FROM (SELECT DISTINCT bpp_user_id, value FROM @values) GROUP BY bpp_user_id""",
    "most_frequent": """
        SELECT bpp_user_id, value
        FROM (SELECT bpp_user_id, value, COUNT(*) AS votes, MIN(place) AS place FROM @values
              GROUP BY bpp_user_id, value)
        QUALIFY ROW_NUMBER() OVER (
            PARTITION BY bpp_user_id ORDER BY votes DESC, place, value) = 1""",
}


class UserTable:
    def __init__(self, warehouse: Warehouse, kinds: Kinds, model: Sequence[ModelField]) -> None:
        self._warehouse = warehouse
        self._kinds = kinds
        self._model = model
        self.tables = {s.table.number: s.table for field in model for s in field.sources}

    def identifier_fields(self) -> tuple[str, ...]:
        return tuple(
            field.name
            for field in self._model
            if field.rule in _BY_TIME and any(source.kind for source in field.sources)
        )

    def keys(self, stamped: exp.Query) -> exp.Query:
        """Of the source tables' links, what `rows` needs."""
        return query(_KEYS, links=stamped, sources=list(self.tables) or [-1])

    def rows(self, profiles: exp.Query, keys: exp.Table | exp.Query) -> exp.Query:
        """For profiles (bpp_user_id, is_anonymous)."""
        joined: dict[str, exp.Query] = {}
        picks: dict[int, list[tuple[ModelField, FieldSource]]] = {n: [] for n in self.tables}
        values: list[exp.Expr] = []
        for number, field in enumerate(self._model):
            if not field.sources:
                value = sql("CAST(NULL AS STRING)")
            elif field.rule in _BY_TIME:
                places = []
                for source in field.sources:
                    places.append((f"t{source.table.number}", len(picks[source.table.number])))
                    picks[source.table.number].append((field, source))
                value = _across_sources(field, places)
            else:
                joined[f"f{number}"] = self._pooled(field, keys)
                value = sql(f"f{number}.value")
            values.append(named(value, field.name))
        for number, picked in picks.items():
            if picked:
                joined[f"t{number}"] = self._winners(self.tables[number], picked, keys)
        joins = " ".join(
            f"LEFT JOIN @{name} AS {name} ON {name}.bpp_user_id = p.bpp_user_id" for name in joined
        )
        # Profiles with no row to draw on need no joins, and are stored in next to no space.
        text = f"""SELECT p.bpp_user_id, p.is_anonymous, @values
                   FROM (SELECT * FROM @profiles WHERE @has_rows) AS p {joins}
                   UNION ALL SELECT bpp_user_id, is_anonymous, @nulls FROM @profiles
                   WHERE NOT @has_rows"""
        has_rows = sql(
            "COALESCE(bpp_user_id IN (SELECT k.bpp_user_id FROM @keys AS k), FALSE)", keys=keys
        )
        nulls = [None] * len(values)
        return query(
            text, values=values, nulls=nulls, profiles=profiles, has_rows=has_rows, **joined
        )

    def _rows(
        self, table: StoredTable, values: list[exp.Expr], keys: exp.Table | exp.Query
    ) -> exp.Query:
        return query(
            _ROWS,
            seen=Reading(table, self._kinds).seen(),
            values=values,
            copy=self._warehouse.internal(table.copy_name),
            keys=keys,
            key=column(KEY_COLUMN, ROW),
            source=table.number,
            live=in_loads([load.number for load in table.loads.values()]),
        )

    def _winners(
        self,
        table: StoredTable,
        picked: Sequence[tuple[ModelField, FieldSource]],
        keys: exp.Table | exp.Query,
    ) -> exp.Query:
        """One row a profile: `v0`, ... are the winning values, and `r0`, ... how they rank."""
        values: list[exp.Expr] = []
        alone, tops, best = [], [], []
        for n, (field, source) in enumerate(picked):
            candidate = field.candidate(source, source.path.value(ROW), whole=source.path.repeated)
            values.append(named(candidate, f"v{n}"))
            sign = "-" * (field.rule == "earliest")
            rank = f"IF(v{n} IS NULL, NULL, COALESCE({sign}seen, {_UNDATED}))"
            alone += [sql(f"v{n}"), sql(f"{rank} AS r{n}")]
            tops.append(sql(f"MAX({rank}) OVER (PARTITION BY bpp_user_id) AS top{n}"))
            best += [sql(f"MIN(IF({rank} = top{n}, v{n}, NULL))"), sql(f"MAX(top{n})")]
        rows = self._rows(table, values, keys)
        return query(_WINNERS, rows=rows, alone=alone, tops=tops, best=best)

    def _pooled(self, field: ModelField, keys: exp.Table | exp.Query) -> exp.Query:
        """For a rule that weighs all rows of all sources alike."""
        branches = []
        for place, source in enumerate(field.sources):
            rows = self._rows(source.table, [named(source.path.value(ROW), "held")], keys)
            items = "CROSS JOIN UNNEST(held) AS item" * source.path.repeated
            branches.append(
                query(
                    f"SELECT bpp_user_id, @place AS place, @value AS value FROM @rows AS r {items}",
                    place=place,
                    value=field.candidate(source, sql("item" if items else "held")),
                    rows=rows,
                )
            )
        values = query("SELECT * FROM @all WHERE value IS NOT NULL", all=union_all(branches))
        return query(_POOLED[field.rule], values=values)


def _across_sources(field: ModelField, places: Sequence[tuple[str, int]]) -> exp.Expr:
    """The first source with a value; for `latest` and `earliest`, that no later source outranks."""
    if field.rule == "priority" or len(places) == 1:
        return sql(f"COALESCE({', '.join(f'{table}.v{n}' for table, n in places)})")
    ranks = [f"COALESCE({table}.r{n}, {_UNDATED - 1})" for table, n in places]
    cases = " ".join(f"WHEN {table}.r{n} THEN {table}.v{n}" for table, n in places)
    return sql(f"CASE GREATEST({', '.join(ranks)}) {cases} END")
