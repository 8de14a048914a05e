"""How one source table is read: a table, a view, or a series of shards."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.bigquery.nodes import (
    SOURCE,
    node_of,
    select_from,
    table_node,
    with_load,
    with_loads,
)
from onefold_common.warehouse.bigquery.partitions import (
    PARTITION_TYPES,
    Partitioning,
    every_partition,
    is_stored,
    partitioning_of,
)
from onefold_common.warehouse.bigquery.schema import Schema, select_as, spelled
from onefold_common.warehouse.bigquery.wildcards import Piece, cover
from onefold_common.warehouse.sql import column, sql, union_all

# A sample reads no more than about this. TABLESAMPLE takes blocks of up to a gigabyte, so a
# smaller share would come from too few places in the table.
SAMPLE_BYTES = 8 * 2**30
_SAMPLED_SHARDS = 8  # at least


@dataclass
class Reading:
    members: dict[str, bigquery.Table]  # oldest first
    dataset: Collection[str]  # every name that a wildcard could match
    partitioning: Partitioning | None = None  # set where the parts are one table's partitions
    versions: Mapping[str, str | None] = field(default_factory=dict)
    hides_partitions: bool = False  # a view over a table that requires a partition filter

    @property
    def size_bytes(self) -> int | None:
        sizes = [table.num_bytes for table in self.members.values()]
        return sum(size or 0 for size in sizes) if self.is_stored else None

    @property
    def rows(self) -> int | None:
        return sum(map(_rows, self.members.values())) if self.is_stored else None

    @property
    def is_stored(self) -> bool:
        return all(map(is_stored, self.members.values()))

    def scan(self, schema: Schema, loads: Mapping[str, int] | None = None) -> exp.Query:
        first = next(iter(self.members.values()))
        if loads is None:
            return self._union(schema, list(self.members))
        if not loads:
            return with_load(self._one(schema, first), 0).limit(0, copy=False)
        if self.partitioning is None:
            return self._union(schema, list(loads), loads)
        select = select_from(node_of(first), select_as(schema, first.schema, SOURCE))
        select.where(self.partitioning.only(loads, {*self.versions, *loads}), copy=False)
        return with_loads(select, self.partitioning.part_name(), loads)

    def sample(self, schema: Schema, rows: int) -> exp.Query:
        if self.rows is None or self.size_bytes is None:
            share = sql(
                "@rows / (SELECT GREATEST(COUNT(*), 1) FROM @all AS _all)",
                rows=rows,
                all=self.scan(schema),
            )
            return _thinned(self.scan(schema), share)
        if self.rows <= rows:
            return self.scan(schema)
        names = list(self.members)
        count = max(_SAMPLED_SHARDS, len(names) * SAMPLE_BYTES // max(self.size_bytes, 1))
        if count < len(names):  # evenly spaced, from the newest back
            names = [names[-1 - index * len(names) // count] for index in range(count)]
        tables = [self.members[name] for name in names]
        blocks = min(1, SAMPLE_BYTES / max(sum(table.num_bytes or 0 for table in tables), 1))
        if blocks < 1:
            read = union_all([self._one(schema, table, blocks * 100) for table in tables])
        else:
            read = self._union(schema, names)
        return _thinned(read, exp.convert(rows / max(blocks * sum(map(_rows, tables)), 1)))

    def _union(
        self, schema: Schema, names: Sequence[str], loads: Mapping[str, int] | None = None
    ) -> exp.Query:
        pieces = cover(names, self.members, self.dataset)
        return union_all([self._piece(schema, piece, loads) for piece in pieces])

    def _piece(self, schema: Schema, piece: Piece, loads: Mapping[str, int] | None) -> exp.Select:
        table = piece.schema_of
        if piece.prefix is None:
            select = self._one(schema, table)
            return select if loads is None else with_load(select, loads[table.table_id])
        suffixes = {name.removeprefix(piece.prefix): name for name in piece.names}
        wildcard = table_node(table.project, table.dataset_id, f"{piece.prefix}*")
        suffix = exp.column("_TABLE_SUFFIX", SOURCE)
        select = select_from(wildcard, select_as(schema, table.schema, SOURCE))
        select.where(suffix.isin(*map(exp.convert, suffixes)), copy=False)
        if loads is None:
            return select
        return with_loads(select, suffix, {end: loads[name] for end, name in suffixes.items()})

    def _one(self, schema: Schema, table: bigquery.Table, percent: float = 100) -> exp.Select:
        node = node_of(table)
        if percent < 100:
            node.set(
                "sample", exp.TableSample(method=exp.var("SYSTEM"), percent=exp.convert(percent))
            )
        select = select_from(node, select_as(schema, table.schema, SOURCE))
        if partitioning := partitioning_of(table):
            if table.require_partition_filter or _old_requirement(table):
                select.where(partitioning.everything(), copy=False)
        elif self.hides_partitions:  # any of these may be the partition column, renamed
            for each in table.schema:
                if spelled(each) in PARTITION_TYPES:
                    select.where(
                        every_partition(column(each.name, SOURCE), spelled(each)), copy=False
                    )
        return select


def _old_requirement(table: bigquery.Table) -> bool:
    return bool(table.to_api_repr().get("timePartitioning", {}).get("requirePartitionFilter"))


def _rows(table: bigquery.Table) -> int:
    streamed = table.streaming_buffer.estimated_rows if table.streaming_buffer else 0
    return int(table.num_rows or 0) + int(streamed or 0)


def _thinned(rows: exp.Query, share: exp.Expr) -> exp.Query:
    return exp.select("*").from_(rows.subquery("_bpp_rows")).where(exp.Rand() < share)
