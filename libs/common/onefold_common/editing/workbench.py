"""A configuration opened for change. What is not touched stays the same object."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Generic, TypeVar

from onefold_common.contracts.configuration import (
    Configuration,
    IdentifierType,
    Table,
    TableField,
    UserField,
)
from onefold_common.errors import BadInput

Item = TypeVar("Item", IdentifierType, Table, TableField, UserField)


class Missing(BadInput):
    """An edit names something that is not there, or no longer."""


class Named(Generic[Item]):
    """An ordered collection in which finding, renaming and removing take constant time."""

    def __init__(self, kind: str, items: Iterable[Item], limit: int) -> None:
        self._kind = kind
        self._limit = limit
        self._items: list[Item | None] = list(items)
        self._places = {item.name: place for place, item in enumerate(self._items) if item}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[Item]:
        return (item for item in self._items if item)

    def __getitem__(self, name: str) -> Item:
        item = self._items[self._places[name]] if name in self else None
        if item is None:
            raise Missing(
                f"There is no {self._kind} called {name}.", "Reload to see what there is."
            )
        return item

    def add(self, item: Item) -> None:
        self._require_free(item.name)
        if len(self._places) >= self._limit:
            raise BadInput(f"There is no room for another {self._kind}: {self._limit:,} at most.")
        self._places[item.name] = len(self._items)
        self._items.append(item)

    def update(self, name: str, /, **values: Any) -> None:
        item = self[name]
        if all(getattr(item, key) == value for key, value in values.items()):
            return
        item = item.model_copy(update=values)
        if item.name != name:
            self._require_free(item.name)
            self._places[item.name] = self._places.pop(name)
        self._items[self._places[item.name]] = item

    def remove(self, name: str) -> None:
        self._items[self._places.pop(self[name].name)] = None

    def _require_free(self, name: str) -> None:
        if name in self:
            raise BadInput(f"The name {name} is taken by another {self._kind}.", "Pick another.")


class Workbench:
    MAX_TYPES = 1_000
    MAX_TABLES = 10_000
    MAX_FIELDS = 10_000  # BigQuery's limit on the columns of a table
    MAX_ENTRIES = 200_000  # fields of all tables, and sources of all profile fields
    MAX_MOVES = 200_000  # renaming a type moves all its columns, so few edits can be much work

    def __init__(self, configuration: Configuration) -> None:
        self._opened = configuration
        self._fields: dict[str, Named[TableField]] = {}
        self._moves = 0
        self.region = configuration.default_phone_region
        self.limits = configuration.profile_limits
        self.types = Named("identifier type", configuration.identifier_types, self.MAX_TYPES)
        self.tables = Named("table", configuration.tables, self.MAX_TABLES)
        self.user_model = Named("profile field", configuration.user_model or (), self.MAX_FIELDS)

    def fields(self, table: str) -> Named[TableField]:
        if table not in self._fields:
            listed = self.tables[table].fields
            self._fields[table] = Named(f"field of {table}", listed, self.MAX_FIELDS)
        return self._fields[table]

    def set_identifier(self, table: str, field: str, kind: str | None, **more: Any) -> None:
        if old := self.fields(table)[field].identifier_type:
            self._columns[old].discard((table, field))
        if kind:
            self._columns[kind].add((table, field))
        self.fields(table).update(field, identifier_type=kind, **more)

    def move_columns(self, kind: str, to: str | None) -> None:
        self._moves += len(self._columns[kind])
        if self._moves > self.MAX_MOVES:
            raise BadInput("These edits change too many columns at once.", "Send them in parts.")
        for table, field in list(self._columns[kind]):
            self.set_identifier(table, field, to)

    @cached_property
    def _columns(self) -> dict[str, set[tuple[str, str]]]:
        columns = defaultdict(set)
        for table in self._opened.tables:
            for field in table.identifier_fields:
                columns[field.identifier_type or ""].add((table.name, field.name))
        return columns

    def result(self) -> Configuration:
        for table, fields in self._fields.items():
            self.tables.update(table, fields=tuple(fields))
        edited = self._opened.but(
            default_phone_region=self.region,
            profile_limits=self.limits,
            identifier_types=tuple(self.types),
            tables=tuple(self.tables),
            user_model=tuple(self.user_model),
        )
        if _entries(edited) > self.MAX_ENTRIES and _entries(edited) > _entries(self._opened):
            raise BadInput(
                f"A configuration holds {self.MAX_ENTRIES:,} fields and sources at most."
            )
        return edited


def _entries(configuration: Configuration) -> int:
    sources = sum(len(field.sources) for field in configuration.user_model or ())
    return sources + sum(len(table.fields) for table in configuration.tables)
