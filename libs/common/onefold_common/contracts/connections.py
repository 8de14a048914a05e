"""How onefold reaches a customer's data, and which dataset it works on."""

from typing import Annotated, Literal

from pydantic import Field, SecretStr

from onefold_common.contracts.base import Contract
from onefold_common.contracts.envelope import NAME_PATTERN

ConnectionKind = Literal["local", "service_account_key", "impersonation", "server_credentials"]
Line = Annotated[str, Field(min_length=1, max_length=1024, pattern=NAME_PATTERN)]


class Connection(Contract):
    """Everything about a connection that may be shown. Its key is kept apart."""

    id: str
    name: str
    kind: ConnectionKind
    path: str | None = None  # local: a folder or a DuckDB file, from the operator's root
    project: str | None = None  # BigQuery: where the datasets lie and the jobs run
    service_account: str | None = None


class ConnectionForm(Contract):
    """What a person enters. It may hold a key, so it never takes the bus."""

    name: Annotated[Line, Field(max_length=200)]
    kind: ConnectionKind
    path: Line | None = None
    project: Line | None = Field(None, description="With a key, the key's own by default.")
    service_account: Line | None = Field(None, description="The account to impersonate.")
    key: SecretStr | None = Field(None, max_length=16_384, description="The key file's text.")

    @property
    def key_text(self) -> str | None:
        """A key that was left in the form under another kind is not kept."""
        wanted = self.kind == "service_account_key"
        return self.key.get_secret_value() if wanted and self.key else None


class Permission(Contract):
    name: str
    resource: str
    granted: bool | None  # None where the warehouse cannot say
    role: str  # that grants it


class PermissionReport(Contract):
    """What a connection may do with a dataset, found without writing anything."""

    permissions: tuple[Permission, ...]
    region: str | None = None

    @property
    def missing(self) -> tuple[Permission, ...]:
        return tuple(each for each in self.permissions if each.granted is False)


class DatasetChoice(Contract):
    connection_id: Line
    dataset: Line  # a BigQuery dataset's id, or a path from the operator's root


class Datasource(DatasetChoice):
    """One onboarding of one dataset. Start over ends it; connecting again makes another."""

    id: str  # what the `datasource` of every message about it holds
    generation: int  # rises with each of the customer's datasources
    region: str | None = None
