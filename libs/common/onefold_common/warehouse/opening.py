"""Opens the warehouse that a SOURCE and a TARGET name."""

from contextlib import AbstractContextManager, closing
from pathlib import Path

from onefold_common.errors import BadInput
from onefold_common.warehouse.protocol import Warehouse

_BIGQUERY = "bigquery://"


def open_warehouse(
    source: str | None, target: str | None = None
) -> AbstractContextManager[Warehouse]:
    on_bigquery = {place.startswith(_BIGQUERY) for place in (source, target) if place is not None}
    if len(on_bigquery) > 1:
        raise BadInput(
            "SOURCE and TARGET must both be local or both be on BigQuery.",
            "onefold never moves rows out of a warehouse.",
        )
    # Each engine is imported only when used: either takes longer than a small run.
    if on_bigquery == {True}:
        from onefold_common.warehouse.bigquery.opening import open_address

        return open_address(source, target)
    from onefold_common.warehouse.duckdb import DuckDBWarehouse

    return closing(
        DuckDBWarehouse(Path(source) if source else None, Path(target) if target else None)
    )
