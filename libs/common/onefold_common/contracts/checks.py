"""What stands between a configuration and its activation, and what deserves a second look."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Configuration, Table, TableField, UserField
from onefold_common.contracts.user_model import RESERVED_NAMES, SPELLED_FLAGS, shared_type
from onefold_common.errors import BadInput

_NUMBERS = ("integer", "decimal", "float")
_FLAGS = ("boolean", *SPELLED_FLAGS)
_TYPES_FOR_RULE = {"sum": _NUMBERS, "any": _FLAGS, "all": _FLAGS}
_NAMED_AT_MOST = 5


class Finding(Contract):
    step: Literal[1, 2, 3]  # of the wizard, where it can be put right
    message: str
    remedy: str
    table: str | None = None
    field: str | None = None  # of `table`, or of the user model if there is no table


class SourceIndex:
    """Resolves the `table.column` names of a user model without a scan for each."""

    def __init__(self, configuration: Configuration) -> None:
        self._tables = {table.name: table for table in configuration.tables}
        self._fields: dict[str, dict[str, TableField]] = {}

    def split(self, source: str) -> tuple[str, str]:
        """Table and column. Both may hold dots: the longest table name wins, and none gives ''."""
        name = source.rpartition(".")[0]
        while name and name not in self._tables:
            name = name.rpartition(".")[0]
        return name, source.removeprefix(f"{name}.")

    def find(self, source: str) -> tuple[Table | None, TableField | None]:
        name, column = self.split(source)
        if not (table := self._tables.get(name)):
            return None, None
        if name not in self._fields:
            self._fields[name] = {field.name: field for field in table.fields}
        return table, self._fields[name].get(column)


def blockers(configuration: Configuration) -> list[Finding]:
    found = [*_table_blockers(configuration), *_user_model_blockers(configuration)]
    return sorted(found, key=lambda finding: finding.step)


def warnings(configuration: Configuration) -> list[Finding]:
    used = configuration.used_tables
    types = [{field.identifier_type for field in table.identifier_fields} for table in used]
    tables_with = Counter(name for names in types for name in names)
    found = []
    for table, names in zip(used, types, strict=True):
        if len(used) > 1 and names and all(tables_with[name] == 1 for name in names):
            message = f"{table.name} shares no identifier type with any other table."
            remedy = "Its people will stay apart unless you give it a type that others have."
            found.append(Finding(step=2, message=message, remedy=remedy, table=table.name))
        found += [
            Finding(
                step=2,
                message=f"Some values of {table.name}.{field.name} look shared by many people.",
                remedy="They will be set aside. Remove the identifier if it names someone else.",
                table=table.name,
                field=field.name,
            )
            for field in table.identifier_fields
            if field.looks_shared
        ]
    return found


def require_no_blockers(configuration: Configuration) -> None:
    if found := blockers(configuration):
        raise BadInput(in_short([finding.message for finding in found]), found[0].remedy)


def in_short(sentences: list[str]) -> str:
    more = len(sentences) - _NAMED_AT_MOST
    return " ".join(sentences[:_NAMED_AT_MOST] + [f"And {more} more."] * (more > 0))


def _repeats(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _table_blockers(configuration: Configuration) -> Iterator[Finding]:
    types = [identifier_type.name for identifier_type in configuration.identifier_types]
    for name in _repeats(types):
        message = f"The identifier type {name} is listed twice."
        yield Finding(step=2, message=message, remedy="Keep one of them.")
    for name in _repeats(table.name for table in configuration.tables):
        message = f"The table {name} is listed twice."
        yield Finding(step=1, message=message, remedy="Keep one of them.", table=name)
    if not configuration.used_tables:
        remedy = "Make at least one table a user table or an event table."
        yield Finding(step=1, message="No table is used.", remedy=remedy)

    known_types = set(types)
    for table in configuration.used_tables:
        if table.type == "event" and not table.time_column:
            message = f"The event table {table.name} has no time column."
            remedy = "Pick the column that says when each event happened, or change its type."
            yield Finding(step=1, message=message, remedy=remedy, table=table.name)
        for name in _repeats([field.name for field in table.fields]):
            message = f"The field {table.name}.{name} is listed twice."
            yield Finding(step=2, message=message, remedy="Keep one of them.", table=table.name)
        identifiers = table.identifier_fields
        if not identifiers:
            message = f"The table {table.name} has no identifier."
            remedy = "Pick the column that says whom each row is about, or mark the table unused."
            yield Finding(step=2, message=message, remedy=remedy, table=table.name)
        for field in identifiers:
            if field.identifier_type not in known_types:
                yield Finding(
                    step=2,
                    message=f"{table.name}.{field.name} has the identifier type "
                    f"{field.identifier_type}, which is not defined.",
                    remedy="Add it to the identifier types, or choose another.",
                    table=table.name,
                    field=field.name,
                )


def _user_model_blockers(configuration: Configuration) -> Iterator[Finding]:
    model = configuration.user_model or ()
    index = SourceIndex(configuration)
    # The warehouse ignores letter case in column names.
    for name in _repeats([*RESERVED_NAMES, *(field.name.lower() for field in model)]):
        message = f"The profile already has a field called {name}."
        yield Finding(step=3, message=message, remedy="Rename the field.", field=name)
    for field in model:
        if fault := _fault(field, index):
            message = f"The profile field {field.name} {fault[0]}."
            yield Finding(step=3, message=message, remedy=fault[1], field=field.name)


def _fault(field: UserField, index: SourceIndex) -> tuple[str, str] | None:
    if not field.sources:
        return "has no source", "Give it a source, or drop it."
    listed = []
    for source in field.sources:
        table, column = index.find(source)
        if table is None or table.type == "unused":
            return f"reads {source}, which is in no used table", "Remove that source."
        if column:
            listed.append(column)

    types = {column.data_type for column in listed if column.data_type}
    if len({column.repeated for column in listed if column.data_type}) > 1:
        return "mixes lists with single values", "Split it into two fields."
    if len(types) > 1 and shared_type(types) is None and field.rule not in ("any", "all"):
        names = " and ".join(sorted(types))
        return f"has sources that cannot share a type ({names})", "Remove one, or split the field."
    allowed = _TYPES_FOR_RULE.get(field.rule)
    if allowed and (unfit := sorted(types.difference(allowed))):
        return f"cannot use the rule {field.rule} on {unfit[0]} values", "Pick another rule."
    return None
