"""What each edit does. One that makes no sense is refused; one that leaves work to do is not."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, assert_never

from onefold_common.contracts import edits as e
from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.configuration import (
    Configuration,
    IdentifierType,
    TableField,
    UserField,
)
from onefold_common.contracts.user_model import RESERVED_NAMES
from onefold_common.editing.junk import require_few, require_sealed
from onefold_common.editing.workbench import Missing, Workbench
from onefold_common.errors import BadInput
from onefold_common.identifiers.numbering import is_region

_TIME_TYPES = (None, "date", "datetime", "timestamp", "integer", "float", "decimal", "string")
_IDENTIFIER_TYPES = (None, "string", "integer", "float", "decimal", "bytes", "json")
_COLUMN_NAME = re.compile(r"[^\W\d_][\w -]{0,299}(?<! )")
_TIME_FORMAT = re.compile(r"(%[YymdHIMSfpbBaAzj]|[^%])+")


def apply_edits(configuration: Configuration, edits: Iterable[e.Edit]) -> Configuration:
    bench = Workbench(configuration)
    for edit in edits:
        _apply(bench, edit)
    edited = bench.result()
    _check_user_fields(configuration, edited)
    return edited


def _apply(bench: Workbench, edit: e.Edit) -> None:
    match edit:
        case e.SetTableType():
            bench.tables.update(edit.table, **_decided(bench.tables[edit.table], type=edit.type))
        case e.SetTimeColumn():
            _set_time_column(bench, edit)
        case e.SetIdentifier():
            _set_identifier(bench, edit)
        case e.EditField():
            bench.fields(edit.table).update(edit.field, **_given(edit, "table", "field"))
        case e.SetVisibility():
            fields = bench.fields(edit.table)
            for name in edit.fields:
                fields.update(name, visible=edit.visible)
        case e.CreateType():
            bench.types.add(IdentifierType(name=edit.name, role=edit.role, format=edit.format))
        case e.EditType():
            require_sealed(edit)
            kind = bench.types[edit.name]
            suggested = kind.suggested_role or kind.role
            bench.types.update(
                edit.name, doubtful=False, suggested_role=suggested, **_given(edit, "name")
            )
        case e.RenameType():
            bench.types.update(edit.name, name=edit.new_name)
            bench.move_columns(edit.name, edit.new_name)
        case e.MergeTypes():
            _merge_types(bench, bench.types[edit.name], bench.types[edit.into])
        case e.DeleteType():
            bench.types.remove(edit.name)
            bench.move_columns(edit.name, None)
        case e.SetPhoneRegion():
            bench.region = known_region(edit.region)
        case e.SetProfileLimits():
            bench.limits = edit.limits
        case e.AddUserField():
            label = column_name(edit.name).replace("_", " ").capitalize()
            bench.user_model.add(UserField(**{"label": label} | _given(edit)))
        case e.EditUserField():
            field = bench.user_model[edit.name]
            settled = _decided(
                field, sources=edit.sources or field.sources, rule=edit.rule or field.rule
            )
            bench.user_model.update(edit.name, **_given(edit, "name") | settled)
        case e.RenameUserField():
            bench.user_model.update(edit.name, name=column_name(edit.new_name))
        case e.DropUserField():
            bench.user_model.remove(edit.name)
        case _:
            assert_never(edit)


def _given(edit: e.Edit, *besides: str) -> dict[str, Any]:
    unwanted = ("op", *besides)
    return {k: value for k, value in vars(edit).items() if value is not None and k not in unwanted}


def _decided(proposal: object, **values: Any) -> dict[str, Any]:
    """A person has looked, so the doubt is over. Evidence for another answer would mislead."""
    if all(getattr(proposal, key) == value for key, value in values.items()):
        return {"doubtful": False}
    return values | {"doubtful": False, "evidence": ("Set by an editor.",)}


def _set_time_column(bench: Workbench, edit: e.SetTimeColumn) -> None:
    table = bench.tables[edit.table]
    if edit.column:
        field = bench.fields(edit.table)[edit.column]
        if field.repeated or field.data_type not in _TIME_TYPES:
            raise BadInput(
                f"{edit.table}.{edit.column} cannot hold one time for each row.",
                "Pick a date, a timestamp, a number or a text column.",
            )
    if edit.time_format and not _TIME_FORMAT.fullmatch(edit.time_format):
        raise BadInput("The time format is not understood.", "Write it like %d/%m/%Y %H:%M.")
    kept_format = table.time_format if edit.column == table.time_column else None
    bench.tables.update(
        edit.table,
        **_decided(table, time_column=edit.column, time_format=edit.time_format or kept_format),
    )


def _set_identifier(bench: Workbench, edit: e.SetIdentifier) -> None:
    fields = bench.fields(edit.table)
    kind = edit.identifier_type and bench.types[edit.identifier_type].name
    if kind and edit.field not in fields:
        fields.add(_keyed_field(bench, edit.table, edit.field))
    field = fields[edit.field]
    if kind and field.data_type not in _IDENTIFIER_TYPES:
        raise BadInput(
            f"{edit.table}.{edit.field} holds {field.data_type} values, which identify nobody.",
            "Pick a text or number column.",
        )
    decided = _decided(field, identifier_type=kind)
    decided.pop("identifier_type", None)
    bench.set_identifier(edit.table, edit.field, kind, **decided)


def _keyed_field(bench: Workbench, table: str, path: str) -> TableField:
    """A key inside a JSON column or a key-value list, which no schema lists."""
    fields, holder = bench.fields(table), path
    while (holder := holder.rpartition(".")[0]) and not path.endswith("."):
        if holder in fields and fields[holder].data_type in ("json", "struct"):
            key = path[len(holder) + 1 :]
            return TableField(name=path, data_type="string", label=key)
    return fields[path]


def _merge_types(bench: Workbench, merged: IdentifierType, kept: IdentifierType) -> None:
    if merged is kept:
        raise BadInput("A type cannot be merged into itself.", "Pick another type.")
    values = tuple(dict.fromkeys(kept.junk_values + merged.junk_values))
    patterns = tuple(dict.fromkeys(kept.junk_patterns + merged.junk_patterns))
    require_few(values, patterns)
    bench.types.update(kept.name, junk_values=values, junk_patterns=patterns)
    bench.types.remove(merged.name)
    bench.move_columns(merged.name, kept.name)


def known_region(region: str | None) -> str | None:
    if region and not is_region(region):
        raise BadInput(f"{region} is not a phone region.", "Use a country code such as IT or US.")
    return region


def column_name(name: str) -> str:
    """`name`, if every warehouse takes it for a column of the user table."""
    if not _COLUMN_NAME.fullmatch(name):
        raise BadInput(
            f"{name} cannot be the name of a column.",
            "Start with a letter, and use only letters, digits, spaces, _ and -.",
        )
    if name.lower() in RESERVED_NAMES:
        raise BadInput(f"Every profile has a field called {name} already.", "Pick another name.")
    return name


def _check_user_fields(before: Configuration, after: Configuration) -> None:
    old, new = before.user_model or (), after.user_model or ()
    untouched = set(map(id, old))
    touched = [field for field in new if id(field) not in untouched]
    if not touched:
        return
    accepted = {source for field in old for source in field.sources}
    index = SourceIndex(after)
    spellings = Counter(field.name.lower() for field in new)
    for field in touched:
        if spellings[field.name.lower()] > 1:
            raise BadInput(
                f"The name {field.name} is taken, in other letter case.", "Pick another."
            )
        if len(set(field.sources)) < len(field.sources):
            raise BadInput(f"{field.name} lists a source twice.", "Keep one of them.")
        for source in set(field.sources) - accepted:
            table, column = index.find(source)
            if not (table and column and table.type != "unused"):
                raise Missing(f"{source} is not a field of a used table.", "Pick another source.")
