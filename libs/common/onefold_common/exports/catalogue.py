"""The fields that an export can read, as the configuration describes them."""

from dataclasses import dataclass, replace
from typing import Literal

from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.columns import DataType
from onefold_common.contracts.configuration import Configuration, Table, UserField
from onefold_common.contracts.user_model import fold_user_model, shared_type
from onefold_common.errors import BadInput

FieldKind = Literal["text", "number", "time", "flag", "container"]

_KINDS: dict[DataType | None, FieldKind] = {
    "integer": "number", "decimal": "number", "float": "number",
    "date": "time", "datetime": "time", "timestamp": "time",
    "boolean": "flag", "json": "container", "struct": "container",
}  # fmt: skip


@dataclass(frozen=True)
class OfferedField:
    name: str
    label: str
    description: str
    kind: FieldKind  # a container, such as GA4's `event_params`, is read by `<name>.<key>`
    visible: bool
    sources: tuple[tuple[str, str], ...] = ()  # the tables and fields that it is made from
    identifier_types: tuple[str, ...] = ()  # of those


_ANONYMOUS = OfferedField(
    "is_anonymous", "Anonymous", "Known only by a cookie or a device.", "flag", visible=True
)


class Catalogue:
    """The profile fields or, given `table`, the fields of that table."""

    def __init__(self, configuration: Configuration, table: str | None = None) -> None:
        self.table = None if table is None else _used_table(configuration, table)
        offered = _table_fields(self.table) if self.table else _profile_fields(configuration)
        self.fields = {field.name: field for field in offered}

    def find(self, name: str) -> OfferedField:
        if name in self.fields:
            return self.fields[name]
        above = name
        while self.table and (above := above.rpartition(".")[0]):
            if (field := self.fields.get(above)) and field.kind == "container":
                label = f"{field.label}: {name[len(above) + 1 :]}"
                sources = ((self.table.name, name),)
                return replace(field, name=name, label=label, kind="text", sources=sources)
        owner = f"The table {self.table.name}" if self.table else "The user model"
        raise BadInput(f"{owner} has no field {name}.", "Choose another field.")

    def require_visible(self, names: frozenset[str]) -> None:
        for name in sorted(names):
            if not (field := self.find(name)).visible:
                remedy = "Show it again in the Datasource Manager, or choose another field."
                raise BadInput(f"The field {field.label} is hidden.", remedy)


def _used_table(configuration: Configuration, name: str) -> Table:
    for table in configuration.used_tables:
        if table.name == name:
            return table
    raise BadInput(f"The table {name} is not onboarded.", "Choose another table.")


def _table_fields(table: Table) -> list[OfferedField]:
    offered = [
        OfferedField(
            field.name,
            field.label or field.name,
            field.description,
            "time" if field.name == table.time_column else _KINDS.get(field.data_type, "text"),
            field.visible,
            ((table.name, field.name),),
            (field.identifier_type,) if field.identifier_type else (),
        )
        for field in table.fields
    ]
    time = table.time_column
    if time and all(field.name != time for field in table.fields):
        offered.append(OfferedField(time, time, "", "time", True, ((table.name, time),)))
    return offered


def _profile_fields(configuration: Configuration) -> list[OfferedField]:
    model = configuration.user_model
    index = SourceIndex(configuration)
    fields = fold_user_model(configuration) if model is None else model
    return [*(_profile_field(field, index) for field in fields), _ANONYMOUS]


def _profile_field(field: UserField, index: SourceIndex) -> OfferedField:
    found = [(source, *index.find(source)) for source in field.sources]
    data_type = shared_type(source.data_type for *_, source in found if source and source.data_type)
    return OfferedField(
        field.name,
        field.label or field.name,
        field.description,
        "flag" if field.rule in ("any", "all") else _KINDS.get(data_type, "text"),
        field.visible,
        tuple((table.name, name[len(table.name) + 1 :]) for name, table, _ in found if table),
        tuple(source.identifier_type for *_, source in found if source and source.identifier_type),
    )
