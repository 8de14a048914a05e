"""Several changes as one transaction, in as few statements as BigQuery allows."""

from collections.abc import Sequence

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery.appending import insertion, shaped
from onefold_common.warehouse.bigquery.errors import SUPERSEDED
from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.nodes import reference_of, render
from onefold_common.warehouse.bigquery.ownership import FORMAT, LABEL
from onefold_common.warehouse.bigquery.tables import Tables
from onefold_common.warehouse.protocol import Change
from onefold_common.warehouse.sql import column

LOCK = "_bpp_lock"
_MAX_TABLES = 99  # a transaction changes up to 100, and one is the lock


def publish(
    jobs: Jobs,
    tables: Tables,
    changes: Sequence[Change],
    guard: tuple[exp.Table, exp.Query] | None = None,
) -> None:
    if len({change.table for change in changes}) > _MAX_TABLES:
        raise BadInput(f"BigQuery cannot change more than {_MAX_TABLES} tables at once.")
    found = jobs.each(tables.owned, (change.table for change in changes))
    written = jobs.each(
        lambda index: _statements(jobs, found[index], changes[index], f"_added_{index}"),
        range(len(changes)),
    )
    statements = [statement for group in written for statement in group]
    if guard:
        statements.insert(0, _guard(jobs, tables, *guard))
    if len(statements) > 1:  # a script that fails rolls its transaction back
        statements = ["BEGIN TRANSACTION", *statements, "COMMIT TRANSACTION"]
    if statements:
        jobs.run(";\n".join(statements), "publish")


def _guard(jobs: Jobs, tables: Tables, lock: exp.Table, only_if: exp.Query) -> str:
    """Reading is no lock, and neither is an INSERT: two transactions collide only by updating
    one table. The loser is run again, and then sees what the winner published."""
    if tables.find(lock) is None:
        options = f"OPTIONS (labels = [('{LABEL}', '{FORMAT}')])"
        jobs.run(f"CREATE TABLE IF NOT EXISTS {render(lock)} {options} AS SELECT 0 AS turns", LOCK)
    tables.owned(lock)
    return (
        f"UPDATE {render(lock)} AS _lock "
        f"SET turns = IF(({render(only_if)}), _lock.turns + 1, ERROR('{SUPERSEDED}')) WHERE TRUE"
    )


def _statements(jobs: Jobs, found: bigquery.Table, change: Change, staging: str) -> list[str]:
    table, remove = render(change.table), change.remove
    deletion = [] if remove is None else [f"DELETE FROM {table} AS _old WHERE {render(remove)}"]
    if change.add is None:
        return deletion
    schema = jobs.dry_run(render(change.add)).schema
    names = [field.name for field in schema]
    rows = shaped(change.add, schema, found.schema)
    if remove is not None and (merge := _merge(table, remove, names, rows)):
        return [merge]
    if deletion and any(reference_of(each) == found.reference for each in _relations(rows)):
        staged = exp.select("*").from_(staging)  # `add` sees the table as it was
        keep = f"CREATE TEMP TABLE {staging} AS {render(rows)}"
        return [keep, *deletion, insertion(change.table, names, staged), f"DROP TABLE {staging}"]
    return [*deletion, insertion(change.table, names, rows)]


def _merge(table: str, remove: exp.Expr, names: list[str], rows: exp.Query) -> str | None:
    """Both halves of a change in one statement, which is also billed for the table only once."""
    if any(isinstance(each.unalias(), exp.Null) for each in rows.selects):
        return None  # outside an INSERT, a bare NULL is an INT64
    listed, values = (
        ", ".join(prefix + render(column(name)) for name in names) for prefix in ("", "_new.added.")
    )
    added = f"SELECT _added AS added, NULL AS gone FROM ({render(rows)}) AS _added"
    insert = f"THEN INSERT ({listed}) VALUES ({values})"
    if remove.find(exp.Query) is None:
        return (
            f"MERGE {table} AS _old USING ({added}) AS _new ON FALSE "
            f"WHEN NOT MATCHED BY SOURCE AND ({render(remove)}) THEN DELETE "
            f"WHEN NOT MATCHED {insert}"
        )
    # A MERGE's conditions take no subquery, but `column IN (subquery)` can be its join.
    key, keys = remove.this, remove.args.get("query")
    if not (isinstance(remove, exp.In) and isinstance(key, exp.Column) and keys):
        return None
    both = f"{added} UNION ALL SELECT NULL, * FROM (SELECT DISTINCT * FROM {render(keys)})"
    return (
        f"MERGE {table} AS _old USING ({both}) AS _new ON _old.{render(key.this)} = _new.gone "
        f"WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND _new.added IS NOT NULL {insert}"
    )


def _relations(rows: exp.Query) -> list[exp.Table]:
    return [table for table in rows.find_all(exp.Table) if table.db]
