"""What a connection may do, found out without writing anything."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from google.auth.transport.requests import AuthorizedSession
from google.cloud import bigquery

from onefold_common.contracts.connections import Permission
from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery import roles
from onefold_common.warehouse.bigquery.access import Access
from onefold_common.warehouse.bigquery.client import TIMEOUT, connect, credentials, patiently
from onefold_common.warehouse.bigquery.datasets import (
    check_output_dataset,
    find_dataset,
    get_dataset,
)
from onefold_common.warehouse.bigquery.errors import Denied, plain_errors
from onefold_common.warehouse.bigquery.names import (
    Address,
    address,
    default_target,
    internal_dataset,
)

_RESOURCE_MANAGER = "https://cloudresourcemanager.googleapis.com"


def check_permissions(access: Access, dataset: str) -> list[Permission]:
    output = address(access.project, default_target(dataset))
    return check_addresses(access, address(access.project, dataset), output)


def check_addresses(access: Access, source: Address, target: Address | None) -> list[Permission]:
    with closing(connect(access)) as client:
        return list(_Check(access, client).everything(source, target))


def require(permissions: Sequence[Permission]) -> None:
    missing = [permission for permission in permissions if permission.granted is False]
    if missing:
        names = ", ".join(f"{each.name} on {each.resource}" for each in missing)
        grants = dict.fromkeys(f"{each.role} on {each.resource}" for each in missing)
        raise BadInput(f"The connection lacks {names}.", f"Grant it {', and '.join(grants)}.")


class _Check:
    """BigQuery can test permissions on a table but not on a dataset, so most are tried."""

    def __init__(self, access: Access, client: bigquery.Client) -> None:
        self._access = access
        self._client = client
        self._location: str | None = None

    def everything(self, source: Address, target: Address | None) -> Iterator[Permission]:
        project = f"project {self._access.project}"
        runs_jobs = _allowed(lambda: self._dry_run("SELECT 1"))
        yield _permission(roles.RUN_JOBS, roles.JOB_USER, project, runs_jobs)
        for name, granted in self._on_source(source).items():
            yield _permission(name, roles.DATA_VIEWER, f"dataset {source}", granted)
        if target is None:
            return
        outputs = [target, Address(target.project, internal_dataset(target.dataset))]
        found = {where: self._on_output(where, runs_jobs) for where in outputs}
        for where, permissions in found.items():
            for name, granted in (permissions or {}).items():
                yield _permission(name, roles.DATA_EDITOR, f"dataset {where}", granted)
        if None in found.values():  # whoever creates a dataset owns it
            yield _permission(roles.CREATE_DATASETS, roles.USER, project, self._creates_datasets())

    def _on_source(self, where: Address) -> dict[str, bool | None]:
        try:
            self._location = get_dataset(self._client, where).location
        except Denied:
            return {roles.GET_DATASET: False, **self._on_tables(where, roles.READ_TABLE)}
        return {roles.GET_DATASET: True, **self._on_tables(where, roles.READ_TABLE)}

    def _on_output(self, where: Address, runs_jobs: bool) -> dict[str, bool | None] | None:
        """None if the dataset is still to be made."""
        try:
            dataset = find_dataset(self._client, where)
        except Denied:
            return {roles.GET_DATASET: False}
        if dataset is None:
            return None
        check_output_dataset(dataset, where, self._location or dataset.location)
        probe = f"CREATE TABLE IF NOT EXISTS `{where}._bpp_permission_check` (n INT64)"
        return {
            roles.GET_DATASET: True,
            roles.CREATE_TABLES: _allowed(lambda: self._dry_run(probe)) if runs_jobs else None,
            **self._on_tables(where, roles.READ_TABLE + roles.WRITE_TABLE),
        }

    def _on_tables(self, where: Address, wanted: tuple[str, ...]) -> dict[str, bool | None]:
        """Asks about the dataset's first table; in an empty one there is nothing to ask about."""
        dataset = bigquery.DatasetReference(*where)
        try:
            with plain_errors():
                first = next(self._client.list_tables(dataset, max_results=1, **patiently()), None)
        except Denied:
            return {roles.LIST_TABLES: False, **dict.fromkeys(wanted)}
        if first is None:
            return {roles.LIST_TABLES: True, **dict.fromkeys(wanted)}
        with plain_errors():
            held = self._client.test_iam_permissions(first.reference, wanted, **patiently())
        granted = {name: name in held.get("permissions", ()) for name in wanted}
        return {roles.LIST_TABLES: True, **granted}

    def _creates_datasets(self) -> bool | None:
        """Only the Resource Manager API can say, and a project may have it turned off."""
        host = self._access.endpoint or _RESOURCE_MANAGER
        with AuthorizedSession(credentials(self._access)) as session, plain_errors():
            answer = session.post(
                f"{host}/v1/projects/{self._access.project}:testIamPermissions",
                json={"permissions": [roles.CREATE_DATASETS]},
                timeout=TIMEOUT,
            )
            return bool(answer.json().get("permissions")) if answer.ok else None

    def _dry_run(self, statement: str) -> None:
        with plain_errors():
            config = bigquery.QueryJobConfig(dry_run=True)
            self._client.query(statement, config, job_retry=None, **patiently())


def _allowed(attempt: Callable[[], None]) -> bool:
    try:
        attempt()
    except Denied:
        return False
    return True


def _permission(name: str, role: str, resource: str, granted: bool | None) -> Permission:
    return Permission(name=name, role=role, resource=resource, granted=granted)
