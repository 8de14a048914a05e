"""Keeping the user model and the identifier types in step with the tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from onefold_common.contracts.base import Contract
from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.columns import DataType
from onefold_common.contracts.configuration import Configuration, UserField
from onefold_common.contracts.user_model import RESERVED_NAMES, fold_user_model, shared_type


class Share(Contract):
    """What one table brings to a profile field."""

    field: UserField  # with that table's sources only
    place: int | None = None  # among the field's sources; last if it never had one


class Shelved(Contract):
    """A table's part of the user model under a former type, so that changing back loses no work."""

    shares: tuple[Share, ...]


Shelf = Mapping[str, Shelved]  # by `type:table`


def follow_table_types(
    before: Configuration, after: Configuration, shelf: Shelf
) -> tuple[Configuration, Shelf]:
    was = {table.name: table.type for table in before.tables}
    moved = [table for table in after.tables if table.type != was.get(table.name, "unused")]
    if not moved:
        return after, shelf
    index = SourceIndex(after)
    remaining, withdrawn = withdraw(after.user_model or (), {table.name for table in moved}, index)
    shelved = dict(shelf)
    arriving: list[Share] = []
    for table in moved:
        shares, old_type = withdrawn[table.name], was.get(table.name, "unused")
        if old_type != "unused":
            shelved[f"{old_type}:{table.name}"] = Shelved(shares=tuple(shares))
        if table.type == "user" or (old_type == "unused" and table.type == "event"):
            arriving += shares
        if earlier := shelved.pop(f"{table.type}:{table.name}", None):
            arriving += earlier.shares
        elif table.type == "user":
            folded = fold_user_model(after.but(tables=(table,)))
            arriving += (Share(field=field) for field in folded)
    return after.but(user_model=join(remaining, arriving, index)), shelved


def withdraw(
    model: Iterable[UserField], tables: set[str], index: SourceIndex
) -> tuple[list[UserField], dict[str, list[Share]]]:
    """The user model without `tables`, and what each of them had brought to it."""
    remaining, withdrawn = [], defaultdict(list)
    for field in model:
        kept = []
        for place, source in enumerate(field.sources):
            table, _ = index.find(source)
            if table and table.name in tables:
                withdrawn[table.name].append(Share(field=_from(field, [source]), place=place))
            else:
                kept.append(source)
        if kept:
            remaining.append(_from(field, kept))
    return remaining, withdrawn


@dataclass
class _Growing:
    field: UserField
    sources: list[str]
    types: set[DataType] | None = None  # of the sources, once they are needed


def join(
    model: Iterable[UserField], shares: Iterable[Share], index: SourceIndex
) -> tuple[UserField, ...]:
    """Add each share to the field of its name, or beside it if the two do not fit."""
    growing = {field.name.lower(): _Growing(field, list(field.sources)) for field in model}
    for share in sorted(shares, key=lambda share: (share.place is None, share.place)):
        field, types = share.field, _types(share.field.sources, index)
        for number in count(1):
            name = field.name if number == 1 else f"{field.name}_{number}"
            if name.lower() not in RESERVED_NAMES:
                entry = growing.get(name.lower())
                if entry is None or _fits(entry, field, types, index):
                    break
        if entry is None:
            entry = growing[name.lower()] = _Growing(field.but(name=name), [])
        place = len(entry.sources) if share.place is None else share.place
        entry.sources[place:place] = field.sources
        entry.types = (entry.types or set()) | types
    return tuple(_from(entry.field, dict.fromkeys(entry.sources)) for entry in growing.values())


def without_empty_types(configuration: Configuration) -> Configuration:
    tables = configuration.tables
    held = {field.identifier_type for table in tables for field in table.identifier_fields}
    types = tuple(kind for kind in configuration.identifier_types if kind.name in held)
    return configuration.but(identifier_types=types)


def _from(field: UserField, sources: Iterable[str]) -> UserField:
    wanted = tuple(sources)
    return field if wanted == field.sources else field.but(sources=wanted)


def _types(sources: Iterable[str], index: SourceIndex) -> set[DataType]:
    columns = (index.find(source)[1] for source in sources)
    return {column.data_type for column in columns if column and column.data_type}


def _fits(entry: _Growing, field: UserField, types: set[DataType], index: SourceIndex) -> bool:
    if {entry.field.rule, field.rule} & {"any", "all"}:
        return entry.field.rule == field.rule  # an opt-out must not be outvoted
    if entry.types is None:
        entry.types = _types(entry.sources, index)
    together = entry.types | types
    return len(together) < 2 or shared_type(together) is not None
