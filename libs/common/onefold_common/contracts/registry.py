"""schema-registry: the activated configuration, its versions, and its drift."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from onefold_common.contracts.analysis import Analysis
from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration, Name, Role
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.edits import (
    MAX_EDITS,
    EditField,
    Edits,
    Revised,
    RuleEdit,
    UserModelEdit,
)
from onefold_common.contracts.envelope import Command, Event
from onefold_common.contracts.runs import SourceProblem
from onefold_common.contracts.views import View
from onefold_common.contracts.work import Work

ChangeKind = Literal["activated", "presentation", "user_model", "identity", "tables"]


class RegistryCommand(Command):
    """One that names a `datasource` is refused once that datasource is gone.

    Its `revision`, if it has one, is the registry version that the sender last read.
    """

    owner = "schema-registry"


class FieldChanges(Revised):
    edits: Annotated[tuple[EditField, ...], Field(max_length=MAX_EDITS, fail_fast=True)]


class EditFields(FieldChanges, RegistryCommand):
    """Change labels, descriptions and visibility of source fields. Applies at once."""


class RoleChanges(Revised):
    roles: dict[Name, Role]  # by identifier type


class SetRoles(RoleChanges, RegistryCommand):
    """Set roles, from the next update on. Choosing the suggested role undoes the choice."""


class RuleChanges(Revised):
    edits: Annotated[tuple[RuleEdit, ...], Field(max_length=MAX_EDITS, fail_fast=True)]


class EditRules(RuleChanges, RegistryCommand):
    """Change guards, junk, profile size limits or the phone region, from the next update on."""


class UserModelChanges(Revised):
    edits: Annotated[tuple[UserModelEdit, ...], Field(max_length=MAX_EDITS, fail_fast=True)]


class EditUserModel(UserModelChanges, RegistryCommand):
    """Change the fields of a merged profile. Only the user table is rebuilt."""


class UploadConfiguration(RegistryCommand):
    """Replace the configuration by one that renames, retypes and removes nothing."""

    revision: int | None = Field(
        None,
        description="The upload is refused if it undoes a change made since this version. The "
        "configuration's own `based_on` counts first.",
    )
    configuration: Configuration


class DiscoverTables(RegistryCommand):
    """Analyse new tables, and new columns of onboarded ones."""


class Additions(Contract):
    tables: Annotated[tuple[Name, ...], Field(fail_fast=True)] | None = Field(
        None,
        description="The discovered tables to take. If left out, all but those that were "
        "registered as unused.",
    )
    edits: Edits = Field((), description="Corrections to what was discovered.")


class AddTables(Additions, RegistryCommand):
    """Confirm a discovery. The next update loads the history of what it adds."""


class DismissDiscovery(RegistryCommand):
    """Drop a discovery, running or finished."""


class CheckIntegrity(RegistryCommand):
    """Compare the registry with the live dataset now."""


class RegistryEvent(Event):
    owner = "schema-registry"
    source: Datasource
    configuration: Configuration


class SchemaChanged(RegistryEvent):
    """A new registry version. Version 1 follows `Activated`.

    `presentation` and `user_model` changes apply at once; `identity` and `tables` ones from the
    next update.
    """

    version: int
    author: str
    changes: tuple[ChangeKind, ...]


class DiscoveryRequested(RegistryEvent):
    """New tables and columns wait for analysis. Replies carry this event's id as `request_id`."""


class IntegrityCheckRequested(RegistryEvent):
    """The live dataset waits to be compared with this configuration."""


class UserFieldsInUse(Event):
    """Every user field that an export depends on. The registry keeps these from vanishing."""

    owner = "export-gate"
    uses: dict[str, tuple[str, ...]]  # user field -> names of exports


class Version(Contract):
    number: int
    author: str
    time: datetime
    summary: str


class Discovery(Contract):
    analysis: Analysis
    # Only what could be added: types, tables, user fields, and new fields of used tables.
    found: Configuration | None = None


class Integrity(Contract):
    check: Work | None = None  # the last one that a person asked for
    checked_at: datetime | None = None
    problems: tuple[SourceProblem, ...] = ()


class RegistryView(View):
    owner = "schema-registry"

    source: Datasource | None = None
    configuration: Configuration | None = None
    version: int = 0
    versions: tuple[Version, ...] = ()  # the newest first
    discovery: Discovery | None = None
    integrity: Integrity = Integrity()
    fields_in_use: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # by which exports
