"""Filters hold values that people typed, so they are kept in the customer's own warehouse."""

from contextlib import suppress

from pydantic import ValidationError
from sqlglot import exp

from onefold_common.contracts.envelope import new_id, now
from onefold_common.contracts.filters import Filter, SavedFilter
from onefold_common.errors import BadInput
from onefold_common.warehouse.protocol import Layout, Warehouse
from onefold_common.warehouse.sql import query

FORMAT = 1


def filter_inbox(warehouse: Warehouse) -> exp.Table:
    return warehouse.internal("bpp_export_filters")


def save_filter(warehouse: Warehouse, rule: Filter, datasource: str) -> SavedFilter:
    fields = sorted({condition.field for condition in rule.every_condition()})
    saved = SavedFilter(inbox_row=new_id(), fields=tuple(fields))
    row = query(
        """SELECT @id AS id, @datasource AS datasource, @format AS format_version,
                  @now AS saved_at, @document AS document""",
        datasource=datasource,
        id=saved.inbox_row,
        format=FORMAT,
        now=now(),
        document=rule.model_dump_json(),
    )
    warehouse.prepare()
    warehouse.append_all([(filter_inbox(warehouse), row, Layout())])
    return saved


def load_filter(warehouse: Warehouse, saved: SavedFilter | None) -> Filter:
    if saved is None:
        return Filter()
    found = saved_filters(warehouse, saved.inbox_row)
    if not found:
        raise BadInput("The export's filter is missing or damaged.", "Set the export up again.")
    return found[saved.inbox_row]


def saved_filters(warehouse: Warehouse, only: str | None = None) -> dict[str, Filter]:
    """The readable ones, by row."""
    inbox = filter_inbox(warehouse)
    if warehouse.columns(inbox) is None:
        return {}
    text = "SELECT id, format_version, document FROM @inbox WHERE @wanted"
    wanted = exp.column("id").eq(only) if only else exp.true()
    filters = {}
    for row, version, document in warehouse.rows(query(text, inbox=inbox, wanted=wanted)):
        if version > FORMAT:
            raise BadInput("A newer onefold saved an export's filter.", "Upgrade onefold.")
        with suppress(ValidationError):  # a frontend on Kafka writes its rows itself
            filters[row] = Filter.model_validate_json(document)
    return filters
