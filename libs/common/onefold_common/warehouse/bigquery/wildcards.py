"""Many shards in few table references: a query may name only 1,000 tables."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from os.path import commonprefix

from google.cloud import bigquery

from onefold_common.warehouse.bigquery.schema import fits


@dataclass(frozen=True)
class Piece:
    """One shard, or those that `prefix*` reads."""

    names: tuple[str, ...]
    schema_of: bigquery.Table
    prefix: str | None = None


def cover(
    wanted: Sequence[str], shards: Mapping[str, bigquery.Table], dataset: Collection[str]
) -> Iterator[Piece]:
    """Wildcards where they are safe, split by ever longer prefixes where they are not."""
    if len(wanted) == 1:
        yield Piece(tuple(wanted), shards[wanted[0]])
        return
    prefix = commonprefix(list(wanted))  # noqa: RUF071 (these are names, not paths)
    matched = [name for name in dataset if name.startswith(prefix)]
    if newest := _schema_of_wildcard([shards.get(name) for name in matched]):
        yield Piece(tuple(wanted), newest, prefix)
        return
    for _, group in groupby(sorted(wanted), key=lambda name: name[: len(prefix) + 1]):
        yield from cover(list(group), shards, dataset)


def _schema_of_wildcard(matched: list[bigquery.Table | None]) -> bigquery.Table | None:
    """The newest table, which lends its schema. None if a match would fail or lose a column.

    BigQuery looks at every match, even one that a filter on _TABLE_SUFFIX leaves out.
    """
    tables = [table for table in matched if table is not None and _is_plain(table)]
    if len(tables) < len(matched):
        return None
    newest = max(tables, key=lambda table: table.created)
    schema = newest.schema
    return newest if all(fits(each.schema, schema) for each in distinct_schemas(tables)) else None


def distinct_schemas(tables: Sequence[bigquery.Table]) -> list[bigquery.Table]:
    """One table for each schema, in order: a thousand shards have a handful between them."""
    return list({str(table.to_api_repr().get("schema")): table for table in tables}.values())


def _is_plain(table: bigquery.Table) -> bool:
    special = table.time_partitioning or table.range_partitioning or table.encryption_configuration
    return table.table_type == "TABLE" and not special
