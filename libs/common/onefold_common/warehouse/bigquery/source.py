"""A BigQuery dataset as a source."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.contracts.columns import Part, SourceTable
from onefold_common.errors import UnreadableTable
from onefold_common.warehouse.bigquery import protection
from onefold_common.warehouse.bigquery.catalog import Catalog
from onefold_common.warehouse.bigquery.errors import (
    Denied,
    Missing,
    NeedsPartitionFilter,
    Rejected,
)
from onefold_common.warehouse.bigquery.jobs import DryRun, Jobs
from onefold_common.warehouse.bigquery.names import Address
from onefold_common.warehouse.bigquery.nodes import render
from onefold_common.warehouse.bigquery.partitions import is_stored, partitioning_of
from onefold_common.warehouse.bigquery.readings import Reading
from onefold_common.warehouse.bigquery.schema import Schema, by_name, common, to_column, to_field
from onefold_common.warehouse.bigquery.wildcards import distinct_schemas
from onefold_common.warehouse.fields import find_field
from onefold_common.warehouse.protocol import LOAD_COLUMN
from onefold_common.warehouse.shards import fold_shards
from onefold_common.warehouse.sql import column, query
from onefold_common.warehouse.times import as_timestamp

_RECENT_PARTS = """
    SELECT DISTINCT @load FROM @rows AS _rows WHERE COALESCE(@time >= @since, TRUE)"""


class BigQuerySource:
    def __init__(self, jobs: Jobs, where: Address) -> None:
        self._jobs = jobs
        self._catalog = Catalog(jobs, where)
        self._described: dict[str, tuple[SourceTable, Reading] | UnreadableTable] = {}

    def tables(self) -> list[str]:
        return list(self._members)

    def describe_ahead(self, names: Sequence[str]) -> None:
        self._jobs.each(self._learn, [name for name in names if name in self._members])

    def describe(
        self, name: str, known: SourceTable | None = None, identifiers: Sequence[str] = ()
    ) -> SourceTable:
        """Metadata is free and tells everything, so `known` saves nothing here."""
        return self._look_up(name)[0]

    def parts_since(self, table: SourceTable, time_column: str, since: datetime) -> list[Part]:
        reading = self._look_up(table.name)[1]
        names = [part.name for part in table.parts]
        time = find_field(table.columns, time_column)
        if len(names) < 2 or time is None:
            return list(table.parts)
        partitioning = reading.partitioning
        recent = partitioning.reaching(since, names, time_column) if partitioning else None
        if recent is None:  # reads the time column alone
            statement = query(
                _RECENT_PARTS,
                load=column(LOAD_COLUMN),
                rows=self.scan(table, {name: number for number, name in enumerate(names)}),
                time=as_timestamp(time.value("_rows"), time.type),
                since=since,
            )
            recent = {names[number] for (number,) in self._jobs.rows(render(statement), "recent")}
        return [part for part in table.parts if part.name in recent]

    def scan(self, table: SourceTable, loads: Mapping[str, int] | None = None) -> exp.Query:
        return self._look_up(table.name)[1].scan(_schema(table), loads)

    def sample(self, table: SourceTable, rows: int) -> exp.Query:
        return self._look_up(table.name)[1].sample(_schema(table), rows)

    def comes_in_parts(self, name: str) -> bool:
        """Whether the table is kept in shards or partitions."""
        reading = self._look_up(name)[1]
        return reading.partitioning is not None or name not in reading.members

    def peek(self, name: str, column_name: str) -> list[object]:
        """A few values of one column."""
        stored = filter(is_stored, self._look_up(name)[1].members.values())
        table = max(stored, key=lambda table: table.num_rows or 0, default=None)
        field = by_name(table.schema).get(column_name.lower()) if table else None
        if table is None or field is None:
            return []
        return [value for (value,) in self._jobs.listed(table.reference, 100, [field])]

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        return fold_shards(self._catalog.source_names())

    def _look_up(self, name: str) -> tuple[SourceTable, Reading]:
        if name not in self._members:
            raise UnreadableTable(name, f"{self._catalog.where} has no table {name}.")
        self._learn(name)
        if isinstance(found := self._described[name], UnreadableTable):
            raise found from None
        return found

    def _learn(self, name: str) -> None:
        if name in self._described:
            return
        try:
            self._described[name] = self._inspect(name)
        except UnreadableTable as error:
            self._described[name] = error
        except (Denied, Missing, Rejected) as error:
            cause = f"{name} cannot be read. {error.cause}"
            remedy = error.remedy or "Query it in the BigQuery console to see why."
            self._described[name] = UnreadableTable(name, cause, remedy)

    def _inspect(self, name: str) -> tuple[SourceTable, Reading]:
        members = self._catalog.fetch(self._members[name])
        reading = Reading({table.table_id: table for table in members}, self._catalog.listing)
        kinds = distinct_schemas(members)
        withheld = {
            each.lower(): each for kind in kinds for each in protection.protected_columns(kind)
        }
        schema = [
            f for f in common(kind.schema for kind in kinds) if f.name.lower() not in withheld
        ]
        if not schema:
            cause = "only columns under a policy tag" if withheld else "no columns"
            raise UnreadableTable(name, f"{name} has {cause}.")
        self._check_policies(name, reading, self._rehearse(reading, schema))
        if list(reading.members) == [name]:
            reading.partitioning = partitioning_of(members[0])
        reading.versions = self._versions(reading)
        table = SourceTable(
            name=name,
            columns=tuple(map(to_column, schema)),
            parts=tuple(Part(name=key, version=value) for key, value in reading.versions.items()),
            rows=reading.rows,
            size_bytes=reading.size_bytes,
            partition_column=reading.partitioning.column if reading.partitioning else None,
            withheld=tuple(withheld.values()),
        )
        return table, reading

    def _rehearse(self, reading: Reading, schema: Schema) -> DryRun:
        """A dry run shows lost access, a broken view and row policies, for nothing."""
        try:
            return self._jobs.dry_run(render(reading.scan(schema)))
        except NeedsPartitionFilter:
            reading.hides_partitions = True
            return self._jobs.dry_run(render(reading.scan(schema)))

    def _check_policies(self, name: str, reading: Reading, rehearsal: DryRun) -> None:
        try:
            protection.refuse_row_policies(rehearsal, name)
            if any("VIEW" in (table.table_type or "") for table in reading.members.values()):
                protection.refuse_protected_bases(rehearsal, name, self._catalog.matching)
        except protection.Protected as error:
            raise UnreadableTable(name, error.cause, error.remedy) from None

    def _versions(self, reading: Reading) -> dict[str, str | None]:
        if (partitioning := reading.partitioning) is None:
            return {name: _version(table) for name, table in reading.members.items()}
        ((name, table),) = reading.members.items()
        versions: dict[str, str | None] = {}
        for partition_id, version in sorted(self._catalog.partition_versions(name).items()):
            part = partitioning.part_of(partition_id)
            versions[part] = f"{versions[part]},{version}" if part in versions else version
        return versions | dict.fromkeys(partitioning.being_streamed_into(table))


def _schema(table: SourceTable) -> Schema:
    return [to_field(each) for each in table.columns]


def _version(table: bigquery.Table) -> str | None:
    if not is_stored(table) or table.streaming_buffer or table.modified is None:
        return None
    return f"{table.modified.timestamp()}:{table.num_rows}"
