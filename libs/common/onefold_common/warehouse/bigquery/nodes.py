"""Syntax nodes that several modules here need."""

from collections.abc import Mapping

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.protocol import LOAD_COLUMN
from onefold_common.warehouse.sql import column, identifier, named, query

# Every source table gets this alias: a column named like its table would mean the whole row.
SOURCE = "_bpp_source"
_NUMBERS = """
    SELECT SPLIT(_pair, '=')[OFFSET(0)] AS part,
           CAST(SPLIT(_pair, '=')[OFFSET(1)] AS INT64) AS number
    FROM UNNEST(SPLIT(@pairs, ',')) AS _pair"""


def table_node(project: str, dataset: str, name: str) -> exp.Table:
    return exp.Table(this=identifier(name), db=identifier(dataset), catalog=identifier(project))


def node_of(table: bigquery.Table | bigquery.TableReference) -> exp.Table:
    return table_node(table.project, table.dataset_id, table.table_id)


def reference_of(table: exp.Table) -> bigquery.TableReference:
    return bigquery.TableReference(bigquery.DatasetReference(table.catalog, table.db), table.name)


def render(statement: exp.Expr) -> str:
    return statement.sql(dialect="bigquery")


def select_from(table: exp.Table, columns: list[exp.Expr]) -> exp.Select:
    return exp.select(*columns, copy=False).from_(table.as_(SOURCE), copy=False)


def with_load(select: exp.Select, load: int) -> exp.Select:
    return select.select(named(load, LOAD_COLUMN), copy=False)


def with_loads(select: exp.Select, part: exp.Expr, loads: Mapping[str, int]) -> exp.Select:
    """Numbers each row by its part. A CASE would try thousands of parts on every row, and
    thousands of literals make a query slow to plan: so a join, with a list kept in one string."""
    pairs = ",".join(f"{name}={load}" for name, load in loads.items())
    numbers = query(_NUMBERS, pairs=pairs).subquery("_bpp_parts")
    select.join(numbers, on=column("part", "_bpp_parts").eq(part), copy=False)
    return select.select(named(column("number", "_bpp_parts"), LOAD_COLUMN), copy=False)
