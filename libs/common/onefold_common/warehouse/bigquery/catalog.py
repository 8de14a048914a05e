"""The source dataset's metadata, asked for once in a unit of work."""

import threading
from collections import defaultdict
from functools import cached_property

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.bigquery.client import PAGE_SIZE
from onefold_common.warehouse.bigquery.errors import plain_errors
from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.names import Address
from onefold_common.warehouse.bigquery.nodes import render, table_node
from onefold_common.warehouse.bigquery.ownership import LABEL
from onefold_common.warehouse.protocol import Row
from onefold_common.warehouse.sql import query

_TABLES_PER_QUERY = 1000  # the limit of INFORMATION_SCHEMA.PARTITIONS
_METADATA_BYTES = 20 * 2**30
_PARTITIONS = """
    SELECT p.table_name, p.partition_id, UNIX_MICROS(MAX(p.last_modified_time)), SUM(p.total_rows)
    FROM @partitions AS p WHERE p.table_name IN (@names) GROUP BY 1, 2"""


class Catalog:
    def __init__(self, jobs: Jobs, where: Address) -> None:
        self.where = where
        self._jobs = jobs
        self._partitions: dict[str, dict[str, str]] | None = None
        self._lock = threading.Lock()

    @cached_property
    def listing(self) -> dict[str, bigquery.table.TableListItem]:
        return self._list(self.where)

    def source_names(self) -> list[str]:
        return [name for name, item in self.listing.items() if LABEL not in item.labels]

    def fetch(self, names: list[str]) -> list[bigquery.Table]:
        """Free, and no job."""
        references = [self.listing[name].reference for name in names]
        return self._jobs.each(self._get, references)

    def matching(self, reference: bigquery.TableReference) -> list[bigquery.Table]:
        """The table, in any dataset; or all that a wildcard matches."""
        prefix, wildcard, _ = reference.table_id.partition("*")
        if not wildcard:
            return [self._get(reference)]
        listing = self._list(Address(reference.project, reference.dataset_id))
        matches = [item.reference for name, item in listing.items() if name.startswith(prefix)]
        return self._jobs.each(self._get, matches)

    def partition_versions(self, name: str) -> dict[str, str]:
        """By partition id. One job answers for all of the dataset's partitioned tables."""
        with self._lock:
            if self._partitions is None:
                self._partitions = self._read_partitions()
            return self._partitions.get(name, {})

    def _list(self, where: Address) -> dict[str, bigquery.table.TableListItem]:
        dataset = bigquery.DatasetReference(*where)
        items = self._jobs.call(self._jobs.client.list_tables, dataset, page_size=PAGE_SIZE)
        with plain_errors():
            return {item.table_id: item for item in items}

    def _get(self, reference: bigquery.TableReference) -> bigquery.Table:
        return self._jobs.call(self._jobs.client.get_table, reference)

    def _read_partitions(self) -> dict[str, dict[str, str]]:
        names = [name for name, item in self.listing.items() if _is_partitioned(item)]
        starts = range(0, len(names), _TABLES_PER_QUERY)
        batches = [names[start : start + _TABLES_PER_QUERY] for start in starts]
        found: dict[str, dict[str, str]] = defaultdict(dict)
        for rows in self._jobs.each(self._partition_rows, batches):
            for name, partition_id, modified, count in rows:
                if partition_id is not None and count != 0:
                    found[name][partition_id] = f"{modified}:{count}"
        return found

    def _partition_rows(self, names: list[str]) -> list[Row]:
        view = table_node(*self.where, "INFORMATION_SCHEMA.PARTITIONS")
        view.set("this", exp.Identifier(this=view.name, quoted=False))
        text = render(query(_PARTITIONS, partitions=view, names=names))
        self._jobs.dry_run(text)  # its estimate may be unknown here; the limit still holds
        return list(self._jobs.rows(text, "partitions", _METADATA_BYTES))


def _is_partitioned(item: bigquery.table.TableListItem) -> bool:
    # The library's listing does not expose range partitioning.
    return bool({"timePartitioning", "rangePartitioning"} & item.to_api_repr().keys())
