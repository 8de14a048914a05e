"""From a connection, or from the command line's addresses, to a warehouse."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager

from onefold_common.warehouse.bigquery.access import Access
from onefold_common.warehouse.bigquery.client import connect
from onefold_common.warehouse.bigquery.names import (
    Address,
    address,
    default_target,
    parse_address,
)
from onefold_common.warehouse.bigquery.permissions import check_addresses, require
from onefold_common.warehouse.bigquery.warehouse import BigQueryWarehouse
from onefold_common.warehouse.protocol import Warehouse

ENDPOINT_VARIABLE = "ONEFOLD_BIGQUERY_ENDPOINT"


def open_bigquery(
    access: Access, dataset: str, target: str | None = None, *, customer: str = ""
) -> AbstractContextManager[Warehouse]:
    source = address(access.project, dataset)
    return _open(
        access, source, address(access.project, target or default_target(dataset)), customer
    )


def open_address(source: str | None, target: str | None) -> AbstractContextManager[Warehouse]:
    """With this machine's own Google credentials. The target's project, if any, pays."""
    reads, writes = (None if text is None else parse_address(text) for text in (source, target))
    home = writes or reads
    assert home is not None
    access = Access(home.project, endpoint=os.environ.get(ENDPOINT_VARIABLE) or None)
    if reads is not None:
        require(check_addresses(access, reads, writes))
    return _open(access, reads, writes or Address(home.project, default_target(home.dataset)))


@contextmanager
def _open(
    access: Access, source: Address | None, target: Address, customer: str = ""
) -> Iterator[Warehouse]:
    with (
        closing(connect(access)) as client,
        closing(BigQueryWarehouse(client, source, target, customer)) as warehouse,
    ):
        yield warehouse
