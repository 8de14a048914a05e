"""Changes to a configuration. In an edit, a key that is left out leaves its value alone."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import (
    Format,
    Guards,
    Name,
    ProfileLimits,
    Role,
    Rule,
    TableType,
)
from onefold_common.contracts.envelope import NAME_PATTERN

MAX_EDITS = 50_000
MAX_JUNK = 1_000

NewName = Annotated[str, Field(min_length=1, max_length=300, pattern=NAME_PATTERN)]
Label = Annotated[str, Field(min_length=1, max_length=300)]
Description = Annotated[str, Field(max_length=2000)]
Sources = Annotated[tuple[Name, ...], Field(min_length=1, max_length=1000, fail_fast=True)]
_Sealable = Annotated[str, Field(min_length=1, max_length=6000)]  # 1,000 characters, once sealed
Junk = Annotated[tuple[_Sealable, ...], Field(max_length=MAX_JUNK, fail_fast=True)]


class _Edit(Contract):
    # A misspelt key would otherwise be accepted and change nothing.
    model_config = ConfigDict(extra="forbid")


class SetTableType(_Edit):
    op: Literal["set_table_type"] = "set_table_type"
    table: Name
    type: TableType


class SetTimeColumn(_Edit):
    op: Literal["set_time_column"] = "set_time_column"
    table: Name
    column: Name | None
    time_format: Name | None = None


class SetIdentifier(_Edit):
    """Add, retype or (with null) remove an identifier. `field` may be a key of a JSON field."""

    op: Literal["set_identifier"] = "set_identifier"
    table: Name
    field: Name
    identifier_type: Name | None


class CreateType(_Edit):
    op: Literal["create_type"] = "create_type"
    name: NewName
    role: Role
    format: Format = "text"


class EditType(_Edit):
    op: Literal["edit_type"] = "edit_type"
    name: Name
    role: Role | None = None
    format: Format | None = None
    guards: Guards | None = None
    junk_values: Junk | None = None
    junk_patterns: Junk | None = None


class RenameType(_Edit):
    op: Literal["rename_type"] = "rename_type"
    name: Name
    new_name: NewName


class MergeTypes(_Edit):
    """The columns of `name` become columns of `into`."""

    op: Literal["merge_types"] = "merge_types"
    name: Name
    into: Name


class DeleteType(_Edit):
    """Its columns become ordinary fields."""

    op: Literal["delete_type"] = "delete_type"
    name: Name


class SetPhoneRegion(_Edit):
    op: Literal["set_phone_region"] = "set_phone_region"
    region: Annotated[str, Field(pattern="^[A-Z]{2}$")] | None


class SetProfileLimits(_Edit):
    op: Literal["set_profile_limits"] = "set_profile_limits"
    limits: ProfileLimits


class Presentation(_Edit):
    label: Label | None = None
    description: Description | None = None
    visible: bool | None = None


class EditField(Presentation):
    op: Literal["edit_field"] = "edit_field"
    table: Name
    field: Name


class SetVisibility(_Edit):
    """`edit_field` for many fields of a table at once."""

    op: Literal["set_visibility"] = "set_visibility"
    table: Name
    fields: Annotated[tuple[Name, ...], Field(max_length=10_000, fail_fast=True)]
    visible: bool


class AddUserField(Presentation):
    op: Literal["add_user_field"] = "add_user_field"
    name: NewName
    sources: Sources
    rule: Rule = "priority"


class EditUserField(Presentation):
    op: Literal["edit_user_field"] = "edit_user_field"
    name: Name
    sources: Sources | None = None
    rule: Rule | None = None


class RenameUserField(_Edit):
    op: Literal["rename_user_field"] = "rename_user_field"
    name: Name
    new_name: NewName


class DropUserField(_Edit):
    op: Literal["drop_user_field"] = "drop_user_field"
    name: Name


_UserModelEdit = AddUserField | EditUserField | RenameUserField | DropUserField
_RuleEdit = EditType | SetPhoneRegion | SetProfileLimits
_TypeEdit = CreateType | RenameType | MergeTypes | DeleteType | _RuleEdit
_TableEdit = SetTableType | SetTimeColumn | SetIdentifier | EditField | SetVisibility

UserModelEdit = Annotated[_UserModelEdit, Field(discriminator="op")]
RuleEdit = Annotated[_RuleEdit, Field(discriminator="op")]
Edit = Annotated[_TableEdit | _TypeEdit | _UserModelEdit, Field(discriminator="op")]
Edits = Annotated[tuple[Edit, ...], Field(max_length=MAX_EDITS, fail_fast=True)]


class Revised(Contract):
    """What lets two editors work at once without overwriting each other."""

    revision: int = Field(
        ge=0,
        description="The revision that the sender last read. The change is refused if it touches "
        "something that someone else has changed since.",
    )
    editor: str | None = Field(
        None,
        max_length=100,
        description="Any id of the sender's, such as one per browser tab. Changes from one user "
        "with one id never conflict with each other.",
    )
