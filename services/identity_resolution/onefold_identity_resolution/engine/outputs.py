"""The relations that the customer reads: views, so that a merge never rewrites history."""

from collections.abc import Iterator

from sqlglot import exp

from onefold_common.contracts.configuration import Configuration
from onefold_common.profiles import tables
from onefold_common.profiles.state import Ledger, StoredTable
from onefold_common.warehouse.protocol import LOAD_COLUMN, Warehouse
from onefold_common.warehouse.sql import Scalar, column, named, query

_STAMPED = """
    SELECT @columns, _bpp_links.bpp_user_id
    FROM @copy AS _bpp_copy
    LEFT JOIN (SELECT l.key, l.bpp_user_id FROM @links AS l WHERE l.source = @source AND l.leads)
        AS _bpp_links ON _bpp_links.key = @key
    WHERE @load IN (SELECT l.number FROM @loads AS l)"""


def define_outputs(warehouse: Warehouse, ledger: Ledger, *, only_missing: bool = False) -> None:
    """Bring the views into line with the ledger, then drop what nothing reads any more.

    A run that was killed just after publishing leaves this to the next.
    """
    obsolete = [
        *map(warehouse.external, ledger.obsolete_views),
        *map(warehouse.internal, ledger.obsolete_tables),
    ]
    left_over = [] if only_missing else [r for r in obsolete if warehouse.columns(r) is not None]
    due = []
    for name, names, relation in _views(warehouse, ledger):
        present = warehouse.columns(view := warehouse.external(name))
        outdated = names is not None and [column.name for column in present or ()] != names
        if present is None or (not only_missing and (outdated or left_over)):
            rows = relation if isinstance(relation, exp.Table) else _stamped(warehouse, relation)
            due.append((view, rows if isinstance(rows, exp.Query) else _whole(rows)))
    if due:
        warehouse.define_views(due)
    warehouse.drop(*left_over)


def schema_rows(configuration: Configuration) -> list[tuple[Scalar, ...]]:
    """The rows of `bpp_schema_info`."""
    source_fields: list[tuple[Scalar, ...]] = [
        (t.name, t.type, f.name, f.data_type, f.label or f.name, f.description, f.visible,
         f.identifier_type)
        for t in configuration.used_tables
        for f in t.fields
    ]  # fmt: skip
    return source_fields + [
        (tables.USERS_VIEW, "profile", f.name, None, f.label or f.name, f.description, f.visible, None)
        for f in configuration.user_model or ()
    ]  # fmt: skip


def _views(
    warehouse: Warehouse, ledger: Ledger
) -> Iterator[tuple[str, list[str] | None, exp.Table | StoredTable]]:
    for name, stored in ledger.tables.items():
        yield tables.stamped_view(name), [*_shown(stored).values(), "bpp_user_id"], stored
    yield tables.USERS_VIEW, None, warehouse.internal(ledger.users_table)
    yield tables.MERGES_VIEW, None, warehouse.internal(tables.MERGES)
    yield tables.SCHEMA_VIEW, None, warehouse.internal(tables.SCHEMA_INFO)


def _whole(table: exp.Table) -> exp.Query:
    return query("SELECT * FROM @table", table=table)


def _stamped(warehouse: Warehouse, stored: StoredTable) -> exp.Query:
    return query(
        _STAMPED,
        columns=[named(column(name, "_bpp_copy"), shown) for name, shown in _shown(stored).items()],
        copy=warehouse.internal(stored.copy_name),
        links=warehouse.internal(tables.LINKS),
        loads=warehouse.internal(tables.LOADS),
        source=stored.number,
        key=column(tables.KEY_COLUMN, "_bpp_copy"),
        load=column(LOAD_COLUMN, "_bpp_copy"),
    )


def _shown(stored: StoredTable) -> dict[str, str]:
    """A source may hold an earlier `bpp_user_id` of its own."""
    names = [column.name for column in stored.source.columns]
    return {name: f"source_{name}" if name.lower() == "bpp_user_id" else name for name in names}
