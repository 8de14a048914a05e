"""The relations that the customer reads: views, so that a merge never rewrites history."""

from collections.abc import Iterator

from sqlglot import exp

from onefold_common.contracts.configuration import Configuration, TableField, UserField
from onefold_common.profiles import tables
from onefold_common.profiles.state import Ledger, StoredTable
from onefold_common.warehouse.protocol import LOAD_COLUMN, Warehouse
from onefold_common.warehouse.sql import Scalar, column, named, query

_View = tuple[str, list[str] | None, exp.Table | StoredTable]  # name, columns if known, rows

_STAMPED = """
    SELECT @columns, _bpp_links.bpp_user_id
    FROM @copy AS _bpp_copy
    LEFT JOIN (SELECT l.key, l.bpp_user_id FROM @links AS l WHERE l.source = @source AND l.leads)
        AS _bpp_links ON _bpp_links.key = @key
    WHERE @load IN (SELECT l.number FROM @loads AS l)"""


def require_free_names(warehouse: Warehouse, ledger: Ledger, published: Ledger | None) -> None:
    """Before any row is copied: even an undone run would leave its bytes in a DuckDB file."""
    new = _new_views(warehouse, ledger, published)
    warehouse.require_free([warehouse.external(name) for name, _, _ in new])


def claim_outputs(warehouse: Warehouse, ledger: Ledger, published: Ledger | None) -> None:
    """Define the new views before publishing, so that they show its rows at once."""
    _define(warehouse, _new_views(warehouse, ledger, published))


def settle_outputs(warehouse: Warehouse, ledger: Ledger) -> None:
    """Bring the views into line with the ledger, then drop what nothing reads any more.

    A run that was killed just after publishing leaves this to the next.
    """
    obsolete = [
        *map(warehouse.external, ledger.obsolete_views),
        *map(warehouse.internal, ledger.obsolete_tables),
    ]
    left_over = [relation for relation in obsolete if warehouse.columns(relation) is not None]

    def is_outdated(name: str, names: list[str] | None) -> bool:
        present = warehouse.columns(warehouse.external(name))
        return present is None or names not in (None, [column.name for column in present])

    _define(warehouse, [v for v in _views(warehouse, ledger) if left_over or is_outdated(*v[:2])])
    warehouse.drop(*left_over)


def schema_rows(configuration: Configuration) -> list[tuple[Scalar, ...]]:
    """The rows of `bpp_schema_info`."""
    shown: list[tuple[str, str, TableField | UserField, str | None, str | None]] = [
        (table.name, table.type, field, field.data_type, field.identifier_type)
        for table in configuration.used_tables
        for field in table.fields
    ]
    shown += [(tables.USERS_VIEW, "profile", f, None, None) for f in configuration.user_model or ()]
    return [
        (table, kind, f.name, data_type, f.label or f.name, f.description, f.visible, identifies)
        for table, kind, f, data_type, identifies in shown
    ]


def _views(warehouse: Warehouse, ledger: Ledger) -> Iterator[_View]:
    for name, stored in ledger.tables.items():
        yield tables.stamped_view(name), [*_shown(stored).values(), "bpp_user_id"], stored
    yield tables.USERS_VIEW, None, warehouse.internal(ledger.users_table)
    yield tables.MERGES_VIEW, None, warehouse.internal(tables.MERGES)
    yield tables.SCHEMA_VIEW, None, warehouse.internal(tables.SCHEMA_INFO)


def _new_views(warehouse: Warehouse, ledger: Ledger, published: Ledger | None) -> list[_View]:
    taken = {name for name, _, _ in _views(warehouse, published)} if published else set()
    return [view for view in _views(warehouse, ledger) if view[0] not in taken]


def _define(warehouse: Warehouse, views: list[_View]) -> None:
    def rows(relation: exp.Table | StoredTable) -> exp.Query:
        if isinstance(relation, StoredTable):
            return _stamped(warehouse, relation)
        return query("SELECT * FROM @table", table=relation)

    if views:
        warehouse.define_views([(warehouse.external(name), rows(of)) for name, _, of in views])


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
