"""The values behind nodes, read back from the copies: few steps need them."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from sqlglot import exp

from onefold_common.identifiers.normalise import SEVERAL_FORMS
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.linking import items
from onefold_common.profiles.links import Links
from onefold_common.profiles.reading import Reading, in_loads
from onefold_common.profiles.state import Ledger, StoredTable
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import choice, query, sql

Nodes = exp.Query | Sequence[int]

_SHAPE = dict.fromkeys(("key", "node", "tag", "place", "type"), "INT64") | {"value": "STRING"}

# Of an identifier's spellings, the plain one if any row had it.
_PLAINEST = """
    SELECT node, ANY_VALUE(type) AS type,
           COALESCE(MIN(IF(LENGTH(value) = 64, NULL, value)), MIN(value)) AS value
    FROM @spellings WHERE @wanted GROUP BY node"""

# One row tells how an identifier is spelled, unless it has several forms. Small tables go first.
_TELLING_ROWS = """
    SELECT source, key, type FROM @mentions WHERE node IN (@nodes)
    QUALIFY type IN (@with_forms)
        OR ROW_NUMBER() OVER (PARTITION BY node ORDER BY @size, source, key) = 1"""


class Spellings(NamedTuple):
    warehouse: Warehouse
    kinds: Kinds
    tables: Sequence[StoredTable]
    rows_of: Callable[[Reading], exp.Query]  # (key, raw_0, ...)

    @classmethod
    def in_copies(cls, warehouse: Warehouse, ledger: Ledger, *, exact: bool = False) -> "Spellings":
        """`exact` keeps to the ledger's loads. Without it, the queries outlive a publication."""

        def copied(reading: Reading) -> exp.Query:
            loads = [load.number for load in reading.stored.loads.values()]
            copy = warehouse.internal(reading.stored.copy_name)
            return reading.raw_rows(copy, in_loads(loads) if exact else exp.true())

        return cls(warehouse, Kinds(ledger), list(ledger.tables.values()), copied)

    def every(
        self,
        types: Collection[int] | None = None,
        keys: exp.Query | None = None,
        *,
        by_key: bool = False,
    ) -> exp.Query:
        """The `items` of every table, once each: `key` is 0 unless it is asked for."""
        slots = []
        for stored in self.tables:
            reading = Reading(stored, self.kinds)
            wanted = [
                slot
                for slot in reading.slots
                if types is None or self.kinds.numbers[slot.kind.name] in types
            ]
            if wanted:
                rows = self._rows(reading, keys, by_key=by_key)
                slots += [(slot, rows) for slot in wanted]
        return items(self.kinds, slots) if slots else no_rows(_SHAPE)

    def of_types(self, types: Collection[int]) -> exp.Query:
        """(node, type, value), once each, and a row of NULLs for junk."""
        return query(_PLAINEST, spellings=self.every(types), wanted=True)

    def on_rows(
        self, keys: exp.Query, nodes: Nodes, types: Collection[int] | None = None
    ) -> exp.Query:
        """(node, type, value), once each, from the rows with these keys."""
        wanted = sql("node IN (@nodes)", nodes=nodes)
        return query(_PLAINEST, spellings=self.every(types, keys), wanted=wanted)

    def of_nodes(self, links: Links, nodes: Nodes) -> exp.Query:
        """`on_rows`, after asking `links` which few tables and columns need reading."""
        sizes = {stored.number: stored.source.rows or 0 for stored in self.tables}
        telling = query(
            _TELLING_ROWS,
            mentions=links.mentions("source", "key", "type"),
            nodes=nodes,
            with_forms=self.kinds.where(lambda kind: kind.format in SEVERAL_FORMS),
            size=choice(exp.column("source"), sizes),
        )
        rows = self.warehouse.step("telling", telling)
        found = self.warehouse.rows(query("SELECT DISTINCT source, type FROM @rows", rows=rows))
        sources, types = ({row[column] for row in found} for column in (0, 1))
        few = self._replace(tables=[stored for stored in self.tables if stored.number in sources])
        return few.on_rows(query("SELECT t.key FROM @rows AS t", rows=rows), nodes, types)

    def _rows(self, reading: Reading, keys: exp.Query | None, *, by_key: bool) -> exp.Query:
        rows = self.rows_of(reading)
        if keys is not None:
            rows = query("SELECT * FROM @rows AS r WHERE r.key IN (@keys)", rows=rows, keys=keys)
        return rows if by_key else query("SELECT * REPLACE (0 AS key) FROM @rows", rows=rows)
