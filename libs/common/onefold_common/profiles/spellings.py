"""The values behind nodes, read back from the copies: few steps need them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlglot import exp

from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.linking import items
from onefold_common.profiles.links import Links
from onefold_common.profiles.reading import Reading, in_loads
from onefold_common.profiles.state import Ledger
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql, union_all

_SHAPE = dict.fromkeys(("key", "node", "tag", "place", "type"), "INT64") | {"value": "STRING"}

# Of an identifier's spellings, the plain one if any row had it.
_PLAINEST = """
    SELECT node, ANY_VALUE(type) AS type,
           COALESCE(MIN(IF(LENGTH(value) = 64, NULL, value)), MIN(value)) AS value
    FROM @spellings WHERE @wanted GROUP BY node"""


@dataclass(frozen=True)
class Spellings:
    tables: Sequence[tuple[Reading, exp.Query]]  # with their rows (key, raw_0, ...)

    @classmethod
    def in_copies(cls, warehouse: Warehouse, ledger: Ledger, *, exact: bool = False) -> "Spellings":
        """`exact` keeps to the ledger's loads. Without it, the queries outlive a publication."""
        kinds, tables = Kinds(ledger), []
        for stored in ledger.tables.values():
            reading = Reading(stored, kinds)
            live = (
                in_loads([load.number for load in stored.loads.values()]) if exact else sql("TRUE")
            )
            tables.append((reading, reading.raw_rows(warehouse.internal(stored.copy_name), live)))
        return cls(tables)

    def every(
        self,
        types: Collection[int] | None = None,
        keys: exp.Query | None = None,
        *,
        by_key: bool = False,
    ) -> exp.Query:
        """The `items` of every table, once each: `key` is 0 unless it is asked for."""
        branches = []
        for reading, rows in self.tables:
            if keys is not None:
                rows = query(
                    "SELECT * FROM @rows AS r WHERE r.key IN (@keys)", rows=rows, keys=keys
                )
            if not by_key:
                rows = query("SELECT * REPLACE (0 AS key) FROM @rows", rows=rows)
            branches += [
                items(reading, slot, rows)
                for slot in reading.slots
                if types is None or reading.kinds.numbers[slot.kind.name] in types
            ]
        return union_all(branches or [no_rows(_SHAPE)])

    def of_types(self, types: Collection[int]) -> exp.Query:
        """(node, type, value), once each, and a row of NULLs for junk."""
        return query(_PLAINEST, spellings=self.every(types), wanted=True)

    def of_nodes(
        self, links: Links, nodes: exp.Query | Sequence[int], types: Collection[int] | None = None
    ) -> exp.Query:
        """(node, type, value), once each. Naming their `types` spares the other columns."""
        return self.on_rows(links.keys_of(nodes), nodes, types)

    def on_rows(
        self, keys: exp.Query, nodes: exp.Query | Sequence[int], types: Collection[int] | None
    ) -> exp.Query:
        """`of_nodes`, from the rows with these keys alone."""
        wanted = sql("node IN (@nodes)", nodes=nodes)
        return query(_PLAINEST, spellings=self.every(types, keys), wanted=wanted)

    def within(self, sources: Collection[int]) -> "Spellings":
        return Spellings([table for table in self.tables if table[0].stored.number in sources])
