"""Compares what was registered and copied with the live dataset."""

from collections.abc import Iterator

from onefold_common.contracts.columns import SourceTable
from onefold_common.contracts.configuration import Configuration, Table
from onefold_common.contracts.runs import SourceProblem
from onefold_common.contracts.user_model import shared_type
from onefold_common.errors import UnreadableTable
from onefold_common.profiles.state import read_ledger
from onefold_common.warehouse.fields import FieldPath, fields, find_field
from onefold_common.warehouse.protocol import Source, Warehouse

_KEPT = "Until then the table keeps its last good state."


def check_source(warehouse: Warehouse, configuration: Configuration) -> list[SourceProblem]:
    ledger = read_ledger(warehouse)
    copied = {name: stored.source for name, stored in ledger.tables.items()} if ledger else {}
    return inspect_source(warehouse.source, configuration, copied)[1]


def inspect_source(
    source: Source,
    configuration: Configuration,
    copied: dict[str, SourceTable],
    *,
    afresh: bool = False,
) -> tuple[dict[str, SourceTable], list[SourceProblem]]:
    """The used tables that are sound, and what is wrong with the others.

    `afresh` takes each table as it is now, and asks only for the columns that a run needs.
    """
    present = set(source.tables())
    sound, problems = {}, []
    for table in configuration.used_tables:
        before = None if afresh else copied.get(table.name)
        if table.name not in present:
            detail = f"The source has no table {table.name}."
            remedy = _remedy("Put it back, or restore access to it.", table.name in copied)
            problems.append(
                SourceProblem(table=table.name, kind="missing_table", detail=detail, remedy=remedy)
            )
            continue
        try:
            live = source.describe(table.name, before)
        except UnreadableTable as error:
            problems.append(unreadable(error, table.name in copied))
            continue
        needed = _needed(configuration, table, every_field=not (afresh and table.name in copied))
        if found := list(_differences(live, before, needed)):
            problems += found
        else:
            sound[table.name] = live
    return sound, problems


def unreadable(error: UnreadableTable, was_copied: bool) -> SourceProblem:
    remedy = _remedy(error.remedy, was_copied)
    return SourceProblem(table=error.table, kind="unreadable", detail=error.cause, remedy=remedy)


def _remedy(action: str, was_copied: bool) -> str:
    return f"{action} {_KEPT}".strip() if was_copied else action


def _needed(configuration: Configuration, table: Table, *, every_field: bool) -> list[str]:
    names = [field.name for field in table.fields if every_field or field.identifier_type]
    for field in configuration.user_model or ():
        for source in field.sources:
            if source.startswith(f"{table.name}."):
                found = configuration.split_source(source)
                names += [found[1]] if found and found[0].name == table.name else []
    return [*names, table.time_column] if table.time_column else names


def _differences(
    live: SourceTable, before: SourceTable | None, needed: list[str]
) -> Iterator[SourceProblem]:
    copied = {field.name: field for field in fields(before.columns)} if before else {}
    leaves = {field.name: field for field in fields(live.columns)}
    for name in dict.fromkeys([*needed, *copied]):
        now, place = leaves.get(name) or find_field(live.columns, name), f"{live.name}.{name}"
        if now is None:
            withheld = any(f"{name}.".startswith(f"{column}.") for column in live.withheld)
            yield SourceProblem(
                table=live.name,
                field=name,
                kind="missing_column",
                detail=f"{place} is under a policy tag, which a copy would lose."
                if withheld
                else f"The table {live.name} has no column {name}.",
                remedy=_remedy("Put it back.", True)
                if name in copied
                else "Correct the configuration.",
            )
        elif name in copied and not _compatible(copied[name], now, live.types_inferred):
            yield SourceProblem(
                table=live.name,
                field=name,
                kind="changed_type",
                detail=f"{place} was {_spelled(copied[name])} and is now {_spelled(now)}.",
                remedy=_remedy("Give it its old type.", True),
            )


def _compatible(was: FieldPath, now: FieldPath, inferred: bool) -> bool:
    if was.repeated != now.repeated:
        return False
    # Text files declare no types: one new value can turn a column of numbers into text.
    return inferred or was.type == now.type or shared_type([was.type, now.type]) == now.type


def _spelled(field: FieldPath) -> str:
    return f"a list of {field.type} values" if field.repeated else field.type
