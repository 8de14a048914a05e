"""Finding a customer's datasets, and making onefold's two."""

from contextlib import closing, suppress

from google.cloud import bigquery

from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery.access import Access
from onefold_common.warehouse.bigquery.client import PAGE_SIZE, connect, patiently
from onefold_common.warehouse.bigquery.errors import Denied, Missing, plain_errors
from onefold_common.warehouse.bigquery.names import Address, address
from onefold_common.warehouse.bigquery.ownership import LABELS, is_ours


def list_datasets(access: Access) -> list[str]:
    """The datasets that the connection can see, other than those that onefold made."""
    with closing(connect(access)) as client, plain_errors():
        found = client.list_datasets(page_size=PAGE_SIZE, **patiently())
        return sorted(item.dataset_id for item in found if not LABELS.keys() & item.labels.keys())


def locate(access: Access, dataset: str) -> str:
    with closing(connect(access)) as client:
        return str(get_dataset(client, address(access.project, dataset)).location)


def get_dataset(client: bigquery.Client, where: Address) -> bigquery.Dataset:
    with plain_errors():
        return client.get_dataset(bigquery.DatasetReference(*where), **patiently())


def find_dataset(client: bigquery.Client, where: Address) -> bigquery.Dataset | None:
    with suppress(Missing):
        return get_dataset(client, where)
    return None


def home_dataset(
    client: bigquery.Client, source: Address | None, target: Address
) -> bigquery.Dataset:
    """The one whose location the jobs take. Profiles stay readable once the source is gone."""
    try:
        return get_dataset(client, source or target)
    except (Missing, Denied):
        if found := find_dataset(client, target):
            return found
        raise


def prepare_datasets(
    client: bigquery.Client, like: bigquery.Dataset, external: Address, internal: Address
) -> None:
    """Both are checked before either is made, so that a refusal leaves nothing behind."""
    found = {where: find_dataset(client, where) for where in (external, internal)}
    for where, dataset in found.items():
        if dataset is not None:
            check_output_dataset(dataset, where, like.location)
    views, tables = (dataset or _create(client, where, like) for where, dataset in found.items())
    if is_ours(str(internal), tables.labels):
        _authorise(client, views, tables)


def check_output_dataset(dataset: bigquery.Dataset, where: Address, location: str) -> None:
    if dataset.location.lower() != location.lower():
        raise BadInput(
            f"The dataset {where} is in {dataset.location} and the source is in {location}. "
            "BigQuery cannot query across locations.",
            f"Recreate it in {location}, or choose another target.",
        )
    if dataset.default_table_expiration_ms or dataset.default_partition_expiration_ms:
        raise BadInput(
            f"The dataset {where} lets its tables or partitions expire, which would lose profiles.",
            "Remove its default expiration, or choose another target.",
        )


def _create(client: bigquery.Client, where: Address, like: bigquery.Dataset) -> bigquery.Dataset:
    dataset = bigquery.Dataset(bigquery.DatasetReference(*where))
    dataset.location = like.location
    dataset.labels = dict(LABELS)
    dataset.description = "Written by onefold."
    if like.default_encryption_configuration:
        dataset.default_encryption_configuration = like.default_encryption_configuration
    with plain_errors():
        return client.create_dataset(dataset, exists_ok=True, **patiently())


def _authorise(client: bigquery.Client, views: bigquery.Dataset, tables: bigquery.Dataset) -> None:
    """Lets the external views be read by people who have no access to the internal dataset."""
    reference = views.reference.to_api_repr()
    entries = tables.access_entries
    if any(entry.dataset == views.reference for entry in entries):
        return
    grant = {"dataset": {"dataset": reference, "targetTypes": ["VIEWS"]}}
    tables.access_entries = [*entries, bigquery.AccessEntry.from_api_repr(grant)]
    with plain_errors():
        client.update_dataset(tables, ["access_entries"], **patiently())
