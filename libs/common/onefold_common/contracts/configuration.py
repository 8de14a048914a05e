"""The configuration document: what `analyze` drafts, the wizard edits and `reconcile` obeys."""

from typing import Annotated, Literal, TypeVar

from pydantic import Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.columns import DataType

Role = Literal["person", "email", "device", "object"]
Format = Literal["text", "email", "phone", "salesforce_id", "ga_client_id"]
TableType = Literal["user", "event", "unused"]
Rule = Literal[
    "priority", "latest", "earliest", "most_frequent", "min", "max", "sum", "any", "all", "list"
]
Name = Annotated[str, Field(min_length=1, max_length=1024)]
Limit = Annotated[int, Field(ge=1, le=1_000_000_000)]
Item = TypeVar("Item")
Many = Annotated[tuple[Item, ...], Field(fail_fast=True)]  # a million faults cost what one does


class Proposal(Contract):
    """Why the analysis proposed something. Sentences hold names and statistics, never values."""

    evidence: Many[str] = ()
    doubtful: bool = False


class Guards(Contract):
    """How much an identifier may be seen with before it counts as shared."""

    max_strong_values: Limit | None = None  # of one other type; 5 for emails, 10 for person ids
    max_devices: Limit = 200
    shared_login_devices: Limit = 20
    shared_login_share: Annotated[float, Field(ge=0, le=1)] = 0.25
    max_known_people: Limit = 5


class ProfileLimits(Contract):
    max_strong_identifiers: Limit = 50
    max_devices: Limit = 1000


class IdentifierType(Proposal):
    name: Name
    role: Role
    format: Format = "text"
    suggested_role: Role | None = None
    # Set by the registry when a type stops being an email or phone type: its columns stay closed.
    was_contact: bool = Field(default=False, exclude_if=lambda was: not was)
    guards: Guards = Guards()
    junk_values: Many[str] = ()  # placeholders, in any letter case
    junk_patterns: Many[str] = ()  # RE2, matched against the whole lower-cased value

    @property
    def strong(self) -> bool:
        return self.role == "email" or (self.role == "person" and self.format != "phone")


class TableField(Proposal):
    name: Name  # a dotted path for a nested field
    identifier_type: str | None = None
    data_type: DataType | None = None
    repeated: bool = False
    looks_shared: bool = False  # an identifier with values that many people seem to hold
    label: str = ""
    description: str = ""
    visible: bool = True


class Table(Proposal):
    name: Name
    type: TableType
    time_column: str | None = None
    time_format: str | None = None  # strptime, for text that is neither ISO 8601 nor digits
    fields: Many[TableField] = ()
    rows: int | None = None
    skipped: str | None = None  # why the analysis could not look at its rows

    @property
    def identifier_fields(self) -> tuple[TableField, ...]:
        return tuple(field for field in self.fields if field.identifier_type)


class UserField(Proposal):
    name: Name
    rule: Rule = "priority"
    sources: Many[str]  # `table.column`, most trusted first
    label: str = ""
    description: str = ""
    visible: bool = True


class Configuration(Contract):
    format_version: Literal[1] = 1
    # The datasource and registry version that a download came from.
    based_on: str | None = Field(default=None, max_length=300, exclude_if=lambda v: v is None)
    default_phone_region: str | None = None
    identifier_types: Many[IdentifierType]
    tables: Many[Table]
    user_model: Many[UserField] | None = None  # None folds the user tables' fields by name
    profile_limits: ProfileLimits = ProfileLimits()

    @property
    def used_tables(self) -> tuple[Table, ...]:
        return tuple(table for table in self.tables if table.type != "unused")
