"""Keeping the user model and the identifier types in step with the tables."""

from collections.abc import Iterable, Mapping
from itertools import chain, count

from onefold_common.contracts.checks import SourceIndex
from onefold_common.contracts.configuration import Configuration, UserField
from onefold_common.contracts.user_model import RESERVED_NAMES, fold_user_model, shared_type

# Table -> the profile fields as they stood when it stopped being a user table, so that changing
# its type back loses nobody's work.
Shelf = Mapping[str, tuple[UserField, ...]]


def follow_table_types(
    before: Configuration, after: Configuration, shelf: Shelf
) -> tuple[Configuration, Shelf]:
    was = {table.name for table in before.tables if table.type == "user"}
    now = {table.name for table in after.tables if table.type == "user"}
    if was == now:
        return after, shelf

    index = SourceIndex(after)
    model = {field.name.lower(): field for field in after.user_model or ()}
    shelved = dict(shelf)
    shelved.update(dict.fromkeys(was - now, ()))
    for field in after.user_model or ():
        leaving = {_table_of(source, index) for source in field.sources} & (was - now)
        for name in leaving:
            shelved[name] += (field,)
        if leaving:
            kept = tuple(s for s in field.sources if _table_of(s, index) not in leaving)
            model[field.name.lower()] = field.model_copy(update={"sources": kept})
    remaining = [field for field in model.values() if field.sources]

    arrivals = [
        (table.name, field)
        for table in after.tables
        if table.name in now - was
        for field in (
            shelved.pop(table.name)
            if table.name in shelved
            else fold_user_model(after.model_copy(update={"tables": (table,)}))
        )
    ]
    return after.model_copy(update={"user_model": join(remaining, arrivals, index)}), shelved


def join(
    fields: Iterable[UserField], arrivals: Iterable[tuple[str, UserField]], index: SourceIndex
) -> tuple[UserField, ...]:
    """Add what each table brings to the field of its name, or beside it if they do not fit."""
    model = {field.name.lower(): field for field in fields}
    for table, arrival in arrivals:
        brought = [source for source in arrival.sources if _table_of(source, index) == table]
        namesake = model.get(arrival.name.lower())
        if namesake and _fit(namesake, arrival, index):
            sources = list(namesake.sources)
            for source in brought:
                place = arrival.sources.index(source) if len(arrival.sources) > 1 else len(sources)
                if source not in sources:
                    sources.insert(place, source)
            model[arrival.name.lower()] = namesake.model_copy(update={"sources": tuple(sources)})
            continue
        names = chain([arrival.name], (f"{arrival.name}_{number}" for number in count(2)))
        name = next(n for n in names if n.lower() not in model and n not in RESERVED_NAMES)
        model[name.lower()] = arrival.model_copy(update={"name": name, "sources": tuple(brought)})
    return tuple(model.values())


def without_empty_types(configuration: Configuration) -> Configuration:
    held = {
        field.identifier_type for table in configuration.tables for field in table.identifier_fields
    }
    types = tuple(kind for kind in configuration.identifier_types if kind.name in held)
    return configuration.model_copy(update={"identifier_types": types})


def _table_of(source: str, index: SourceIndex) -> str:
    table, _ = index.find(source)
    return table.name if table else ""


def _fit(field: UserField, arrival: UserField, index: SourceIndex) -> bool:
    if {field.rule, arrival.rule} & {"any", "all"}:
        return field.rule == arrival.rule  # an opt-out must not be outvoted
    columns = (index.find(source)[1] for source in field.sources + arrival.sources)
    types = {column.data_type for column in columns if column and column.data_type}
    return len(types) < 2 or shared_type(types) is not None
