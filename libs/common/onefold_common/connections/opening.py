"""From a datasource to its warehouse."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from redis import Redis

from onefold_common.connections.cloud import access_for
from onefold_common.connections.local import LocalFiles
from onefold_common.connections.store import ConnectionStore
from onefold_common.contracts.connections import DatasetChoice
from onefold_common.messaging.service import JobContext
from onefold_common.settings import Settings
from onefold_common.warehouse.protocol import Warehouse


def open_datasource(
    settings: Settings,
    redis: Redis,
    customer: str,
    source: DatasetChoice,
    *,
    with_source: bool = True,
    with_target: bool = True,
) -> AbstractContextManager[Warehouse]:
    """Analyses and previews need no target; readers of profiles work once the source is gone.

    Each engine is imported only when it is used.
    """
    store = ConnectionStore(settings, redis, customer)
    connection = store.get(source.connection_id)
    if connection.kind != "local":
        from onefold_common.warehouse.bigquery.opening import open_bigquery

        access = access_for(settings, customer, connection, store.key(connection.id))
        return open_bigquery(access, source.dataset, customer=customer)

    from onefold_common.warehouse.duckdb import DuckDBWarehouse

    files = LocalFiles(settings, customer)
    path = files.find(source.dataset, connection.path or ".") if with_source else None
    if with_target:
        files.target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return closing(DuckDBWarehouse(path, files.target if with_target else None, files.root))


@contextmanager
def open_for_job(
    context: JobContext, customer: str, source: DatasetChoice, **sides: bool
) -> Iterator[Warehouse]:
    """`open_datasource`, with the warehouse's work ending when the job is cancelled."""
    with open_datasource(context.settings, context.redis, customer, source, **sides) as warehouse:
        context.on_cancel(warehouse.cancel)
        yield warehouse
