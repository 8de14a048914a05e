"""Creating connections, and finding out what they reach."""

from onefold_common.connections.cloud import access_for
from onefold_common.connections.local import LocalFiles
from onefold_common.connections.store import ConnectionStore
from onefold_common.contracts.connections import (
    Connection,
    ConnectionForm,
    ConnectionKind,
    DatasetChoice,
    PermissionReport,
)
from onefold_common.contracts.envelope import new_id
from onefold_common.errors import BadInput
from onefold_common.warehouse.bigquery.access import Access, read_key


class Connections(ConnectionStore):
    """Google's client is slow to import, so it is loaded when a BigQuery connection is used."""

    def kinds(self) -> list[ConnectionKind]:
        allowed: dict[ConnectionKind, object] = {
            "service_account_key": True,
            "impersonation": self._settings.impersonation_for.get(self._customer),
            "server_credentials": self._customer in self._settings.server_credentials_for,
            "local": self._settings.local_root,
        }
        return [kind for kind, is_allowed in allowed.items() if is_allowed]

    def from_form(self, form: ConnectionForm, connection_id: str = "") -> Connection:
        """Check a form without calling anyone. Nothing is saved."""
        named = Connection(id=connection_id or new_id(), name=form.name, kind=form.kind)
        if form.kind == "local":
            self._files().find(form.path or ".")
            return named.but(path=form.path or ".")

        project, account, key = form.project, None, form.key_text
        if form.kind == "service_account_key":
            if not key:
                raise BadInput("The service-account key is missing.", "Give its JSON file.")
            parsed = read_key(key)
            project, account = project or parsed.project, parsed.email
        elif form.kind == "impersonation":
            account = form.service_account
        if not project:
            raise BadInput("The Google Cloud project is missing.", "Give its id.")
        connection = named.but(project=project, service_account=account)
        access_for(self._settings, self._customer, connection, key)
        return connection

    def datasets(self, connection_id: str) -> list[str]:
        connection = self.get(connection_id)
        if connection.kind == "local":
            return self._files().datasets(connection)
        from onefold_common.warehouse.bigquery.datasets import list_datasets

        return list_datasets(self._access(connection))

    def check(self, choice: DatasetChoice) -> PermissionReport:
        connection = self.get(choice.connection_id)
        if connection.kind == "local":
            return self._files().check(connection, choice.dataset)
        from onefold_common.warehouse.bigquery.datasets import locate
        from onefold_common.warehouse.bigquery.permissions import check_permissions

        access = self._access(connection)
        report = PermissionReport(permissions=tuple(check_permissions(access, choice.dataset)))
        if report.missing:
            return report
        return report.but(region=locate(access, choice.dataset))

    def _files(self) -> LocalFiles:
        return LocalFiles(self._settings, self._customer)

    def _access(self, connection: Connection) -> Access:
        return access_for(self._settings, self._customer, connection, self.key(connection.id))
